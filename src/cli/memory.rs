//! `memory`

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

use super::Global;
use crate::actions::history::History;
use crate::format;
use crate::memory::{Fact, Strategy};
use crate::session::Session;

/// Show a session's memory: its three layers, its facts, and what summary calls have cost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top memory 3ee1")]
pub struct Args {
    /// A session id, or a unique prefix of one
    session: String,
}

#[derive(Default, Serialize)]
struct Memory {
    /// This session and those that it goes on from, newest first.
    chain: Vec<String>,
    lines: Vec<Line>,
    verbatim_turns: Vec<u32>,
    stored_items: u64,
    stored_tokens: u64,
    facts: Vec<Fact>,
    summary_calls: u64,
    summary_cost_usd: f64,
}

#[derive(Serialize)]
struct Line {
    turn: u32,
    text: String,
    by_model: bool,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let session = Session::open(&app, &self.session)?;
        let history = History::of(&app, &session)?;
        let old = history.old(Strategy::Layered, &app);
        let line = |turn: &&crate::memory::PastTurn| Line {
            turn: turn.number,
            text: turn.best_line().to_owned(),
            by_model: turn.summary.is_some(),
        };
        let mut memory = Memory {
            chain: app.store.chain(&session.id)?,
            lines: old.iter().map(line).collect(),
            verbatim_turns: history
                .turns
                .iter()
                .filter(|turn| !turn.rewound)
                .skip(old.len())
                .map(|turn| turn.number)
                .collect(),
            facts: app.store.facts(&session.project)?,
            ..Memory::default()
        };
        for id in &memory.chain {
            let ((items, tokens), (calls, cost)) = (app.store.item_totals(id)?, app.store.summary_spend(Some(id), 0)?);
            memory.stored_items += items;
            memory.stored_tokens += tokens;
            memory.summary_calls += calls;
            memory.summary_cost_usd += cost;
        }
        global.print(&memory, describe)
    }
}

fn describe(memory: &Memory) -> String {
    let chain: Vec<&str> = memory.chain.iter().rev().map(|id| format::short_id(id)).collect();
    let mut text = format!("Sessions: {}\nL1: {}\n", chain.join(" → "), format::count(memory.lines.len(), "line"));
    for line in &memory.lines {
        let _ = writeln!(text, "{:>5}. {}", line.turn, line.text);
    }
    let _ = writeln!(text, "L2: {}, verbatim", format::count(memory.verbatim_turns.len(), "turn"));
    let _ = writeln!(
        text,
        "L3: {}, ~{} tokens",
        format::count(memory.stored_items as usize, "item"),
        format::tokens(memory.stored_tokens)
    );
    let _ = writeln!(text, "Facts: {}", memory.facts.len());
    for fact in &memory.facts {
        let _ = writeln!(text, "{:>5}. {}", fact.id, fact.text);
    }
    text + &format!("Summary calls: {}, {}", memory.summary_calls, format::dollars(memory.summary_cost_usd))
}
