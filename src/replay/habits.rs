//! What the savers learn from a user's history: which tools they call, and how they pause.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::bills::Bill;
use super::{Account, Traces};
use crate::model::{Lifetime, Usage};
use crate::policy::{CachePlan, Pauses, ToolHabits};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Habits {
    pub tools: ToolHabits,
    /// None with no priced history.
    pub cache: Option<CachePlan>,
    /// The size of each built-in tool that requests have carried.
    pub schema_tokens: BTreeMap<String, u64>,
    /// The one that most tokens were written for.
    pub usual_lifetime: Lifetime,
}

impl Habits {
    pub fn of(sessions: &[(Account, Traces)], budget_usd: f64) -> Self {
        let (mut tools, mut pauses) = (ToolHabits::default(), Pauses::default());
        let (mut schema_tokens, mut usage) = (BTreeMap::new(), Usage::default());
        for (account, traces) in sessions {
            let contexts = traces.main.iter().chain(traces.subagents.iter().map(|(_, trace)| trace));
            let called = contexts.flat_map(|trace| &trace.called).map(|(tool, _)| tool.as_str());
            tools.note_session(called.collect::<BTreeSet<_>>());
            let mut bills = account.bills();
            for trace in &traces.main {
                let requests: Vec<Bill> = trace.steps.iter().filter_map(|step| bills.claim(step.key)).collect();
                requests.iter().for_each(|bill| usage += bill.charge.usage);
                schema_tokens.extend(trace.schema_sizes().map(|(tool, tokens)| (tool.to_owned(), tokens)));
                note_pauses(&requests, &mut pauses);
            }
        }
        let usual_lifetime = Lifetime::new(usage.write_1h > usage.write_5m);
        Self { tools, cache: pauses.best_plan(budget_usd), schema_tokens, usual_lifetime }
    }
}

fn note_pauses(requests: &[Bill], pauses: &mut Pauses) {
    let mut previous_tokens = 0;
    for (index, bill) in requests.iter().enumerate() {
        let tokens = bill.charge.usage.context();
        let idle = requests.get(index + 1).map(|next| next.charge.time - bill.charge.time);
        pauses.note(tokens, tokens.saturating_sub(previous_tokens), idle, |lifetime| bill.rates(lifetime));
        previous_tokens = tokens;
    }
}
