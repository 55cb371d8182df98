//! What each saver would have saved on the user's own history, and all of them together.

use rayon::prelude::*;
use serde::Serialize;

use super::{Account, Eviction, Habits, Keeping, Misses, Remaining, Replayed, Scenario, Traces};
use crate::format;
use crate::policy::CachePlan;

/// A session of this many requests, its subagents' aside, counts as long.
pub const LONG_SESSION: usize = 100;

#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    pub keeping: Keeping<'a>,
    pub misses: Misses,
    pub habits: &'a Habits,
}

/// The `_usd` figures are what it would have cost. All but `savers` are about eviction alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Comparison {
    pub actual_usd: f64,
    /// Net of cache rewrites, as if nothing were ever missed.
    pub simulated_usd: f64,
    /// Net of misses too.
    pub simulated_with_recalls_usd: f64,
    /// For a policy that knew what would be needed.
    pub clairvoyant_usd: f64,
    pub evictions: u64,
    pub misses: u64,
    pub savers: Savers,
}

/// What each would have saved by itself, net. Together they save less than their sum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Savers {
    pub eviction_usd: f64,
    pub lean_tools_usd: f64,
    pub cache_usd: f64,
    pub together_usd: f64,
}

impl Comparison {
    /// The percentage of the actual cost that is saved if it comes to `cost`.
    pub fn percent_saved(&self, cost: f64) -> f64 {
        if self.actual_usd > 0.0 { 100.0 * (1.0 - cost / self.actual_usd) } else { 0.0 }
    }

    /// Also returns the replay with all savers on.
    fn of(account: &Account, traces: &Traces, settings: &Settings) -> (Self, Replayed) {
        let replay = |scenario: Scenario| scenario.replay(account, traces);
        let evicting = |keeping, misses| Scenario {
            eviction: Some(Eviction { keeping, misses, only_between_turns: false }),
            ..Scenario::default()
        };
        let (lean_tools, cache) = (Some(&settings.habits.tools), settings.habits.cache);
        let eviction = evicting(settings.keeping, settings.misses);
        let net = replay(eviction);
        let has_missed = net.misses > 0 || (net.evictions > 0 && settings.misses != Misses::Found);
        let gross = if has_missed { replay(evicting(settings.keeping, Misses::Assumed(0.0))) } else { net };
        let together = replay(Scenario { lean_tools, cache: settings.habits.cache_when_evicting, ..eviction });
        let actual_usd = account.totals.priced_usd;
        let comparison = Self {
            actual_usd,
            simulated_usd: actual_usd - gross.saved_usd,
            simulated_with_recalls_usd: actual_usd - net.saved_usd,
            clairvoyant_usd: actual_usd - replay(evicting(Keeping::Clairvoyant, Misses::Found)).saved_usd,
            evictions: net.evictions,
            misses: net.misses,
            savers: Savers {
                eviction_usd: net.saved_usd,
                lean_tools_usd: replay(Scenario { lean_tools, ..Scenario::default() }).saved_usd,
                cache_usd: replay(Scenario { cache, ..Scenario::default() }).saved_usd,
                together_usd: together.saved_usd,
            },
        };
        (comparison, together)
    }
}

impl std::ops::AddAssign for Comparison {
    fn add_assign(&mut self, other: Self) {
        self.actual_usd += other.actual_usd;
        self.simulated_usd += other.simulated_usd;
        self.simulated_with_recalls_usd += other.simulated_with_recalls_usd;
        self.clairvoyant_usd += other.clairvoyant_usd;
        self.evictions += other.evictions;
        self.misses += other.misses;
        self.savers.eviction_usd += other.savers.eviction_usd;
        self.savers.lean_tools_usd += other.savers.lean_tools_usd;
        self.savers.cache_usd += other.savers.cache_usd;
        self.savers.together_usd += other.savers.together_usd;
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

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Simulation {
    #[serde(flatten)]
    pub all: Comparison,
    pub long_sessions: Comparison,
    /// The newest tool I/O that stays. None where the working set does.
    pub keep_tokens: Option<u64>,
    /// The share of evicted results that is assumed to be recalled. None where misses are found.
    pub recall_rate: Option<f64>,
    pub cache_plan: Option<CachePlan>,
    /// With all savers on.
    pub remaining_usd: Remaining,
    pub unpriced_requests: u64,
    /// Those that are long or in which it would have evicted, largest saving first.
    pub sessions: Vec<SimulatedSession>,
}

impl Simulation {
    pub fn new(sessions: &[(Account, Traces)], settings: &Settings) -> Self {
        let mut simulation = Self {
            keep_tokens: if let Keeping::Newest(tokens) = settings.keeping { Some(tokens) } else { None },
            recall_rate: if let Misses::Assumed(share) = settings.misses { Some(share) } else { None },
            cache_plan: settings.habits.cache,
            ..Self::default()
        };
        let compared: Vec<_> =
            sessions.par_iter().map(|(account, traces)| Comparison::of(account, traces, settings)).collect();
        let mut together = Replayed::default();
        for ((account, traces), (comparison, replayed)) in sessions.iter().zip(compared) {
            simulation.add(account, traces, comparison);
            together += replayed;
        }
        simulation.remaining_usd = together.remaining;
        let saved = |session: &SimulatedSession| session.comparison.savers.eviction_usd;
        simulation.sessions.sort_by(|a, b| saved(b).total_cmp(&saved(a)));
        simulation
    }

    fn add(&mut self, account: &Account, traces: &Traces, comparison: Comparison) {
        self.all += comparison;
        self.unpriced_requests += account.totals.unpriced_requests;
        let requests = traces.requests();
        if requests >= LONG_SESSION {
            self.long_sessions += comparison;
        }
        if let Some(trace) = traces.main.first().filter(|_| requests >= LONG_SESSION || comparison.evictions > 0) {
            let (session, project) = (account.session.to_owned(), account.project.to_owned());
            self.sessions.push(SimulatedSession { session, project, title: trace.title.clone(), requests, comparison });
        }
    }

    pub fn assumptions(&self) -> Vec<String> {
        let kept = match self.keep_tokens {
            Some(tokens) => format!("the newest {} tokens of tool I/O stay", format::tokens(tokens)),
            None => "the working set stays".to_owned(),
        };
        let missed = match self.recall_rate {
            Some(share) => format!("{:.0}% of evicted results are missed at once", share * 100.0),
            None => "A miss is a call that uses lines or rare identifiers which only evicted content held".to_owned(),
        };
        let mut assumptions = vec![
            "Costs are at API list prices, and the model does the same work with the smaller context.".to_owned(),
            format!("The autopilot's own rule decides, before any request and in subagents; {kept}."),
            "Each eviction writes all but the system prompt and tools to the cache again.".to_owned(),
            format!("{missed}. Each costs a request, and the content comes back."),
            "Lean tools count only in transcripts that record their tools, ToolSearch among them.".to_owned(),
        ];
        assumptions.extend(self.cache_plan.map(|plan| {
            format!("The cache saver fits this same history, and the client stays open: {}.", plan.describe())
        }));
        assumptions
            .push("The client's compactions, and sessions whose transcripts are gone, stay as they were.".to_owned());
        if self.unpriced_requests > 0 {
            let requests = format::count(self.unpriced_requests as usize, "request");
            assumptions.push(format!("Left out, because the model is unpriced: {requests}."));
        }
        assumptions
    }
}
