//! What every request holds beside its messages: the system prompt, the tools and, on clients that do not
//! record them, the CLAUDE.md files.

use std::collections::HashMap;
use std::sync::Arc;

use super::estimate::Tokenizer;
use super::path::{Slot, Tip};
use super::{Category, Conversation, Item, Tokens};
use crate::model::{Block, ItemId, Kind};
use crate::transcript::Shape;

#[derive(Debug, Clone, Default)]
pub(super) struct Overhead {
    /// The newest shape's blocks. None on a client that records none.
    shape: Option<Vec<(ItemId, Arc<Block>)>>,
    as_sent: bool,
    /// The present path may not hold the newest shape.
    stale: bool,
    /// The item of every shape block so far.
    items: HashMap<ItemId, usize>,
    /// The schemas of deferred tools by name. They cost nothing until a result refers to them.
    deferred: HashMap<String, Arc<Block>>,
    likely_instructions: Vec<Block>,
}

impl Conversation {
    /// The CLAUDE.md files that a client which does not record them is likely to have sent. They are
    /// taken out of the first request's remainder, as estimates, if they fit in it.
    pub fn expect_instructions(&mut self, files: Vec<Block>) {
        self.overhead.likely_instructions = files;
    }

    pub(super) fn set_shape(&mut self, shape: Shape) {
        self.learn_schemas(shape.deferred);
        if self.overhead.as_sent && !shape.as_sent {
            return;
        }
        let known = self.overhead.shape.as_deref();
        if known.is_some_and(|known| known.iter().map(|(_, block)| &**block).eq(&shape.blocks)) {
            self.overhead.as_sent = shape.as_sent;
            return;
        }
        // A snapshot names the tools only after the first request has sent them.
        let is_late = known.is_none() && !shape.as_sent && self.requests.len() == 1;
        let blocks = shape.blocks.into_iter().map(|block| (ItemId::of(&block), Arc::new(block)));
        (self.overhead.shape, self.overhead.as_sent, self.overhead.stale) =
            (Some(blocks.collect()), shape.as_sent, true);
        if is_late && self.paths.fresh(self.tip).0 == self.requests[0].tip {
            self.size_first_request_again();
        }
    }

    fn size_first_request_again(&mut self) {
        let (first, later) = self.paths.fresh(self.tip);
        let mut slots = self.paths.slots(first);
        slots.iter().for_each(|slot| self.items[slot.item].first_size = None);
        slots.retain(|slot| !self.items[slot.item].standing);
        self.tip = self.paths.extend(None, slots.into_iter().map(|slot| Slot { tokens: None, ..slot }));
        let Some(mut request) = self.requests.pop() else { return };
        self.apply_shape();
        if request.is_measured {
            self.size_step(&request.response.charge.usage, Tokenizer::of(&request.response.model));
        } else {
            self.size_by_forecast();
        }
        (request.tip, request.composition) = (self.tip, self.paths.totals(self.tip));
        self.requests.push(request);
        self.tip = self.paths.extend(self.tip, later);
    }

    /// A branch that began under another shape needs the newest one.
    pub(super) fn check_shape_of(&mut self, branch: Tip) {
        let fixed = |tip| {
            [Category::SystemPrompt, Category::BuiltinTools, Category::Mcp]
                .map(|category| self.paths.totals(tip)[category])
        };
        self.overhead.stale |= fixed(branch) != fixed(self.tip);
    }

    /// Brings the path's system prompt and tools in line with the newest shape.
    pub(super) fn apply_shape(&mut self) {
        let is_empty = self.paths.totals(self.tip).total() == 0;
        let due = std::mem::take(&mut self.overhead.stale) || is_empty;
        let Some(shape) = due.then(|| self.overhead.shape.clone()).flatten() else { return };
        let mut missing: Vec<usize> = shape.into_iter().map(|(id, block)| self.shape_item(id, block)).collect();
        missing.sort_unstable();
        missing.dedup();
        let change = |slots: &mut Vec<Slot>| {
            slots.retain(|slot| {
                !self.items[slot.item].standing
                    || missing.binary_search(&slot.item).map(|at| missing.remove(at)).is_ok()
            });
            // Sized slots come first on a path, so only a new context can have them at its head.
            let at = slots.iter().position(|slot| slot.tokens.is_none()).unwrap_or(slots.len());
            slots.splice(at..at, missing.iter().map(|item| Slot::new(*item, self.items[*item].block.kind)));
        };
        self.tip = self.paths.edit(self.tip, |_, _| true, change);
    }

