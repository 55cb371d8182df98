//! Every response once, whichever files repeat it, and sums over them.

use std::collections::HashMap;

use serde::Serialize;

use super::{Tariff, repeats};
use crate::context::Models;
use crate::model::{Charge, Millis, Usage};
use crate::transcript::Spent;

/// Charges as they were read. The same response may stand in several runs.
#[derive(Debug, Clone, PartialEq)]
pub struct LedgerRun {
    pub session: String,
    /// None for the session's own requests, and for a subagent that has no transcript of its own.
    pub agent: Option<String>,
    pub project: String,
    /// The machine that it was imported from. Empty for this one.
    pub machine: String,
    pub spent: Spent,
}

/// Runs of charges in which no response stands twice.
#[derive(Debug, Clone, Default)]
pub struct Ledger {
    runs: Vec<LedgerRun>,
}

impl Ledger {
    /// A repeated response stays with the session that most likely made it, whatever the order of `runs`.
    pub fn new(mut runs: Vec<LedgerRun>) -> Self {
        repeats::remove(&mut runs);
        file_subagents_with_their_sessions(&mut runs);
        Self { runs }
    }

    pub fn runs(&self) -> &[LedgerRun] {
        &self.runs
    }

    /// Each run with its model's tariff.
    pub fn priced<'a>(&'a self, models: &'a Models) -> impl Iterator<Item = (&'a LedgerRun, Option<Tariff>)> {
        let mut tariffs = HashMap::new();
        self.runs.iter().map(move |run| {
            let model = run.spent.model.as_str();
            (run, *tariffs.entry(model).or_insert_with(|| Tariff::of(models, model)))
        })
    }

    /// The charges made at or after `since`.
    pub fn totals(&self, models: &Models, since: Millis) -> Totals {
        let mut totals = Totals::default();
        for (run, tariff) in self.priced(models) {
            let recent = run.spent.charges.iter().filter(|charge| charge.time >= since);
            recent.for_each(|charge| totals.add(charge, tariff.as_ref()));
        }
        totals
    }
}

/// A subagent may work in a folder of its own, and still belongs to its session's project.
fn file_subagents_with_their_sessions(runs: &mut [LedgerRun]) {
    let (subagents, sessions): (Vec<_>, Vec<_>) = runs.iter_mut().partition(|run| run.spent.subagent);
    if subagents.is_empty() {
        return;
    }
    let projects: HashMap<&str, &str> = sessions.iter().map(|run| (&*run.session, &*run.project)).collect();
    for run in subagents {
        if let Some(project) = projects.get(&*run.session).filter(|project| **project != run.project) {
            run.project = (*project).to_owned();
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(into = "TotalsJson")]
pub struct Totals {
    pub usage: Usage,
    pub requests: u64,
    /// The cost of all requests but the unpriced ones.
    pub priced_usd: f64,
    pub unpriced_requests: u64,
    /// Requests whose final output count was never written, so that it is a lower bound.
    pub partial_output_requests: u64,
}

impl Totals {
    pub fn add(&mut self, charge: &Charge, tariff: Option<&Tariff>) {
        self.usage += charge.usage;
        self.requests += 1;
        self.priced_usd += tariff.map_or(0.0, |tariff| tariff.cost(charge));
        self.unpriced_requests += u64::from(tariff.is_none());
        self.partial_output_requests += u64::from(!charge.output_final);
    }

    /// None where every request is unpriced.
    pub fn cost_usd(&self) -> Option<f64> {
        (self.requests == 0 || self.unpriced_requests < self.requests).then_some(self.priced_usd)
    }

    /// `$14.20`, `$14.20+` where some requests are unpriced, or `unpriced`.
    pub fn describe_cost(&self) -> String {
        let more = if self.unpriced_requests > 0 { "+" } else { "" };
        self.cost_usd().map_or_else(|| "unpriced".to_owned(), |cost| crate::format::dollars(cost) + more)
    }

    /// The share of input that was read from the cache, from 0 to 1.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        (self.usage.context() > 0).then(|| self.usage.read as f64 / self.usage.context() as f64)
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.usage += other.usage;
        self.requests += other.requests;
        self.priced_usd += other.priced_usd;
        self.unpriced_requests += other.unpriced_requests;
        self.partial_output_requests += other.partial_output_requests;
    }
}

#[derive(Serialize)]
struct TotalsJson {
    requests: u64,
    input_tokens: u64,
    cache_write_tokens: u64,
    cache_write_1h_tokens: u64,
    cache_read_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
    cost_usd: Option<f64>,
    cache_hit_rate: Option<f64>,
    unpriced_requests: u64,
    partial_output_requests: u64,
}

impl From<Totals> for TotalsJson {
    fn from(totals: Totals) -> Self {
        let usage = totals.usage;
        Self {
            requests: totals.requests,
            input_tokens: usage.input,
            cache_write_tokens: usage.written(),
            cache_write_1h_tokens: usage.write_1h,
            cache_read_tokens: usage.read,
            output_tokens: usage.output,
            total_tokens: usage.context() + usage.output,
            // Sums of floats differ in their last digits with the order in which files were read.
            cost_usd: totals.cost_usd().map(|cost| (cost * 1e9).round() / 1e9),
            cache_hit_rate: totals.cache_hit_rate(),
            unpriced_requests: totals.unpriced_requests,
            partial_output_requests: totals.partial_output_requests,
        }
    }
}
