//! `memory`

use std::fmt::Write;

use anyhow::Result;

use super::Global;
use super::chosen::Chosen;
use crate::actions::overview::Overview;
use crate::format;
use crate::session::Session;

/// Show a session's memory: its three layers, its facts, and what summary calls have cost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top memory 3ee1")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        global.print(&Overview::of(&app, &Session::open(&app, &self.session.to_read(&app)?)?)?, describe)
    }
}

fn describe(memory: &Overview) -> String {
    let lineage: Vec<&str> = memory.lineage.iter().rev().map(|id| format::short_id(id)).collect();
    let mut text = format!("Sessions: {}\nL1: {}\n", lineage.join(" → "), format::count(memory.lines.len(), "line"));
    for line in &memory.lines {
        let _ = writeln!(text, "{:>5}. {}", line.turn, line.text);
    }
    let _ = writeln!(text, "L2: {}, verbatim", format::count(memory.verbatim.len(), "turn"));
    let _ = writeln!(
        text,
        "L3: {}, ~{} tokens",
        format::count(memory.stored_items, "item"),
        format::tokens(memory.stored_tokens)
    );
    let _ = writeln!(text, "Facts: {}", memory.facts.len());
    for fact in &memory.facts {
        let _ = writeln!(text, "{:>5}. {}", fact.id, fact.text);
    }
    text + &format!("Summary calls: {}, {}", memory.summary_calls, format::dollars(memory.summary_cost_usd))
}