    fn shape_item(&mut self, id: ItemId, block: Arc<Block>) -> usize {
        if let Some(item) = self.overhead.items.get(&id) {
            return *item;
        }
        let item = Item { standing: true, ..Item::new(id, block, self.builder.time, self.turn_count().max(1)) };
        let slot = self.slot_for(item);
        self.overhead.items.insert(id, slot.item);
        slot.item
    }

    pub(super) fn lacks_overhead(&self) -> bool {
        self.overhead.shape.is_none() && self.paths.totals(self.tip).total() == 0
    }

    /// Sizes a first request of which only the messages are recorded. The rest is its overhead.
    pub(super) fn size_with_overhead(&mut self, context: u64) {
        let (_, mut slots) = self.paths.fresh(self.tip);
        let mut sizes = self.forecast(&slots).sizes;
        let mut rest = context.saturating_sub(sizes.iter().map(|tokens| tokens.count()).sum());
        let files = self.overhead.likely_instructions.clone().into_iter();
        let mut fixed: Vec<(u64, Block)> = files.map(|file| (self.estimator.block(&file), file)).collect();
        match rest.checked_sub(fixed.iter().map(|(tokens, _)| tokens).sum()).filter(|left| *left >= rest / 5) {
            Some(left) => rest = left,
            None => fixed.clear(),
        }
        let label = if fixed.is_empty() { "system prompt, tools and CLAUDE.md" } else { "system prompt and tools" };
        fixed.insert(0, (rest, Block::new(Kind::Overhead, label, "")));
        for (tokens, block) in fixed.into_iter().rev() {
            let slot = self.rowless_slot(block);
            self.items[slot.item].standing = true;
            slots.insert(0, slot);
            sizes.insert(0, Tokens::Estimated(tokens));
        }
        self.tip = self.paths.extend(None, slots.iter().copied());
        self.settle(&slots, &sizes);
        self.trim(self.paths.totals(self.tip).total() - context);
    }

    pub(super) fn learn_schemas(&mut self, schemas: Vec<Block>) {
        if schemas.is_empty() {
            return;
        }
        self.overhead.deferred.extend(schemas.into_iter().map(|schema| (schema.label.clone(), Arc::new(schema))));
        // The client records a schema after the result that loads it.
        for slot in self.paths.fresh(self.tip).1 {
            let block = &mut self.items[slot.item].block;
            if matches!(block.kind, Kind::BuiltinTool | Kind::McpTool)
                && block.text().is_empty()
                && let Some(schema) = self.overhead.deferred.get(&block.label)
            {
                *block = schema.clone();
            }
        }
    }

    /// The schemas that the API puts in the place of a result's references to deferred tools.
    pub(super) fn schemas_loaded_by(&mut self, result: usize) -> Vec<Slot> {
        let result = self.items[result].clone();
        let load = |(index, name): (usize, String)| {
            let known = self.overhead.deferred.get(&name).cloned();
            let schema = known.unwrap_or_else(|| Arc::new(Block::tool_schema(&name, "")));
            let item = Item::new(result.id.at(index as i64), schema, result.time, result.turn);
            let known_size = self.builder.earlier.get(&item.content).map(|earlier| earlier.tokens);
            self.slot_for(Item { replayed: result.replayed, known_size, ..item })
        };
        result.block.tools_loaded().into_iter().enumerate().map(load).collect()
    }

    pub(super) fn rowless_slot(&mut self, block: Block) -> Slot {
        let (content, time) = (ItemId::of(&block), self.builder.time);
        let id = if block.text().is_empty() { content.at(time).at(self.requests.len() as i64) } else { content };
        self.slot_for(Item::new(id, Arc::new(block), time, self.turn_count()))
    }
}
