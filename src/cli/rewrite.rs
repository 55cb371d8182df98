//! `evict`, `compact`, `undo` and `restore`

use anyhow::Result;

use super::chosen::Chosen;
use super::{Global, output};
use crate::actions::{self, Action, Outcome};
use crate::app::App;
use crate::format;
use crate::memory::Strategy;
use crate::model::ItemId;
use crate::session::{self, Session};
use crate::store::Route;

#[derive(clap::Args)]
struct Target {
    #[command(flatten)]
    session: Chosen,
    /// Act on this running subagent's context instead; an id as `inspect` lists it, or a unique prefix
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Move finished tool I/O, thinking and spent reminders out of a session's context
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top evict
  throughline-top evict 3ee1 --keep 30k --dry-run
  throughline-top evict 3ee1 --item 5f0c2a91be47")]
pub struct Evict {
    #[command(flatten)]
    target: Target,
    /// How much of the newest tool I/O stays [default: 10000]
    #[arg(long, value_name = "TOKENS", value_parser = format::parse_tokens)]
    keep: Option<u64>,
    /// Evict only this item; repeatable
    #[arg(long, value_name = "ID")]
    item: Vec<ItemId>,
}

/// Rebuild a session as a line for each old turn and the words of the recent ones
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  throughline-top compact 3ee1\n  throughline-top compact 3ee1 --strategy window --dry-run"
)]
pub struct Compact {
    #[command(flatten)]
    target: Target,
    /// [default: layered, or the config's memory.strategy]
    #[arg(long)]
    strategy: Option<Strategy>,
}

/// Take back the last eviction or compaction, and keep the turns made since
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top undo 3ee1")]
pub struct Undo {
    #[command(flatten)]
    target: Target,
}

/// Put single evicted items back into a session's context
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top restore 3ee1 5f0c2a91be47")]
pub struct Restore {
    #[command(flatten)]
    target: Target,
    /// The ids that the stubs name
    #[arg(value_name = "ID")]
    items: Vec<ItemId>,
}

impl Evict {
    pub fn run(self, global: &Global) -> Result<()> {
        let action =
            if self.item.is_empty() { Action::Evict { keep: self.keep } } else { Action::EvictItems(self.item) };
        self.target.run(global, &global.app()?, &action)
    }
}

impl Compact {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        self.target.run(global, &app, &Action::Compact(self.strategy.unwrap_or(app.config.memory.strategy)))
    }
}

impl Undo {
    pub fn run(self, global: &Global) -> Result<()> {
        self.target.run(global, &global.app()?, &Action::Undo)
    }
}

impl Restore {
    pub fn run(mut self, global: &Global) -> Result<()> {
        self.target.session.take_item(&mut self.items)?;
        self.target.run(global, &global.app()?, &Action::Restore(self.items))
    }
}

impl Target {
    fn run(&self, global: &Global, app: &App, action: &Action) -> Result<()> {
        let mut indexed = actions::target(app, session::find(app, &self.session.to_change(app)?)?)?;
        if let Some(prefix) = &self.agent {
            indexed = session::subagent(app, &indexed, prefix)?;
        }
        let session = Session::load(app, &indexed)?;
        output::warn_of_bad_lines(&session);
        let outcome = match self.dry_run {
            true => Outcome::new(&actions::preview(app, &session, action)?, Route::None, &session.id),
            false => actions::run(app, &session, action)?,
        };
        global.print(&outcome, |outcome| match &outcome.resume {
            Some(command) => format!("{}\nGo on with:\n  {command}", outcome.describe()),
            None => outcome.describe(),
        })
    }
}
