//! Splits the cost of each request among the items that it held, a cache rebuild, and its output.
//!
//! Every item pays the read price on every request, and on its first also what writing costs above that.
//! A running sum of the price of one token keeps this linear: an item pays the difference between the sum
//! when it leaves and the sum when it came.

use super::Trace;
use super::bills::Bills;
use super::trace::Held;
use crate::model::Kind;
use crate::spend::uncached_cost;

pub(super) struct Costs {
    /// For each of the trace's items.
    pub items: Vec<f64>,
    /// For each item, its part of the rebuilds, which `items` leaves out.
    pub rewritten: Vec<f64>,
    /// For each item, its largest size.
    pub tokens: Vec<u64>,
    pub rebuilds: Vec<RebuildCost>,
    /// The turn and output cost of each request.
    pub output: Vec<(u32, f64)>,
}

pub(super) struct RebuildCost {
    pub step: usize,
    pub source: usize,
    pub cost_usd: f64,
    /// The part that went on tool I/O and thinking.
    pub evictable_usd: f64,
}

impl Costs {
    pub fn of(trace: &Trace, bills: &mut Bills) -> Self {
        let count = trace.items.len();
        let mut costs = Self {
            items: vec![0.0; count],
            rewritten: vec![0.0; count],
            tokens: vec![0; count],
            rebuilds: Vec::new(),
            output: Vec::new(),
        };
        let mut context: Vec<(Held, f64)> = Vec::new();
        let (mut tokens_held, mut token_so_far) = (0, 0.0);
        for (index, step, added) in trace.changes() {
            tokens_held -= costs.settle(context.drain(context.len().saturating_sub(step.dropped)..), token_so_far);
            context.extend(added.iter().map(|held| (*held, token_so_far)));
            tokens_held += added.iter().map(|held| held.tokens).sum::<u64>();
            let Some(bill) = bills.claim(step.key).filter(|bill| bill.counts) else { continue };

            let (price, usage) = (bill.tariff.per_token(bill.charge), &bill.charge.usage);
            let input_cost = usage.read as f64 * price.read + uncached_cost(&price, usage);
            let mut uncached = usage.context() - usage.read;
            let premium = uncached_cost(&price, usage) / uncached.max(1) as f64 - price.read;
            let mut shared = if tokens_held > 0 { input_cost } else { 0.0 };
            costs.output.push((step.turn, bill.cost() - shared));
            if tokens_held == 0 {
                continue;
            }
            if let Some((source, tokens)) = step.rebuild {
                let tokens = tokens.min(uncached);
                let old = context.iter().map(|(held, _)| held).filter(|held| trace.items[held.item].step != index);
                let evictable_usd = costs.share_rebuild(trace, old, tokens, premium);
                costs.rebuilds.push(RebuildCost {
                    step: index,
                    source,
                    cost_usd: tokens as f64 * premium,
                    evictable_usd,
                });
                (uncached, shared) = (uncached - tokens, shared - tokens as f64 * premium);
            }
            // What is cached is always a beginning, so the written tokens are the last.
            for held in added.iter().rev().filter(|held| trace.items[held.item].step == index) {
                let tokens = held.tokens.min(uncached);
                costs.items[held.item] += tokens as f64 * premium;
                (uncached, shared) = (uncached - tokens, shared - tokens as f64 * premium);
            }
            token_so_far += shared / tokens_held as f64;
        }
        costs.settle(context.into_iter(), token_so_far);
        costs
    }

    /// Shares the writing of the last `tokens` of `context` among its items. Returns what evictable ones got.
    fn share_rebuild<'a>(
        &mut self,
        trace: &Trace,
        context: impl DoubleEndedIterator<Item = &'a Held>,
        mut tokens: u64,
        premium: f64,
    ) -> f64 {
        let mut evictable_usd = 0.0;
        for held in context.rev() {
            let (written, kind) = (held.tokens.min(tokens), trace.items[held.item].profile.kind);
            tokens -= written;
            self.rewritten[held.item] += written as f64 * premium;
            if kind.is_tool_io() || kind == Kind::Thinking {
                evictable_usd += written as f64 * premium;
            }
        }
        evictable_usd
    }

    /// Charges items that leave, and returns their tokens.
    fn settle(&mut self, leaving: impl Iterator<Item = (Held, f64)>, token_so_far: f64) -> u64 {
        let charge = |(held, at_entry): (Held, f64)| {
            self.tokens[held.item] = self.tokens[held.item].max(held.tokens);
            self.items[held.item] += held.tokens as f64 * (token_so_far - at_entry);
            held.tokens
        };
        leaving.map(charge).sum()
    }
}
