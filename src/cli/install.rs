//! `install` and `uninstall`

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::Global;
use crate::app::App;
use crate::claude::install::{self, Integration, Options};
use crate::claude::refusal::Refusal;
use crate::store::FILE_NAME;

/// Add the plugin to Claude Code, so that a running session can be shrunk in place
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top install
  throughline-top install --statusline
  throughline-top install --claude-dir ~/.claude-work")]
pub struct Install {
    /// Also show our bar as Claude Code's status line, unless you have one
    #[arg(long)]
    statusline: bool,
    /// Use settings hooks even though the client is new enough, as where a policy keeps plugins from running code
    #[arg(long)]
    hooks: bool,
}

/// Take the plugin, hooks and status line out of Claude Code; the memory stays
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top uninstall")]
pub struct Uninstall {}

#[derive(Serialize)]
struct Uninstalled {
    removed_from: Vec<PathBuf>,
    data_dir: PathBuf,
}

impl Install {
    pub fn run(self, global: &Global) -> Result<()> {
        let setup = global.setup()?;
        let root =
            setup.paths.main_claude_dir().context("there is no Claude Code folder; name one with --claude-dir")?;
        let options = Options { integration: self.hooks.then_some(Integration::Hooks), statusline: self.statusline };
        let installed = install::install(&setup.paths, root, options)?;
        if setup.paths.data_dir.join(FILE_NAME).exists() {
            Refusal::set_summary_ran(&App::open(setup.clone())?, root, false)?;
        }
        global.print(&installed, |installed| installed.describe(&setup))
    }
}

impl Uninstall {
    pub fn run(self, global: &Global) -> Result<()> {
        let paths = global.paths()?;
        let mut removed_from = Vec::new();
        for root in &paths.claude_dirs {
            removed_from.extend(install::uninstall(root)?.then(|| root.clone()));
        }
        global.print(&Uninstalled { removed_from, data_dir: paths.data_dir.clone() }, |done| {
            let mut lines: Vec<String> = done
                .removed_from
                .iter()
                .map(|root| format!("Removed throughline-top from {}.", root.display()))
                .collect();
            if lines.is_empty() {
                lines.push(format!("Nothing is installed in {}.", paths.describe_claude_dirs()));
            }
            let data_dir = done.data_dir.display();
            lines.push(format!("Your memory is kept in {data_dir}; evicted content can be recalled only from there."));
            lines.join("\n")
        })
    }
}
