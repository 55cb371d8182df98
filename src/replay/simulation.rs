//! What the autopilot would have saved on the user's own history.

use serde::Serialize;

use super::eviction::{Replay, Replayed};
use super::{Account, Trace};

/// A session of this many requests, its subagents' aside, counts as long.
pub const LONG_SESSION: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Comparison {
    pub actual_usd: f64,
    /// Net of cache rewrites, with nothing recalled.
    pub simulated_usd: f64,
    pub simulated_with_recalls_usd: f64,
    pub evictions: u64,
}

impl Comparison {
    /// The percentage of the actual cost that is saved if it comes to `cost`.
    pub fn percent_saved(&self, cost: f64) -> f64 {
        if self.actual_usd > 0.0 { 100.0 * (1.0 - cost / self.actual_usd) } else { 0.0 }
    }
}

impl std::ops::AddAssign for Comparison {
    fn add_assign(&mut self, other: Self) {
        self.actual_usd += other.actual_usd;
        self.simulated_usd += other.simulated_usd;
        self.simulated_with_recalls_usd += other.simulated_with_recalls_usd;
        self.evictions += other.evictions;
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SimulatedSession {
    pub session: String,
    pub project: String,
    pub title: String,
    pub requests: usize,
    #[serde(flatten)]
    pub comparison: Comparison,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Simulation {
    #[serde(flatten)]
    pub all: Comparison,
    pub long_sessions: Comparison,
    pub keep_tokens: u64,
    /// The share of evicted results that is recalled, in the figures with recalls.
    pub recall_rate: f64,
    pub unpriced_requests: u64,
    /// Those that are long or in which it would have acted, largest saving first.
    pub sessions: Vec<SimulatedSession>,
}

impl Simulation {
    pub fn new(keep_tokens: u64, recall_rate: f64) -> Self {
        let (all, long_sessions) = Default::default();
        Self { all, long_sessions, keep_tokens, recall_rate, unpriced_requests: 0, sessions: Vec::new() }
    }

    /// Subagents, and sessions with no trace, cost what they did.
    pub fn add(&mut self, account: &Account, traces: &[Trace]) {
        let [plain, recalling] = [0.0, self.recall_rate].map(|recall_rate| {
            let mut bills = account.bills();
            let replays = traces.iter().map(|trace| Replay::new(trace, self.keep_tokens, recall_rate).run(&mut bills));
            replays.fold(Replayed::default(), |sum, one| Replayed {
                saved_usd: sum.saved_usd + one.saved_usd,
                evictions: sum.evictions + one.evictions,
            })
        });
        let actual_usd = account.totals.priced_usd;
        let comparison = Comparison {
            actual_usd,
            simulated_usd: actual_usd - plain.saved_usd,
            simulated_with_recalls_usd: actual_usd - recalling.saved_usd,
            evictions: plain.evictions,
        };
        self.all += comparison;
        self.unpriced_requests += account.totals.unpriced_requests;
        let requests = traces.iter().map(|trace| trace.steps.len()).max().unwrap_or(0);
        if requests >= LONG_SESSION {
            self.long_sessions += comparison;
        }
        if let Some(trace) = traces.first().filter(|_| requests >= LONG_SESSION || plain.evictions > 0) {
            let (session, project) = (account.session.to_owned(), account.project.to_owned());
            self.sessions.push(SimulatedSession { session, project, title: trace.title.clone(), requests, comparison });
        }
    }

    pub fn finish(mut self) -> Self {
        let saved = |session: &SimulatedSession| session.comparison.actual_usd - session.comparison.simulated_usd;
        self.sessions.sort_by(|a, b| saved(b).total_cmp(&saved(a)));
        self
    }

    pub fn assumptions(&self) -> Vec<String> {
        let keep = crate::format::tokens(self.keep_tokens);
        let mut assumptions = vec![
            "Costs are at API list prices, and the model does the same work with the smaller context.".to_owned(),
            format!("The autopilot's own rule decides, between turns; the newest {keep} tokens of tool I/O stay."),
            "Each eviction writes all but the system prompt and tools to the cache again.".to_owned(),
            "A recalled result comes back at once, in a request of its own, and stays until the next eviction."
                .to_owned(),
            "Subagents, the client's compactions, and sessions whose transcripts are gone stay as they were."
                .to_owned(),
        ];
        if self.unpriced_requests > 0 {
            let requests = crate::format::count(self.unpriced_requests as usize, "request");
            assumptions.push(format!("Left out, because the model is unpriced: {requests}."));
        }
        assumptions
    }
}
