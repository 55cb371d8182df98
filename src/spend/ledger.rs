//! Every response once, whichever files repeat it, and sums over them.

use std::collections::HashMap;

use rayon::slice::ParallelSliceMut;
use serde::Serialize;

use super::Tariff;
use crate::context::Models;
use crate::model::{Charge, Millis, Usage};
use crate::transcript::Spent;

/// Charges as they were read. The same response may stand in several runs.
#[derive(Debug, Clone, PartialEq)]
pub struct LedgerRun {
    pub session: String,
    pub project: String,
    pub spent: Spent,
}

/// Runs of charges in which no response stands twice.
#[derive(Debug, Clone, Default)]
pub struct Ledger {
    runs: Vec<LedgerRun>,
}

/// Where a charge stands: its key, its run, and its position in the run.
type Place = (u64, u32, u32);

impl Ledger {
    /// A repeated response stays with the session that most likely made it, whatever the order of `runs`.
    pub fn new(mut runs: Vec<LedgerRun>) -> Self {
        let mut places: Vec<Place> = Vec::with_capacity(runs.iter().map(|run| run.spent.charges.len()).sum());
        for (index, run) in (0..).zip(&runs) {
            places.extend((0..).zip(&run.spent.charges).map(|(position, charge)| (charge.key, index, position)));
        }
        places.par_sort_unstable();
        let responses = || places.chunk_by(|a, b| a.0 == b.0);
        let seniority = seniority(&runs, responses());
        for copies in responses().filter(|copies| copies.len() > 1) {
            let claim = |place: &&Place| {
                let (run, charge) = at(&runs, place);
                let LedgerRun { session, project, spent } = run;
                (charge.time, spent.subagent, seniority[place.1 as usize], session, project, &spent.model)
            };
            let Some(owner) = copies.iter().min_by_key(claim) else { continue };
            let mut whole = *at(&runs, owner).1;
            copies.iter().for_each(|copy| whole.merge(at(&runs, copy).1));
            for copy @ (_, run, position) in copies {
                runs[*run as usize].spent.charges[*position as usize] =
                    if copy == owner { whole } else { Charge::default() };
            }
        }
        for run in &mut runs {
            run.spent.charges.retain(|charge| *charge != Charge::default());
        }
        runs.retain(|run| !run.spent.charges.is_empty());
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

fn at<'a>(runs: &'a [LedgerRun], (_, run, position): &Place) -> (&'a LedgerRun, &'a Charge) {
    let run = &runs[*run as usize];
    (run, &run.spent.charges[*position as usize])
}

/// For each run, when its session first made a response that no other session holds. A fork repeats its
/// original's responses with their times, so only what came after tells the two apart. An original that
/// was left at the fork has nothing of its own, and comes first.
fn seniority<'a>(runs: &[LedgerRun], responses: impl Iterator<Item = &'a [Place]>) -> Vec<Option<Millis>> {
    let mut numbers = HashMap::new();
    let sessions: Vec<usize> =
        runs.iter().enumerate().map(|(index, run)| *numbers.entry(&run.session).or_insert(index)).collect();
    let mut first_own: Vec<Option<Millis>> = vec![None; runs.len()];
    for copies in responses {
        let session = sessions[copies[0].1 as usize];
        if copies.iter().all(|copy| sessions[copy.1 as usize] == session) {
            let times = copies.iter().map(|copy| at(runs, copy).1.time);
            first_own[session] = times.chain(first_own[session]).min();
        }
    }
    sessions.iter().map(|session| first_own[*session]).collect()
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
