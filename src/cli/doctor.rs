//! `doctor`

use anyhow::{Result, ensure};

use super::{Global, output};
use crate::actions::doctor::{self, Check, Verdict};
use crate::format;

/// Check the folders, config, store, watcher, Claude Code and plugin, and say how to fix each problem
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top doctor")]
pub struct Args {}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let paths = global.paths()?;
        let polls_because = crate::monitor::probe(&paths);
        let checks = doctor::examine(paths, polls_because, output::progress("Reading transcripts"));
        global.print(&checks, |checks| checks.iter().map(describe).collect::<Vec<_>>().join("\n"))?;
        let problems = checks.iter().filter(|check| check.verdict == Verdict::Problem).count();
        ensure!(problems == 0, "found {}", format::count(problems, "problem"));
        Ok(())
    }
}

fn describe(check: &Check) -> String {
    let sign = match check.verdict {
        Verdict::Ok => '✓',
        Verdict::Note => '!',
        Verdict::Problem => '✗',
    };
    let fix = check.fix.as_ref().map(|fix| format!("\n{:14}→ {fix}", "")).unwrap_or_default();
    format!("{sign} {:<11} {}{fix}", check.name, check.found)
}
