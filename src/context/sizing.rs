//! Gives items their sizes. The growth between two requests is exact; estimates only split it.

use std::collections::HashSet;
use std::sync::Arc;

use super::estimate::{Estimator, Tokenizer};
use super::path::Slot;
use super::{Conversation, Item, ItemId, MarkKind, ModelName, Tokens};
use crate::transcript::{Block, Kind, Response, Shape};

/// A step may differ this much from its estimate before the difference counts as something else.
const PLAUSIBLE_FACTOR: u64 = 2;
const PLAUSIBLE_SLACK: u64 = 150;

impl Conversation {
    /// The likely sizes of slots that no request has carried yet.
    pub(super) fn predict(&self, fresh: &[Slot]) -> Vec<Tokens> {
        let items: Vec<&Item> = fresh.iter().map(|slot| &self.items[slot.item]).collect();
        let guess =
            |item: &&Item| item.known_size.unwrap_or_else(|| Tokens::Estimated(self.estimator.block(&item.block)));
        let mut sizes: Vec<Tokens> = items.iter().map(guess).collect();
        let last = self.requests.len().checked_sub(1);
        let output: Vec<usize> =
            (0..items.len()).filter(|index| last.is_some() && items[*index].produced_by == last).collect();
        if let Some(charge) =
            self.requests.last().map(|request| request.response.charge).filter(|charge| charge.output_final)
        {
            let weights: Vec<u64> = output.iter().map(|index| sizes[*index].count()).collect();
            for (index, tokens) in output.iter().zip(split(charge.usage.output, &weights)) {
                sizes[*index] = tokens;
            }
        }
        sizes
    }

    /// Makes the present path add up to the context of `response`.
    pub(super) fn size_request(&mut self, response: &Response) {
        let context = response.charge.usage.context();
        let switched = self.follow_model(&response.model);
        self.drop_old_thinking(&response.model);
        self.apply_shape();
        let (base, fresh) = self.paths.fresh(self.tip);
        let mut sizes = self.predict(&fresh);
        let before = self.paths.totals(base).total();
        let predicted = before + total(&sizes);
        self.record_saving(&fresh, &sizes, context);

        let is_open = |index: &usize| {
            let item = &self.items[fresh[*index].item];
            let counted = item.produced_by.is_some_and(|request| self.requests[request].response.charge.output_final);
            item.known_size.is_none() && !counted
        };
        let open: Vec<usize> = (0..fresh.len()).filter(is_open).collect();
        let weights: Vec<u64> = open.iter().map(|index| sizes[*index].count()).collect();
        let estimate: u64 = weights.iter().sum();
        let step = (context + estimate).checked_sub(predicted);
        let opaque_start = before == 0 && self.builder.shape.is_none();
        let plausible = |step: &u64| {
            *step <= estimate * PLAUSIBLE_FACTOR + PLAUSIBLE_SLACK
                && estimate <= step * PLAUSIBLE_FACTOR + PLAUSIBLE_SLACK
        };
        if let Some(step) = step.filter(plausible).filter(|_| !opaque_start && !switched && !open.is_empty()) {
            for (index, tokens) in open.iter().zip(split(step, &weights)) {
                sizes[*index] = tokens;
            }
            self.estimator.calibrate(estimate, step);
        }
        self.paths.size_fresh(self.tip, &sizes);
        for (slot, tokens) in fresh.iter().zip(&sizes) {
            self.items[slot.item].first_size.get_or_insert(*tokens);
        }

        let sized = self.paths.totals(self.tip).total();
        if switched && !opaque_start && sized > 0 {
            self.rescale(context);
        } else if sized > context {
            self.explain_drop(sized - context, context);
        }
        let remainder = context - self.paths.totals(self.tip).total();
        if remainder > 0 {
            let block = match opaque_start {
                true => Block::new(Kind::Overhead, "system prompt, tools and CLAUDE.md", ""),
                false => Block::new(Kind::Unattributed, "not in the transcript", ""),
            };
            let slot = Slot { tokens: Some(Tokens::Estimated(remainder)), ..self.fixed_slot(block) };
            self.items[slot.item].first_size = slot.tokens;
            self.tip = self.paths.push(self.tip, slot);
        }
    }

    fn record_saving(&mut self, fresh: &[Slot], sizes: &[Tokens], context: u64) {
        let Some(unrewritten) = self.builder.unrewritten.take() else { return };
        let is_new = |slot: &Slot| !self.items[slot.item].replayed && self.items[slot.item].row.is_some();
        let added: u64 =
            fresh.iter().zip(sizes).filter(|(slot, _)| is_new(slot)).map(|(_, tokens)| tokens.count()).sum();
        if let Some(mark) =
            self.marks.iter_mut().rfind(|mark| matches!(mark.kind, MarkKind::Rewrite | MarkKind::Compaction))
        {
            mark.freed = Some((unrewritten + added) as i64 - context as i64);
        }
    }

    /// Returns whether the tokenizer changed, which changes the size of everything.
    fn follow_model(&mut self, model: &str) -> bool {
        let previous = self.requests.last().map(|request| request.response.model.as_str());
        if previous == Some(model) {
            return false;
        }
        let (first, tokenizer) = (previous.is_none(), Tokenizer::of(model));
        if !first {
            self.mark(MarkKind::ModelSwitch);
        }
        let changed = tokenizer != self.estimator.tokenizer;
        if changed {
            self.estimator = Estimator::new(tokenizer);
        }
        changed && !first
    }

