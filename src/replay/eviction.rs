//! One transcript's requests again, with the autopilot on.

use super::Trace;
use super::bills::{Bill, Bills};
use super::trace::{Exit, Held};
use crate::model::{Charge, Lifetime, Millis};
use crate::policy::Chance;
use crate::spend::Rates;

/// The output of a request that only calls the recall tool.
const RECALL_CALL_TOKENS: f64 = 60.0;
/// Between two responses less far apart, the client may not have been idle at all.
const SHORTEST_PAUSE: Millis = 30_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Replayed {
    pub saved_usd: f64,
    pub evictions: u64,
}

pub(super) struct Replay<'a> {
    trace: &'a Trace,
    keep_tokens: u64,
    /// The share of evicted results that the model asks back, at once and each in a request of its own.
    recall_rate: f64,
    /// The context as it really was.
    context: Vec<Held>,
    is_evicted: Vec<bool>,
    /// What our evictions have taken off it, and what recalls have added.
    absent: u64,
    recalled: u64,
    last_rewrite: usize,
}

/// An eviction that the planner would offer.
struct Offer {
    chance: Chance,
    items: Vec<usize>,
    results: u64,
    result_tokens: u64,
}

impl<'a> Replay<'a> {
    pub fn new(trace: &'a Trace, keep_tokens: u64, recall_rate: f64) -> Self {
        let is_evicted = vec![false; trace.items.len()];
        Self {
            trace,
            keep_tokens,
            recall_rate,
            context: Vec::new(),
            is_evicted,
            absent: 0,
            recalled: 0,
            last_rewrite: 0,
        }
    }

    pub fn run(mut self, bills: &mut Bills) -> Replayed {
        let (mut replayed, mut lifetime) = (Replayed::default(), Lifetime::default());
        let mut previous: Option<(u32, Bill)> = None;
        for (index, step, added) in self.trace.changes() {
            let kept = self.context.len().saturating_sub(step.dropped);
            self.absent = self.absent + self.absent_from(added) - self.absent_from(&self.context[kept..]);
            self.context.truncate(kept);
            self.context.extend(added);
            if step.opens_window {
                (self.last_rewrite, self.recalled) = (index, 0);
            }
            let Some(bill) = bills.claim(step.key) else { continue };
            let (usage, price) = (&bill.charge.usage, bill.tariff.per_token(bill.charge));

            let was_idle = |(turn, last): &(u32, Bill)| {
                *turn != step.turn || (step.follows_stop && bill.charge.time - last.charge.time >= SHORTEST_PAUSE)
            };
            let offer = previous.filter(was_idle).and_then(|(_, last)| {
                let offer = self.offer(index, bill.charge.time - last.charge.time >= lifetime.millis());
                offer.chance.pays(&Rates::new(Some(last.tariff), last.charge, lifetime)).then_some(offer)
            });
            let (read, recalls) = match &offer {
                Some(offer) => (usage.read.min(offer.chance.unchanged_tokens), self.evict(offer, index)),
                None => (self.still_read(bill.charge), 0.0),
            };
            let context = (usage.context() + self.recalled).saturating_sub(self.absent);
            if bill.counts && (self.absent > 0 || offer.is_some()) {
                let charge = Charge { usage: lifetime.reshape(usage, context, read), ..*bill.charge };
                let recall = context as f64 * price.read + RECALL_CALL_TOKENS * price.output;
                replayed.saved_usd += bill.cost() - bill.tariff.cost(&charge) - recalls * recall;
                replayed.evictions += u64::from(offer.is_some());
            }
            (lifetime, previous) = (lifetime.after(usage), Some((step.turn, bill)));
        }
        replayed
    }

    /// What is left of an item once it has been evicted.
    fn stub_of(&self, held: &Held) -> u64 {
        match self.trace.items[held.item].exit {
            Exit::ToolIo { stub: Some(stub), .. } => held.tokens.min(stub.into()),
            _ => 0,
        }
    }

    fn absent_from(&self, items: &[Held]) -> u64 {
        items.iter().filter(|held| self.is_evicted[held.item]).map(|held| held.tokens - self.stub_of(held)).sum()
    }

    /// The cache reaches as far into the context as it really did.
    fn still_read(&self, charge: &Charge) -> u64 {
        let usage = &charge.usage;
        let (mut uncached, mut absent) = (usage.context() - usage.read, self.absent);
        for held in self.context.iter().rev() {
            if uncached == 0 {
                break;
            }
            let written = held.tokens.min(uncached);
            absent -= self.absent_from(&[*held]).min(written);
            uncached -= written;
        }
        (usage.read + if absent > 0 { self.recalled } else { 0 }).saturating_sub(absent)
    }

    /// Follows `memory::evict`, on sizes alone.
    fn offer(&self, step: usize, cache_is_cold: bool) -> Offer {
        let (mut before, mut freed, mut fixed, mut newer_io) = (self.recalled, self.recalled, 0, 0);
        let mut carried = self.recalled * (step - self.last_rewrite) as u64;
        let (mut items, mut results, mut result_tokens) = (Vec::new(), 0, self.recalled);
        for held in self.context.iter().rev() {
            let (item, is_evicted) = (&self.trace.items[held.item], self.is_evicted[held.item]);
            let tokens = if is_evicted { self.stub_of(held) } else { held.tokens };
            before += tokens;
            let goes = match item.exit {
                Exit::ToolIo { stub, .. } => {
                    newer_io += tokens;
                    stub.is_some() && newer_io > self.keep_tokens && item.step < step
                }
                exit => {
                    fixed += if exit == Exit::Fixed { tokens } else { 0 };
                    exit == Exit::Goes
                }
            };
            if goes && !is_evicted && tokens > 0 {
                items.push(held.item);
                freed += tokens - self.stub_of(held);
                carried += tokens * (step - item.step.max(self.last_rewrite)) as u64;
                if matches!(item.exit, Exit::ToolIo { is_result: true, .. }) {
                    (results, result_tokens) = (results + 1, result_tokens + tokens);
                }
            }
        }
        let (tokens_before, tokens_after) = (before, before - freed);
        let chance = Chance { tokens_before, tokens_after, unchanged_tokens: fixed, carried, cache_is_cold };
        Offer { chance, items, results, result_tokens }
    }

    /// Returns the number of recalls to expect.
    fn evict(&mut self, offer: &Offer, step: usize) -> f64 {
        offer.items.iter().for_each(|item| self.is_evicted[*item] = true);
        (self.absent, self.last_rewrite) = (self.absent_from(&self.context), step);
        self.recalled = (offer.result_tokens as f64 * self.recall_rate) as u64;
        offer.results as f64 * self.recall_rate
    }
}
