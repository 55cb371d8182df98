//! `archive`

use anyhow::Result;
use humansize::{DECIMAL, format_size};

use super::{Global, output};
use crate::actions::archive;
use crate::format;
use crate::store::archives::Archive;

/// Keep a whole session past the client's clean-up, or write it back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top archive 3ee1             Keep it; run this again to add newer turns
  throughline-top archive                  List the archives
  throughline-top archive 3ee1 --restore   Write it back, for `claude --resume`")]
pub struct Args {
    /// An id, or a unique prefix of one [default: list the archives]
    session: Option<String>,
    /// Write the archived files back; none that exists is replaced
    #[arg(long, requires = "session")]
    restore: bool,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        match &self.session {
            None => global.print(&app.store.archives()?, |archives| list(archives)),
            Some(prefix) if self.restore => global.print(&archive::restore(&app, prefix)?, |restored| {
                let files = format::count(restored.files.len(), "file");
                format!("Wrote {files}. Resume the session with:\n  {}", restored.resume)
            }),
            Some(prefix) => {
                // Only a scan finds the subagents that older clients wrote beside the session.
                output::refresh(&app)?;
                global.print(&archive::keep(&app, prefix)?, |Archive { session, files, bytes, .. }| {
                    let (id, files) = (format::short_id(session), format::count(*files as usize, "file"));
                    let size = format_size(*bytes, DECIMAL);
                    format!("Archived {id}: {files}, {size}. `throughline-top archive {id} --restore` writes it back.")
                })
            }
        }
    }
}

fn list(archives: &[Archive]) -> String {
    if archives.is_empty() {
        return "No archives; `throughline-top archive SESSION` makes one.".to_owned();
    }
    let row = |archive: &Archive| {
        vec![
            format::short_id(&archive.session).to_owned(),
            format::project_name(&archive.project).to_owned(),
            format::local_time(archive.started),
            archive.files.to_string(),
            format_size(archive.bytes, DECIMAL),
        ]
    };
    output::table(&["Session", "Project", "Started", ">Files", ">Size"], archives.iter().map(row))
}