    /// Before the 4.5 models, the API drops the thinking of finished turns.
    fn drop_old_thinking(&mut self, model: &str) {
        let starts_turn = self.turns.last().is_some_and(|turn| turn.requests.is_empty());
        if starts_turn && ModelName::parse(model).is_some_and(|name| name.version < (4, 5)) {
            self.clear(|item, _| item.block.kind == Kind::Thinking);
        }
    }

    pub(super) fn clear_results(&mut self, calls: &[String]) {
        let calls: HashSet<&str> = calls.iter().map(String::as_str).collect();
        self.clear(|item, _| {
            item.block.kind == Kind::ToolResult && item.block.tool_use_id().is_some_and(|id| calls.contains(id))
        });
    }

    /// Marks the sized items that `is_gone` picks, oldest first, as dropped by the client.
    fn clear(&mut self, mut is_gone: impl FnMut(&Item, u64) -> bool) {
        let mut slots = self.paths.slots(self.tip);
        for slot in &mut slots {
            if slot.tokens.is_some_and(|tokens| !slot.cleared && is_gone(&self.items[slot.item], tokens.count())) {
                (slot.tokens, slot.cleared) = (Some(Tokens::Estimated(0)), true);
            }
        }
        self.tip = self.paths.rewrite(self.tip, &slots);
    }

    /// The context is smaller than its parts. A little is estimation error; a lot is the client clearing
    /// thinking or old results without saying so.
    fn explain_drop(&mut self, mut excess: u64, context: u64) {
        let rewritten = self.builder.replay_until.is_some();
        if excess > (context / 50).max(500) && !rewritten {
            self.mark(MarkKind::Drop);
            for kind in [Kind::Unattributed, Kind::Thinking, Kind::ToolResult] {
                self.clear(|item, tokens| {
                    let gone = item.block.kind == kind && tokens <= excess;
                    excess -= if gone { tokens } else { 0 };
                    gone
                });
            }
        }
        let mut slots = self.paths.slots(self.tip);
        for only_estimates in [true, false] {
            for slot in slots.iter_mut().rev() {
                let Some(tokens) = slot.tokens.filter(|tokens| !(only_estimates && tokens.is_measured())) else {
                    continue;
                };
                let cut = excess.min(if only_estimates { tokens.count() / 2 } else { tokens.count() });
                if cut > 0 {
                    slot.tokens = Some(Tokens::Estimated(tokens.count() - cut));
                    excess -= cut;
                }
            }
        }
        self.tip = self.paths.rewrite(self.tip, &slots);
    }

    fn rescale(&mut self, context: u64) {
        let mut slots = self.paths.slots(self.tip);
        let weights: Vec<u64> = slots.iter().map(|slot| slot.tokens.map_or(0, Tokens::count)).collect();
        for (slot, tokens) in slots.iter_mut().zip(split(context, &weights)) {
            slot.tokens = Some(Tokens::Estimated(tokens.count()));
        }
        self.tip = self.paths.rewrite(self.tip, &slots);
    }

    pub(super) fn set_shape(&mut self, shape: Shape) {
        if self.builder.shape.as_ref().is_none_or(|known| *known != shape && (shape.as_sent || !known.as_sent)) {
            (self.builder.shape, self.builder.shape_changed) = (Some(shape), true);
        }
    }

    /// Brings the path's system prompt and tools in line with the newest shape.
    fn apply_shape(&mut self) {
        let is_empty = self.paths.totals(self.tip).total() == 0;
        let due = std::mem::take(&mut self.builder.shape_changed) || is_empty;
        let Some(shape) = self.builder.shape.clone().filter(|_| due) else { return };
        let mut missing: HashSet<ItemId> = shape.blocks.iter().map(ItemId::of).collect();
        let mut slots = self.paths.slots(self.tip);
        slots.retain(|slot| {
            let item = &self.items[slot.item];
            item.row.is_some() || item.block.kind == Kind::Unattributed || missing.remove(&item.id)
        });
        for block in shape.blocks.into_iter().filter(|block| missing.contains(&ItemId::of(block))) {
            slots.push(self.fixed_slot(block));
        }
        self.tip = self.paths.rewrite(self.tip, &slots);
    }

    fn fixed_slot(&mut self, block: Block) -> Slot {
        let (content, time) = (ItemId::of(&block), self.builder.time);
        let id = if block.text().is_empty() { content.at(time) } else { content };
        let turn = self.turn_count();
        self.slot_for(Item {
            id,
            block: Arc::new(block),
            row: None,
            time,
            turn,
            replayed: false,
            evicted: false,
            produced_by: None,
            first_size: None,
            known_size: None,
        })
    }
}

fn total(sizes: &[Tokens]) -> u64 {
    sizes.iter().map(|tokens| tokens.count()).sum()
}

/// Shares an exact total by weight, to the token. A total that has one taker is a measurement.
fn split(total: u64, weights: &[u64]) -> Vec<Tokens> {
    if weights.len() == 1 {
        return vec![Tokens::Measured(total)];
    }
    let all = u128::from(weights.iter().sum::<u64>().max(1));
    let (mut weight_so_far, mut given) = (0, 0);
    let share = |weight: &u64| {
        weight_so_far += u128::from(*weight);
        let due = (u128::from(total) * weight_so_far / all) as u64;
        Tokens::Estimated(due - std::mem::replace(&mut given, due))
    };
    weights.iter().map(share).collect()
}
