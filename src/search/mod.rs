//! Finding old text: [`update`] brings the index up to date, and [`find`] asks it.

mod content;
mod find;
mod genre;
mod kept;
#[cfg(feature = "semantic")]
pub mod meaning;
mod provenance;
mod query;
mod snippet;
mod tokens;
mod transcript;
mod update;

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use crate::app::App;
use crate::format;
use crate::model::{ItemId, Millis, one_line};
use crate::store::search::Within;

pub use content::item;
pub use find::{Manner, Ranking, find, find_by, rank};
pub use genre::Genre;
pub use provenance::is_users_fact;
pub use update::{forget, update, update_after_scan};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    /// With its subagents, the sessions that it goes on from, and those that go on from it.
    Session(String),
    Project(String),
    Everything,
}

impl Scope {
    fn resolve(&self, app: &App) -> Result<Within> {
        Ok(match self {
            Self::Session(id) => {
                Within::Sessions([app.store.lineage(id)?.sessions(), app.store.descendants(id)?].concat())
            }
            Self::Project(project) => Within::Project(project.clone()),
            Self::Everything => Within::Everything,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Hit {
    pub id: ItemId,
    /// For a subagent, its parent. Empty for a fact that came from no session.
    pub session: String,
    /// The session's. None if its transcript is gone.
    pub title: Option<String>,
    /// The subagent whose transcript this is in. `turn` then counts that subagent's turns.
    pub agent: Option<String>,
    pub project: String,
    /// Zero for a fact that came from no turn. A prompt that has no answer yet is one past the last.
    pub turn: u32,
    pub time: Millis,
    /// The name of an item's kind, or `fact`.
    pub kind: String,
    pub label: String,
    /// One line, safe to show in a terminal.
    pub snippet: String,
    /// The bytes of `snippet` that matched, in order and apart.
    pub highlights: Vec<Range<usize>>,
}

impl Hit {
    /// Where, when and what it is, in one line.
    pub fn describe(&self) -> String {
        let whose = if self.agent.is_some() { "subagent" } else { &format!("turn {}", self.turn) };
        let place = (!self.session.is_empty()).then(|| format!("{} {whose}", format::short_id(&self.session)));
        let call = if self.kind.starts_with("tool_") { self.label.as_str() } else { "" };
        let what = one_line(&format!("{} {call}", self.kind), 60);
        place.into_iter().chain([format::local_time(self.time), what]).collect::<Vec<_>>().join(" · ")
    }
}
