//! What the money went on, ranked. The causes add up to the total, and so do the rows.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::bills::Bill;
use super::carrying::Costs;
use super::{Account, CauseKind, Trace};
use crate::format;
use crate::spend::Totals;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Drains {
    pub total_usd: f64,
    pub totals: Totals,
    /// Dearest first.
    pub causes: Vec<Cause>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub cost_usd: f64,
    /// Dearest first.
    pub rows: Vec<Drain>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Drain {
    pub name: String,
    pub cost_usd: f64,
    /// The items or requests that it sums.
    pub count: u64,
    /// Where the dearest of them is. None if the transcript is gone.
    #[serde(flatten)]
    pub lead: Option<Lead>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lead {
    pub session: String,
    pub turn: u32,
}

impl Cause {
    /// Folds all rows but the dearest `limit` into one.
    pub fn keep_dearest(&mut self, limit: usize) {
        if self.rows.len() > limit.saturating_add(1) {
            let rest = self.rows.split_off(limit);
            self.rows.push(Drain {
                name: format!("{} more", rest.len()),
                cost_usd: rest.iter().map(|row| row.cost_usd).sum(),
                count: rest.iter().map(|row| row.count).sum(),
                lead: None,
            });
        }
    }
}

/// A sum that remembers the turn of its largest part.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    cost: f64,
    count: u64,
    dearest: f64,
    turn: u32,
}

impl Tally {
    fn add(&mut self, cost: f64, count: u64, turn: u32) {
        (self.cost, self.count) = (self.cost + cost, self.count + count);
        if cost > self.dearest {
            (self.dearest, self.turn) = (cost, turn);
        }
    }

    /// Requests are summed by turn first, so that the row leads to its dearest turn.
    fn by_turn(requests: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let (mut turns, mut tally) = (BTreeMap::<u32, (f64, u64)>::new(), Self::default());
        for (turn, cost) in requests {
            let (sum, count) = turns.entry(turn).or_default();
            (*sum, *count) = (*sum + cost, *count + 1);
        }
        turns.into_iter().for_each(|(turn, (cost, count))| tally.add(cost, count, turn));
        tally
    }
}

/// Takes in one session after another.
#[derive(Default)]
pub struct DrainsBuilder {
    totals: Totals,
    /// Rows that all sessions share, each with the cost of its lead.
    shared: HashMap<(CauseKind, String), (Drain, f64)>,
    single: Vec<(CauseKind, Drain)>,
}

impl DrainsBuilder {
    /// `compactions` are the traces of the subagents in which some clients write their summary.
    pub fn add(
        &mut self,
        account: &Account,
        traces: Vec<Trace>,
        compactions: &[Trace],
        name_of_agent: impl Fn(&str) -> Option<String>,
    ) {
        self.totals += account.totals;
        let (session, mut bills) = (account.session, account.bills());
        let Some((title, turns)) = traces.first().map(|trace| (trace.title.clone(), trace.turns.clone())) else {
            let name = format!("{} {}", format::project_name(account.project), format::short_id(session));
            let Totals { priced_usd: cost_usd, requests: count, .. } = account.totals;
            return self.single.push((CauseKind::Gone, Drain { name, cost_usd, count, lead: None }));
        };
        let mut output = Vec::new();
        for trace in traces {
            let costs = Costs::of(&trace, &mut bills);
            let mut tallies = vec![Tally::default(); trace.sources.len()];
            for (item, cost) in trace.items.iter().zip(costs.items).filter(|(_, cost)| *cost != 0.0) {
                tallies[item.source].add(cost, 1, trace.steps[item.step].turn);
            }
            for rebuild in costs.rebuilds {
                tallies[rebuild.source].add(rebuild.cost_usd, 1, trace.steps[rebuild.step].turn);
            }
            output.extend(costs.output);
            for ((kind, name), tally) in trace.sources.into_iter().zip(tallies) {
                self.add_row(kind, name, session, tally);
            }
        }
        self.add_row(CauseKind::Output, title.clone(), session, Tally::by_turn(output));

        let in_turn = |bill: Bill| {
            let running = turns.partition_point(|(start, _)| *start <= bill.charge.time).saturating_sub(1);
            bill.counts.then(|| (turns.get(running).map_or(1, |(_, number)| *number), bill.cost()))
        };
        let summaries = compactions.iter().flat_map(|trace| &trace.steps).filter_map(|step| bills.claim(step.key));
        for (turn, cost) in summaries.filter_map(in_turn).collect::<Vec<_>>() {
            self.add_row(CauseKind::Compactions, "writing the summary".into(), session, Tally::by_turn([(turn, cost)]));
        }
        let (subagents, others): (Vec<_>, Vec<_>) = bills.unclaimed().partition(|bill| bill.subagent);
        self.add_row(
            CauseKind::OtherCalls,
            title.clone(),
            session,
            Tally::by_turn(others.into_iter().filter_map(in_turn)),
        );
        let mut by_agent: BTreeMap<Option<&str>, Vec<Bill>> = BTreeMap::new();
        subagents
            .into_iter()
            .filter(|bill| bill.counts)
            .for_each(|bill| by_agent.entry(bill.agent).or_default().push(bill));
        for (agent, bills) in by_agent {
            let tokens = bills.iter().map(|bill| bill.charge.usage.context() + bill.charge.usage.output).sum();
            let name = agent.and_then(&name_of_agent).unwrap_or_else(|| "subagents".to_owned());
            let name = format!("{} · {} tokens · in {title}", format::shorten(&name, 36), format::tokens(tokens));
            self.add_row(CauseKind::Subagents, name, session, Tally::by_turn(bills.into_iter().filter_map(in_turn)));
        }
    }

    fn add_row(&mut self, kind: CauseKind, name: String, session: &str, tally: Tally) {
        use CauseKind::{CacheRebuilds, Compactions, OtherCalls, Output, Subagents};
        let lead = || Some(Lead { session: session.to_owned(), turn: tally.turn });
        if tally.count == 0 {
            return;
        }
        if matches!(kind, CacheRebuilds | Compactions | Subagents | Output | OtherCalls) {
            let name = if name.is_empty() { "untitled session".to_owned() } else { name };
            return self.single.push((kind, Drain { name, cost_usd: tally.cost, count: tally.count, lead: lead() }));
        }
        let (row, dearest) = self.shared.entry((kind, name)).or_default();
        (row.cost_usd, row.count) = (row.cost_usd + tally.cost, row.count + tally.count);
        if tally.dearest > *dearest {
            (*dearest, row.lead) = (tally.dearest, lead());
        }
    }

    pub fn finish(self) -> Drains {
        let shared = self.shared.into_iter().map(|((kind, name), (row, _))| (kind, Drain { name, ..row }));
        let mut rows: BTreeMap<CauseKind, Vec<Drain>> = BTreeMap::new();
        for (kind, row) in shared.chain(self.single).filter(|(_, row)| row.cost_usd != 0.0) {
            rows.entry(kind).or_default().push(row);
        }
        let cause = |(kind, mut rows): (CauseKind, Vec<Drain>)| {
            rows.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd).then_with(|| a.name.cmp(&b.name)));
            Cause { kind, cost_usd: rows.iter().map(|row| row.cost_usd).sum(), rows }
        };
        let mut causes: Vec<Cause> = rows.into_iter().map(cause).collect();
        causes.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
        Drains { total_usd: self.totals.priced_usd, totals: self.totals, causes }
    }
}
