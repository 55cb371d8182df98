//! `export`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Global;
use super::chosen::Chosen;
use crate::actions::export;
use crate::format;

/// Write a session as Markdown, evicted content included
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top export 3ee1 --output auth-fix.md
  throughline-top export 3ee1 --no-tools | less")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// Write to this new file, readable only by you [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Give each tool call one line, without its input and result
    #[arg(long)]
    no_tools: bool,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let export = export::markdown(&app, &self.session.to_read(&app)?, !self.no_tools)?;
        let Some(path) = self.output else {
            return global.print(&export, |export| export.markdown.trim_end().to_owned());
        };
        write_new(&path, &export.markdown).with_context(|| format!("cannot write {}", path.display()))?;
        global.print(&json!({"session": export.session, "turns": export.turns, "path": path.to_string_lossy()}), |_| {
            format!("Wrote {} to {}.", format::count(export.turns, "turn"), path.display())
        })
    }
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    ensure!(path.symlink_metadata().is_err(), "it exists; name a new file");
    let folder = std::path::absolute(path)?.with_file_name("");
    ensure!(folder.is_dir(), "its folder does not exist");
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist_noclobber(path).map(drop)?)
}
