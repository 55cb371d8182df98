//! What the savers learn from a user's history: which tools they call, and how they pause.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Account, Eviction, Keeping, Misses, Scenario, Traces};
use crate::model::{Lifetime, Usage};
use crate::policy::{CachePlan, Pauses, ToolHabits, WorkingSet};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Habits {
    pub tools: ToolHabits,
    /// None with no priced history.
    pub cache: Option<CachePlan>,
    /// With the autopilot on, contexts are smaller and rewritten more often, so another plan can be best.
    pub cache_when_evicting: Option<CachePlan>,
    /// The size of each built-in tool that requests have carried.
    pub schema_tokens: BTreeMap<String, u64>,
    /// The one that most tokens were written for.
    pub usual_lifetime: Lifetime,
}

impl Habits {
    pub fn of(sessions: &[(Account, Traces)], budget_usd: f64) -> Self {
        let best_plan = |eviction: Option<Eviction>| {
            let scenario = Scenario { eviction, ..Scenario::default() };
            let pauses = sessions.par_iter().map(|(account, traces)| scenario.pauses(account, traces));
            pauses.reduce(Pauses::default, Pauses::joined).best_plan(budget_usd)
        };
        let keeping = Keeping::WorkingSet(&WorkingSet::FITTED);
        let eviction = Eviction { keeping, misses: Misses::Found, only_between_turns: false };
        let mut habits =
            Self { cache: best_plan(None), cache_when_evicting: best_plan(Some(eviction)), ..Self::default() };
        let mut usage = Usage::default();
        for (account, traces) in sessions {
            let contexts = traces.main.iter().chain(traces.subagents.iter().map(|(_, trace)| trace));
            let called = contexts.flat_map(|trace| &trace.called).map(|(tool, _)| tool.as_str());
            habits.tools.note_session(called.collect::<BTreeSet<_>>());
            let schemas = traces.main.iter().flat_map(|trace| trace.schema_sizes());
            habits.schema_tokens.extend(schemas.map(|(tool, tokens)| (tool.to_owned(), tokens)));
            account.bills().unclaimed().filter(|bill| !bill.subagent).for_each(|bill| usage += bill.charge.usage);
        }
        Self { usual_lifetime: Lifetime::new(usage.write_1h > usage.write_5m), ..habits }
    }

    pub fn cache_plan(&self, is_evicting: bool) -> Option<CachePlan> {
        if is_evicting { self.cache_when_evicting } else { self.cache }
    }
}
