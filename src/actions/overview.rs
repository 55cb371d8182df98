//! A session's memory at a glance, for the command and the screen.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::history::History;
use crate::app::App;
use crate::memory::{Fact, PastTurn, Strategy};
use crate::session::Session;
use crate::store::Listed;

#[derive(Debug, Default, Serialize)]
pub struct Overview {
    /// This session and those that it goes on from, newest first.
    #[serde(rename = "chain")]
    pub lineage: Vec<String>,
    pub lines: Vec<Line>,
    pub verbatim: Vec<Line>,
    #[serde(skip)]
    pub stored: Vec<Listed>,
    pub stored_items: usize,
    pub stored_tokens: u64,
    pub facts: Vec<Fact>,
    pub summary_calls: u64,
    pub summary_cost_usd: f64,
}

#[derive(Debug, Serialize)]
pub struct Line {
    pub turn: u32,
    pub text: String,
    pub by_model: bool,
}

impl Overview {
    pub fn of(app: &App, session: &Session) -> Result<Self> {
        let history = History::of(app, session)?;
        let line = |turn: &PastTurn| Line {
            turn: turn.number,
            text: turn.best_line().to_owned(),
            by_model: turn.summary.is_some(),
        };
        let mut lines: Vec<Line> = history.turns.iter().filter(|turn| !turn.rewound).map(line).collect();
        let verbatim = lines.split_off(history.old(Strategy::Layered, app).len());
        let (lineage, facts) = (app.store.lineage(&session.id)?.sessions(), app.store.facts(&session.project)?);
        let (mut overview, mut seen) = (Self { lineage, lines, verbatim, facts, ..Self::default() }, HashSet::new());
        for id in overview.lineage.iter().rev() {
            let (calls, cost) = app.store.summary_spend(Some(id), 0)?;
            overview.summary_calls += calls;
            overview.summary_cost_usd += cost;
            overview.stored.extend(app.store.listed_items(id)?.into_iter().filter(|item| seen.insert(item.id)));
        }
        overview.stored_items = overview.stored.len();
        overview.stored_tokens = overview.stored.iter().map(|item| item.tokens).sum();
        Ok(overview)
    }
}
