//! What leaves a context with no boundary: cleared results, old thinking, and drops with no marker.

use std::collections::HashSet;

use super::estimate::{Estimator, Tokenizer};
use super::path::Slot;
use super::{Category, Conversation, MarkKind, ModelName, Tokens, share};
use crate::model::Kind;
use crate::transcript::Effect;

/// The client does not clear results for less.
const SMALLEST_CLEARING: u64 = 5_000;
/// The same context in the older tokenizer, as a share of its size in the current one.
const OLDER_TOKENIZER: std::ops::Range<f64> = 0.72..0.80;

impl Conversation {
    /// Before the 4.5 models, the API drops the thinking of finished turns.
    pub(super) fn drop_old_thinking(&mut self, model: &str) {
        let starts_turn = self.turns.last().is_some_and(|turn| turn.requests.is_empty());
        if starts_turn && ModelName::parse(model).is_some_and(|name| name.version < (4, 5)) {
            self.tip = self.paths.edit(
                self.tip,
                |slot, totals| slot.tokens.is_none() || totals[Category::Thinking] > 0,
                |slots| slots.iter_mut().filter(|slot| slot.category == Category::Thinking).for_each(Slot::clear),
            );
        }
    }

    pub(super) fn clear_results(&mut self, calls: &[String]) {
        let oldest = calls.iter().filter_map(|id| self.builder.calls.get(id)).map(|call| call.first_item).min();
        let calls: HashSet<&str> = calls.iter().map(String::as_str).collect();
        let is_listed = |slot: &&mut Slot| {
            let block = &self.items[slot.item].block;
            block.kind == Kind::ToolResult && block.tool_use_id().is_some_and(|id| calls.contains(id))
        };
        self.tip = self.paths.edit(
            self.tip,
            |slot, _| oldest.is_some_and(|oldest| slot.item > oldest) || self.items[slot.item].row.is_none(),
            |slots| slots.iter_mut().filter(is_listed).for_each(Slot::clear),
        );
    }

    /// The context is smaller than its parts. A little is estimation error; a lot is the client clearing
    /// something without saying so.
    pub(super) fn explain_drop(&mut self, context: u64, named: Tokenizer) {
        let sized = self.paths.totals(self.tip).total();
        let is_rewritten = self.builder.replay_until.is_some();
        if !is_rewritten && sized - context > (context / 200).max(200) {
            if sized - context > (context / 50).max(500) {
                self.mark(MarkKind::Drop);
            }
            // A session that counted with a newer tokenizer than its model's has gone back to it.
            if (self.estimator.tokenizer, named) == (Tokenizer::Current, Tokenizer::BeforeOpus47)
                && OLDER_TOKENIZER.contains(&(context as f64 / sized as f64))
            {
                self.estimator = Estimator::new(named);
                return self.rescale(context);
            }
            self.clear_likeliest(sized - context);
        }
        self.trim(self.paths.totals(self.tip).total() - context);
    }

    /// Clears up to `excess` tokens of what the client is known to drop, oldest first.
    fn clear_likeliest(&mut self, mut excess: u64) {
        let clear = |slots: &mut Vec<Slot>| {
            for kind in [Kind::Thinking, Kind::Unattributed, Kind::ToolResult] {
                if kind == Kind::ToolResult && excess < SMALLEST_CLEARING {
                    break;
                }
                for slot in slots.iter_mut().filter(|slot| !slot.cleared) {
                    let block = &self.items[slot.item].block;
                    let can_go = kind != Kind::ToolResult || block.effect() != Effect::Other || block.is_search();
                    if block.kind == kind && can_go && slot.count() <= excess {
                        excess -= slot.count();
                        slot.clear();
                    }
                }
            }
            // Where the tools are not recorded, some of them may have gone.
            for slot in slots.iter_mut().filter(|slot| self.items[slot.item].block.kind == Kind::Overhead) {
                let cut = excess.min(slot.count() / 2);
                (slot.tokens, excess) = (Some(Tokens::Estimated(slot.count() - cut)), excess - cut);
            }
        };
        self.tip = self.paths.edit(self.tip, |_, _| true, clear);
    }

    /// Takes `excess` tokens off the newest parts, sparing measured ones if the others can bear it.
    pub(super) fn trim(&mut self, excess: u64) {
        let whole = self.paths.totals(self.tip).total();
        let shrink = |slots: &mut Vec<Slot>| {
            let is_estimate = |slot: &Slot| !slot.tokens.is_some_and(Tokens::is_measured);
            let spare = slots.iter().filter(|slot| is_estimate(slot)).map(Slot::count).sum::<u64>() >= 2 * excess;
            let takers: Vec<&mut Slot> = slots.iter_mut().filter(|slot| !spare || is_estimate(slot)).collect();
            let total = takers.iter().map(|slot| slot.count()).sum::<u64>() - excess;
            scale(takers, total);
        };
        self.tip = self.paths.edit(self.tip, |_, totals| whole - totals.total() < 4 * excess, shrink);
    }

    /// Makes every part an estimate, in proportion, so that they add up to `context`.
    pub(super) fn rescale(&mut self, context: u64) {
        self.tip = self.paths.edit(self.tip, |_, _| true, |slots| scale(slots.iter_mut().collect(), context));
    }
}

fn scale(mut slots: Vec<&mut Slot>, total: u64) {
    slots.retain(|slot| !slot.cleared);
    let weights: Vec<f64> = slots.iter().map(|slot| slot.count() as f64).collect();
    for (slot, share) in slots.into_iter().zip(share::by_weight(total, &weights)) {
        slot.tokens = Some(Tokens::Estimated(share));
    }
}
