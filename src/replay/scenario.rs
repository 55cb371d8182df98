//! Which savers a replay turns on, and what comes of it.

use serde::Serialize;

use super::run::Run;
use super::{Account, Traces};
use crate::policy::{CachePlan, Pauses, ToolHabits, WorkingSet};

#[derive(Debug, Clone, Copy, Default)]
pub struct Scenario<'a> {
    pub eviction: Option<Eviction<'a>>,
    pub lean_tools: Option<&'a ToolHabits>,
    pub cache: Option<CachePlan>,
}

#[derive(Debug, Clone, Copy)]
pub struct Eviction<'a> {
    pub keeping: Keeping<'a>,
    pub misses: Misses,
    /// As with a client that cannot be changed in mid-turn, nor in a subagent.
    pub only_between_turns: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Keeping<'a> {
    WorkingSet(&'a WorkingSet),
    Newest(u64),
    /// Just what will be needed soon enough to be worth carrying, which only a replay can know.
    Clairvoyant,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Misses {
    /// The calls that used lines or rare identifiers which only evicted content held.
    Found,
    /// This share of evicted results is asked back, at once and each in a request of its own.
    Assumed(f64),
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Replayed {
    pub saved_usd: f64,
    pub evictions: u64,
    pub misses: u64,
    pub renewals: u64,
    pub remaining: Remaining,
}

/// What the replayed requests would still cost, in dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Remaining {
    pub reading_messages: f64,
    /// The system prompt and tools.
    pub reading_overhead: f64,
    pub new_input: f64,
    /// After an eviction, a pause or a change by the client.
    pub rewriting: f64,
    pub output: f64,
    pub misses: f64,
    pub renewals: f64,
}

impl Scenario<'_> {
    /// Sessions with no trace cost what they did.
    pub fn replay(&self, account: &Account, traces: &Traces) -> Replayed {
        let (mut bills, mut replayed) = (account.bills(), Replayed::default());
        for trace in &traces.main {
            replayed += Run::new(trace, *self).finish(&mut bills, None);
        }
        // A subagent is never left idle, and has its own cache.
        let eviction = self.eviction.filter(|eviction| !eviction.only_between_turns);
        let in_subagents = Scenario { eviction, cache: None, ..*self };
        for (_, trace) in &traces.subagents {
            replayed += Run::new(trace, in_subagents).finish(&mut bills, None);
        }
        replayed
    }

    /// Those of the main loop, at the sizes that its context would have had.
    pub(super) fn pauses(&self, account: &Account, traces: &Traces) -> Pauses {
        let (mut bills, mut pauses) = (account.bills(), Pauses::default());
        for trace in &traces.main {
            Run::new(trace, *self).finish(&mut bills, Some(&mut pauses));
        }
        pauses
    }
}

impl std::ops::AddAssign for Replayed {
    fn add_assign(&mut self, other: Self) {
        self.saved_usd += other.saved_usd;
        self.evictions += other.evictions;
        self.misses += other.misses;
        self.renewals += other.renewals;
        let (sum, more) = (&mut self.remaining, other.remaining);
        sum.reading_messages += more.reading_messages;
        sum.reading_overhead += more.reading_overhead;
        sum.new_input += more.new_input;
        sum.rewriting += more.rewriting;
        sum.output += more.output;
        sum.misses += more.misses;
        sum.renewals += more.renewals;
    }
}
