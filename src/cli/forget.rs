//! `forget`

use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use serde::Serialize;

use super::{Global, output};
use crate::actions::forget::{self, Target};
use crate::actions::recall;
use crate::format;
use crate::model::Millis;
use crate::session::{self, Clients};
use crate::store::forget::Loss;

/// Remove a session, a project or everything older than a date from the store and the index, for good
#[derive(clap::Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)), after_help = "Examples:
  throughline-top forget 3ee1
  throughline-top forget --project ~/work/api-server --dry-run
  throughline-top forget --before 2026-10-01 --yes

Usage and costs stay in the reports. Claude Code's own transcripts are never changed.")]
pub struct Args {
    /// An id, or a unique prefix of one; its original and its copies go with it
    #[arg(group = "what", conflicts_with = "project")]
    session: Option<String>,
    /// The project in this folder, with its facts
    #[arg(long, group = "what", value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only what is older than this local day or minute
    #[arg(long, group = "what", value_name = "DATE", value_parser = date)]
    before: Option<Millis>,
    /// Say what would be lost, and stop
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short, conflicts_with = "dry_run")]
    yes: bool,
}

#[derive(Serialize)]
struct Report {
    forgotten: bool,
    sessions: Vec<String>,
    /// Those that are running, and may still hold stubs.
    running: Vec<String>,
    #[serde(flatten)]
    loss: Loss,
    transcripts: Vec<String>,
}

fn date(text: &str) -> Result<Millis, String> {
    let start = recall::moment(text.trim()).map(|span| span.start);
    start.ok_or_else(|| format!("{text:?} is not a date, such as 2026-10-01 or \"2026-10-01 14:30\""))
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        output::refresh(&app)?;
        let target = match (self.session, &self.project) {
            (Some(prefix), _) => Target::Session(prefix),
            (_, Some(folder)) => Target::Project(session::project_at(Some(folder))?),
            _ => Target::Everything,
        };
        let plan = forget::plan(&app, &target, self.before)?;
        let (sessions, clients) = (plan.cut.sessions.keys().cloned(), Clients::read(&app.paths.claude_dirs));
        let mut report = Report {
            forgotten: false,
            sessions: sessions.clone().collect(),
            running: sessions.filter(|session| clients.of(session).is_some()).collect(),
            loss: app.store.loss(&plan.cut)?,
            transcripts: plan.transcripts,
        };
        let is_empty = report.sessions.is_empty() && plan.cut.facts.is_empty();
        let warning = if is_empty { "Nothing is that old.".to_owned() } else { report.warning(self.before) };
        if self.dry_run {
            return global.print(&report, |_| warning);
        }
        if global.json {
            writeln!(stderr(), "{}", format::inert(&warning))?;
        } else {
            output::line(&warning)?;
        }
        ensure!(self.yes || is_empty || is_confirmed()?, "nothing was forgotten");
        // Even with nothing to remove, this wipes what an interrupted run left.
        forget::forget(&app, &plan.cut)?;
        report.forgotten = !is_empty;
        if is_empty && !global.json { Ok(()) } else { global.print(&report, |_| "Forgotten.".to_owned()) }
    }
}

fn is_confirmed() -> Result<bool> {
    output::confirm("Forget it for good?", "nothing was forgotten")
}

impl Report {
    fn warning(&self, before: Option<Millis>) -> String {
        let Loss { items, tokens, turns, summaries, facts, archives } = self.loss;
        let count = |number: u64, noun: &str| format::count(number as usize, noun);
        let when = before.map(|time| format!(" from before {}", format::local_time(time))).unwrap_or_default();
        let sessions = self.sessions.len() as u64;
        let losses = [
            (sessions, format!("the text{when} of {}: {}", count(sessions, "session"), some_ids(&self.sessions))),
            (items, format!("{} of ~{} tokens", count(items, "stored item"), format::tokens(tokens))),
            (turns, count(turns, "stored turn")),
            (summaries, count(summaries, "summary line")),
            (facts, count(facts, "fact")),
            (archives, format!("{}, whole", count(archives, "archive"))),
        ];
        let mut lines = vec!["This could no longer be searched or recalled:".to_owned()];
        lines.extend(losses.into_iter().filter(|(number, _)| *number > 0).map(|(_, loss)| format!("  {loss}")));
        if !self.running.is_empty() {
            lines.push(format!("Still running, and any stubs there would lead nowhere: {}", some_ids(&self.running)));
        }
        if !self.transcripts.is_empty() {
            let transcripts = format::count(self.transcripts.len(), "transcript");
            lines.push(format!("Claude Code keeps its own text in {transcripts}; --dry-run --json lists the paths."));
        }
        lines.join("\n")
    }
}

fn some_ids(sessions: &[String]) -> String {
    const SHOWN: usize = 5;
    let ids: Vec<&str> = sessions.iter().take(SHOWN).map(|id| format::short_id(id)).collect();
    let more = if sessions.len() > SHOWN { format!(" and {} more", sessions.len() - SHOWN) } else { String::new() };
    ids.join(", ") + &more
}
