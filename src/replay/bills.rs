//! One session's share of the ledger, for its traces to claim. A response is claimed once, and at the
//! ledger's figures, which is why causes add up to the report.

use std::collections::BTreeMap;

use crate::context::Models;
use crate::model::{Charge, Lifetime};
use crate::spend::{Filter, Ledger, LedgerRun, Rates, Tariff, Totals};

/// The runs of a session that has spent something within a filter.
pub struct Account<'a> {
    pub session: &'a str,
    pub(super) project: &'a str,
    /// Within the filter.
    pub(super) totals: Totals,
    filter: &'a Filter,
    runs: Vec<(&'a LedgerRun, Option<Tariff>)>,
}

impl<'a> Account<'a> {
    /// In the order of their ids.
    pub fn all(ledger: &'a Ledger, models: &'a Models, filter: &'a Filter) -> Vec<Self> {
        let mut accounts = BTreeMap::new();
        for (run, tariff) in ledger.priced(models).filter(|(run, _)| filter.admits(run)) {
            let (session, project) = (run.session.as_str(), run.project.as_str());
            let new = || Self { session, project, totals: Totals::default(), filter, runs: Vec::new() };
            let account = accounts.entry(session).or_insert_with(new);
            let counted = run.spent.charges.iter().filter(|charge| filter.time.contains(&charge.time));
            counted.for_each(|charge| account.totals.add(charge, tariff.as_ref()));
            account.runs.push((run, tariff));
        }
        accounts.into_values().filter(|account| account.totals.requests > 0).collect()
    }

    pub fn cost_usd(&self) -> f64 {
        self.totals.priced_usd
    }

    /// As if every request had gone to a model with this tariff.
    pub fn reprice(&mut self, tariff: Tariff) {
        self.totals = Totals::default();
        for (run, own_tariff) in &mut self.runs {
            *own_tariff = Some(tariff);
            let counted = run.spent.charges.iter().filter(|charge| self.filter.time.contains(&charge.time));
            counted.for_each(|charge| self.totals.add(charge, Some(&tariff)));
        }
    }

    /// Unpriced charges have no bill.
    pub(super) fn bills(&self) -> Bills<'_> {
        let mut bills = Vec::new();
        for (run, tariff) in self.runs.iter().filter_map(|(run, tariff)| Some((run, tariff.as_ref()?))) {
            bills.extend(run.spent.charges.iter().map(|charge| {
                let counts = self.filter.time.contains(&charge.time);
                (
                    charge.key,
                    Some(Bill { charge, tariff, subagent: run.spent.subagent, agent: run.agent.as_deref(), counts }),
                )
            }));
        }
        bills.sort_unstable_by_key(|(key, _)| *key);
        Bills(bills)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bill<'a> {
    pub charge: &'a Charge,
    pub tariff: &'a Tariff,
    pub subagent: bool,
    /// None too for a subagent whose records stand in its parent's transcript.
    pub agent: Option<&'a str>,
    /// It is within the filter's dates.
    pub counts: bool,
}

impl Bill<'_> {
    pub fn cost(&self) -> f64 {
        self.tariff.cost(self.charge)
    }

    pub fn rates(&self, lifetime: Lifetime) -> Rates {
        Rates::new(Some(self.tariff), self.charge, lifetime)
    }
}

#[derive(Clone)]
pub(super) struct Bills<'a>(Vec<(u64, Option<Bill<'a>>)>);

impl<'a> Bills<'a> {
    /// None if the response has been claimed, or is another session's.
    pub fn claim(&mut self, key: u64) -> Option<Bill<'a>> {
        let index = self.0.binary_search_by_key(&key, |(key, _)| *key).ok()?;
        self.0[index].1.take()
    }

    pub fn unclaimed(self) -> impl Iterator<Item = Bill<'a>> {
        self.0.into_iter().filter_map(|(_, bill)| bill)
    }
}
