//! What history shows of the user's set-up and habits, and what each part of them cost. Advice is drawn from it.

use std::collections::{BTreeMap, BTreeSet};

use super::bills::Bills;
use super::carrying::Costs;
use super::{Account, CauseKind, Disruption, FreshStart, Trace, Traces};
use crate::model::Kind;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub total_usd: f64,
    /// By name: the definitions and instructions of MCP servers, skills, the output of hooks, CLAUDE.md files,
    /// and the output of commands.
    pub servers: BTreeMap<String, Burden>,
    pub skills: BTreeMap<String, Burden>,
    pub hooks: BTreeMap<String, Burden>,
    pub instructions: BTreeMap<String, Burden>,
    pub commands: BTreeMap<String, Burden>,
    pub servers_used: BTreeSet<String>,
    pub skills_used: BTreeSet<String>,
    pub hooks_used: BTreeSet<String>,
    pub rebuilds: BTreeMap<Disruption, Rebuilds>,
    /// With their sessions' titles.
    pub fresh_starts: Vec<(String, FreshStart)>,
}

/// Something that stood in contexts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Burden {
    pub items: Vec<Carried>,
    /// Of the sessions and subagents that held it, the size that it had in each, in all.
    pub tokens_by_context: Vec<u64>,
    /// What it cost in each.
    pub projects: BTreeMap<String, f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Carried {
    pub tokens: u64,
    /// What the requests would have cost less without it, their cache rebuilds included.
    pub cost_usd: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rebuilds {
    pub count: usize,
    /// Above the cost of reading the same from the cache.
    pub cost_usd: f64,
    /// The part of that which went on tool I/O and thinking.
    pub evictable_usd: f64,
}

impl Evidence {
    pub fn of(history: &[(Account, Traces)]) -> Self {
        let mut evidence = Self::default();
        for (account, traces) in history {
            evidence.total_usd += account.totals.priced_usd;
            let mut bills = account.bills();
            for trace in &traces.main {
                let start = FreshStart::best(trace, bills.clone());
                evidence.fresh_starts.extend(start.map(|start| (trace.title.clone(), start)));
            }
            for trace in traces.main.iter().chain(traces.subagents.iter().map(|(_, trace)| trace)) {
                evidence.add(account.project, trace, &mut bills);
            }
        }
        evidence
    }

    fn add(&mut self, project: &str, trace: &Trace, bills: &mut Bills) {
        let costs = Costs::of(trace, bills);
        self.skills_used.extend(trace.notes.skills_used.iter().cloned());
        self.hooks_used.extend(trace.notes.hooks_used.iter().cloned());
        let mut by_source: BTreeMap<usize, Vec<Carried>> = BTreeMap::new();
        for (index, item) in trace.items.iter().enumerate() {
            let (cause, name) = &trace.sources[item.source];
            match (cause, item.profile.kind) {
                (CauseKind::Mcp, Kind::ToolInput) => _ = self.servers_used.insert(name.clone()),
                (CauseKind::Mcp, Kind::McpTool | Kind::McpListing)
                | (CauseKind::Commands, Kind::ToolResult)
                | (CauseKind::Skills | CauseKind::Hooks | CauseKind::ClaudeMd, _) => {
                    let cost_usd = costs.items[index] + costs.rewritten[index];
                    let carried = Carried { tokens: costs.tokens[index], cost_usd };
                    by_source.entry(item.source).or_default().extend((cost_usd > 0.0).then_some(carried));
                }
                _ => {}
            }
        }
        for (source, items) in by_source.into_iter().filter(|(_, items)| !items.is_empty()) {
            let (cause, name) = &trace.sources[source];
            let burdens = match cause {
                CauseKind::Mcp => &mut self.servers,
                CauseKind::Skills => &mut self.skills,
                CauseKind::Hooks => &mut self.hooks,
                CauseKind::ClaudeMd => &mut self.instructions,
                _ => &mut self.commands,
            };
            burdens.entry(name.clone()).or_default().add(project, items);
        }
        for rebuild in &costs.rebuilds {
            if let Some((_, disruption)) = trace.notes.avoidable_rebuilds.iter().find(|(step, _)| *step == rebuild.step)
            {
                let sum = self.rebuilds.entry(*disruption).or_default();
                sum.count += 1;
                sum.cost_usd += rebuild.cost_usd;
                sum.evictable_usd += rebuild.evictable_usd;
            }
        }
    }
}

impl Burden {
    fn add(&mut self, project: &str, items: Vec<Carried>) {
        self.tokens_by_context.push(items.iter().map(|item| item.tokens).sum());
        *self.projects.entry(project.to_owned()).or_default() += items.iter().map(|item| item.cost_usd).sum::<f64>();
        self.items.extend(items);
    }

    pub fn cost_usd(&self) -> f64 {
        self.projects.values().sum()
    }

    /// Its median size in a context.
    pub fn usual_tokens(&self) -> u64 {
        let mut sizes = self.tokens_by_context.clone();
        sizes.sort_unstable();
        sizes.get(sizes.len() / 2).copied().unwrap_or_default()
    }

    /// What would have been saved if each item of `from` tokens or more had been cut to `to`, and how many those are.
    pub fn cut(&self, from: u64, to: u64) -> (f64, usize) {
        let large = || self.items.iter().filter(|item| item.tokens >= from);
        let saving = |item: &Carried| item.cost_usd * item.tokens.saturating_sub(to) as f64 / item.tokens as f64;
        (large().map(saving).sum(), large().count())
    }
}
