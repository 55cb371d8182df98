//! Each saver's switch, what it would have saved on all history, and what it has saved.

use std::ops::ControlFlow;

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use super::{Saver, habits, learn};
use crate::actions::spending;
use crate::app::App;
use crate::format;
use crate::index::ingest::Progress;
use crate::replay::{Habits, Misses, Savers};
use crate::spend::Filter;

#[derive(Debug, Clone, Serialize)]
pub struct SaverState {
    pub saver: Saver,
    pub on: bool,
    /// The sessions for which it is set the other way.
    pub exceptions: Vec<String>,
    pub would_have_saved_usd: f64,
    pub has_saved_usd: f64,
    pub does: String,
}

/// With the switches of one session, or of all. It also learns the user's habits again.
pub fn states(
    app: &App,
    session: Option<&str>,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<SaverState>> {
    let (ledger, filter) = (spending::ledger(app)?, Filter::default());
    let history = spending::history(app, &ledger, &filter, progress)?;
    learn(app, &history)?;
    let mut habits = habits(app)?;
    let simulated = spending::simulate_with(app, &history, Misses::Found, &habits).all.savers;
    habits.cache = habits.cache_plan(Saver::Eviction.switch_state(app, session)?.0);
    let state = |&saver: &Saver| {
        let (on, exceptions) = saver.switch_state(app, session)?;
        Ok(SaverState {
            saver,
            on,
            exceptions,
            would_have_saved_usd: saver.share_of(&simulated),
            has_saved_usd: saver.saved_usd(app, &history)?,
            does: saver.does(&habits),
        })
    };
    Saver::VARIANTS.iter().map(state).collect()
}

impl SaverState {
    /// `on`, or `off but for 2 sessions`.
    pub fn switch(&self) -> String {
        let state = if self.on { "on" } else { "off" };
        match self.exceptions.len() {
            0 => state.to_owned(),
            count => format!("{state} but for {}", format::count(count, "session")),
        }
    }
}

impl Saver {
    pub fn title(self) -> &'static str {
        match self {
            Self::Eviction => "autopilot",
            Self::Tools => "lean tools",
            Self::Cache => "cache saver",
        }
    }

    /// Whether it is on, and with no session, the sessions for which it is set the other way.
    pub fn switch_state(self, app: &App, session: Option<&str>) -> Result<(bool, Vec<String>)> {
        Ok(match session {
            Some(session) => (self.is_on(app, session)?, Vec::new()),
            None => (self.is_on_for_all(app)?, self.exceptions(app)?),
        })
    }

    pub fn share_of(self, simulated: &Savers) -> f64 {
        match self {
            Self::Eviction => simulated.eviction_usd,
            Self::Tools => simulated.lean_tools_usd,
            Self::Cache => simulated.cache_usd,
        }
    }

    pub fn does(self, habits: &Habits) -> String {
        const NO_HISTORY: &str = "nothing, until there is history to learn from";
        match self {
            Self::Eviction => "evicts when that pays".to_owned(),
            Self::Tools if habits.tools.kept().is_none() => NO_HISTORY.to_owned(),
            Self::Tools => {
                let deferred = habits.schema_tokens.iter().filter(|(tool, _)| habits.tools.defers(tool));
                match deferred.map(|(_, tokens)| tokens).sum() {
                    0 => "defers the built-in tools that you seldom call".to_owned(),
                    tokens => format!("defers ~{} tokens of tools that you seldom call", format::tokens(tokens)),
                }
            }
            Self::Cache => habits.cache.map_or_else(|| NO_HISTORY.to_owned(), |plan| plan.describe()),
        }
    }
}
