//! What lean tools and the cache saver have saved in a session that ran with them.

use std::collections::BTreeMap;

use super::bills::Bill;
use super::run::fetch_usd;
use super::{Account, Traces};
use crate::model::{Charge, Lifetime, Usage};

/// `deferred` has the size of each schema that was left out. Each load of one is a request lost.
pub fn saved_by_deferring(account: &Account, traces: &Traces, deferred: &BTreeMap<String, u64>) -> f64 {
    let (mut bills, mut saved) = (account.bills(), 0.0);
    for trace in &traces.main {
        let loads: Vec<(u64, usize)> =
            trace.called.iter().filter_map(|(tool, step)| Some((*deferred.get(tool)?, *step))).collect();
        for (index, step) in trace.steps.iter().enumerate() {
            let Some(bill) = bills.claim(step.key).filter(|bill| bill.counts) else { continue };
            let loaded: u64 = loads.iter().filter(|(_, step)| *step <= index + 1).map(|(tokens, _)| tokens).sum();
            let unsent = deferred.values().sum::<u64>() - loaded;
            let usage = &bill.charge.usage;
            // The tools come first, so they are read if anything is.
            let read = if usage.read > 0 { usage.read + unsent } else { 0 };
            saved += cost_with(&bill, Lifetime::default().reshape(usage, usage.context() + unsent, read)) - bill.cost();
            let loading = loads.iter().filter(|(_, step)| *step == index + 1).count();
            saved -= loading as f64 * fetch_usd(&bill, usage.context());
        }
    }
    saved
}

/// Against a cache of the `usual` lifetime, or else the one it had, that nobody renewed. Renewals are not in it.
pub fn saved_by_caching(account: &Account, traces: &Traces, usual: Option<Lifetime>) -> f64 {
    let (mut bills, mut saved) = (account.bills(), 0.0);
    for trace in &traces.main {
        let (mut lifetime, mut previous) = (Lifetime::default(), None::<&Charge>);
        for step in &trace.steps {
            let Some(bill) = bills.claim(step.key) else { continue };
            let usage = &bill.charge.usage;
            lifetime = lifetime.after(usage);
            let usual = usual.unwrap_or(lifetime);
            let read = match previous.map(|previous| (bill.charge.time - previous.time, previous.usage)) {
                Some((idle, _)) if usual.has_lapsed(idle) && usage.read * 2 > usage.context() => 0,
                Some((idle, before))
                    if lifetime.has_lapsed(idle) && !usual.has_lapsed(idle) && !step.follows_boundary =>
                {
                    usage.read.max(before.read + before.written())
                }
                _ => usage.read,
            };
            if bill.counts {
                saved += cost_with(&bill, usual.imposed_on(&usual.reshape(usage, usage.context(), read))) - bill.cost();
            }
            previous = Some(bill.charge);
        }
    }
    saved
}

fn cost_with(bill: &Bill, usage: Usage) -> f64 {
    bill.tariff.cost(&Charge { usage, ..*bill.charge })
}
