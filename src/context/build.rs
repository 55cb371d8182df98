//! Folds entries into a conversation, following the active branch through parallel calls, rewinds and
//! compactions. Any way of cutting the entries into batches gives the same result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::path::{Slot, Tip};
use super::{Category, Conversation, Item, ItemId, Mark, MarkKind, Request, Row, Tokens, Turn, stub};
use crate::transcript::{Block, Body, Boundary, Entry, Kind, Message, Millis, Response, Role, Shape, ToolRef};

/// The bookkeeping that lets a later batch go on where the last one stopped.
#[derive(Debug, Clone, Default)]
pub(super) struct Builder {
    /// By record uuid, for the present window.
    rows: HashMap<String, Placed>,
    requests: HashMap<u64, usize>,
    calls: HashMap<String, ToolRef>,
    /// What the context held before the last boundary, by content.
    earlier: HashMap<ItemId, Earlier>,
    /// The prompts of all turns so far, by content.
    prompts: HashMap<ItemId, Vec<usize>>,
    window_base: Tip,
    /// Rows up to this time are written again by the last boundary, not said anew.
    pub replay_until: Option<Millis>,
    replay_turn: u32,
    /// Rows that a compaction kept, and the row that they are to follow.
    preserved: Option<(String, Vec<Slot>)>,
    /// The first item of a turn that has no answer yet, and its newest prompt.
    waiting: Option<(usize, usize)>,
    /// What the next request would have held, had the last boundary not come.
    pub unrewritten: Option<u64>,
    pub shape: Option<Shape>,
    pub shape_changed: bool,
    pub time: Millis,
}

#[derive(Debug, Clone, Copy)]
struct Placed {
    tip: Tip,
    first_item: usize,
}

#[derive(Debug, Clone, Copy)]
struct Earlier {
    item: usize,
    tokens: Tokens,
}

impl Conversation {
    pub fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    pub fn push(&mut self, entry: Entry) {
        if entry.uuid.as_ref().is_some_and(|uuid| self.builder.rows.contains_key(uuid)) {
            return;
        }
        self.builder.time = entry.time.unwrap_or(self.builder.time);
        let first_item = self.items.len();
        let mut tip = self.base_for(&entry);
        match entry.body {
            Body::Message(message) => {
                let row = Row {
                    uuid: entry.uuid.clone(),
                    role: message.role,
                    offset: entry.offset,
                    response_id: message.response_id.clone(),
                    restated: message.restated,
                    blocks: message.blocks.len(),
                };
                tip = self.add_message(tip, row, message);
            }
            Body::Boundary(boundary) => {
                self.open_window(&boundary);
                tip = self.tip;
            }
            Body::Microcompaction(calls) => {
                self.clear_results(&calls);
                self.mark(MarkKind::Microcompaction);
                tip = self.tip;
            }
            Body::Shape(shape) => self.set_shape(shape),
            Body::Link => {}
        }
        let Some(uuid) = entry.uuid else { return };
        if let Some((_, kept)) = self.builder.preserved.take_if(|(anchor, _)| *anchor == uuid) {
            self.tip = self.paths.extend(self.tip, kept);
            tip = self.tip;
        }
        self.builder.rows.insert(uuid, Placed { tip, first_item });
    }

    /// Forks within a turn are parallel calls or bookkeeping, and all of it is sent. Only a parent in
    /// another turn is another branch.
    fn base_for(&self, entry: &Entry) -> Tip {
        let opens_turn =
            matches!(&entry.body, Body::Message(message) if message.blocks.iter().any(|block| block.kind.opens_turn()));
        let parent = match &entry.parent {
            Some(parent) => self.builder.rows.get(parent).map(|placed| placed.tip),
            None if opens_turn && entry.uuid.is_some() && !self.builder.rows.is_empty() => {
                Some(self.builder.window_base)
            }
            None => None,
        };
        parent.filter(|tip| self.paths.newest_prompt(*tip) != self.paths.newest_prompt(self.tip)).unwrap_or(self.tip)
    }

    fn add_message(&mut self, base: Tip, row: Row, message: Message) -> Tip {
        let continues_branch = message.response.is_some() || message.blocks.iter().any(|block| block.kind.opens_turn());
        // A late result belongs with its call, whatever was typed in between.
        let is_result = message.blocks.iter().any(|block| block.kind == Kind::ToolResult);
        if base != self.tip && continues_branch {
            self.switch_branch(base);
        }
        let on_branch = base == self.tip || is_result;
        let produced_by = message.response.map(|response| self.add_response(response));
        let mut tip = if on_branch { self.tip } else { base };
        let row = Arc::new(row);
        for block in message.blocks {
            let slot = self.add_item(block, row.clone(), produced_by);
            tip = self.paths.push(tip, slot);
        }
        if on_branch {
            self.tip = tip;
        }
        tip
    }

    fn switch_branch(&mut self, base: Tip) {
        for (tip, rewound) in [(self.tip, true), (base, false)] {
            let prompts = self.paths.slots(tip).into_iter().map(|slot| &self.items[slot.item]);
            let answered = prompts.filter(|item| item.block.kind.is_assistants());
            for number in answered.map(|item| item.turn).collect::<HashSet<_>>() {
                let index = number.checked_sub(self.turns_before + 1);
                if let Some(turn) = index.and_then(|index| self.turns.get_mut(index as usize)) {
                    turn.rewound = rewound;
                }
            }
        }
        self.tip = base;
        self.builder.waiting = None;
        self.mark(MarkKind::Rewind);
    }

    fn add_response(&mut self, response: Response) -> usize {
        if let Some(&index) = self.builder.requests.get(&response.charge.key) {
            let known = &mut self.requests[index].response;
            if response.charge.usage.context() == known.charge.usage.context() {
                known.charge.merge(&response.charge);
            }
            known.cut_off |= response.cut_off;
            return index;
        }
        let index = self.requests.len();
        let waiting = self.builder.waiting.take();
        if waiting.is_some() || self.turns.is_empty() {
            let prompt = waiting.map(|(_, prompt)| &self.items[prompt]);
            self.turns.push(Turn {
                number: self.turn_count() + 1,
                label: prompt.map_or_else(|| "(continued)".to_owned(), |prompt| prompt.block.label.clone()),
                time: prompt.map_or(self.builder.time, |prompt| prompt.time),
                requests: index..index,
                rewound: false,
                first_item: waiting.filter(|_| index > 0).map_or(0, |(first, _)| first),
            });
        }
        self.size_request(&response);
        if let Some(turn) = self.turns.last_mut() {
            turn.requests.end = index + 1;
        }
        self.builder.requests.insert(response.charge.key, index);
        self.builder.replay_until = None;
        self.builder.earlier.clear();
        self.requests.push(Request {
            response,
            turn: self.turn_count(),
            composition: self.paths.totals(self.tip),
            tip: self.tip,
        });
        index
    }

    fn add_item(&mut self, mut block: Block, row: Arc<Row>, produced_by: Option<usize>) -> Slot {
        self.pair_with_call(&mut block);
        if block.kind == Kind::Summary
            && let Some(mark) = self
                .marks
                .last_mut()
                .filter(|mark| mark.kind == MarkKind::Rewrite && mark.request == self.requests.len())
            && row.role == Role::User
            && !self.builder.earlier.contains_key(&ItemId::of(&block))
        {
            mark.kind = MarkKind::Compaction;
        }
        let (index, time) = (self.items.len(), self.builder.time);
        let content = ItemId::of(&block);
        let stands_for = stub::stands_for(&block);
        let replayed = produced_by.is_none() && self.builder.replay_until.is_some_and(|until| time <= until);
        let opens_turn = block.kind.opens_turn();
        if opens_turn && !replayed {
            self.builder.waiting = Some((self.builder.waiting.map_or(index, |(first, _)| first), index));
            self.builder.prompts.entry(content).or_default().push(index);
        }
        let mut item = Item {
            id: stands_for.unwrap_or(if block.kind.is_tool_io() { content } else { content.at(time) }),
            block: Arc::new(block),
            row: Some(row),
            time,
            turn: self.turn_count() + u32::from(self.builder.waiting.is_some() || self.turns.is_empty()),
            replayed,
            evicted: stands_for.is_some(),
            produced_by,
            first_size: None,
            known_size: None,
        };
        if replayed {
            self.recognise(&mut item, content);
        }
        self.slot_for(item)
    }

    /// Gives a row that a rewrite wrote again the turn, time and size that it had.
    fn recognise(&mut self, item: &mut Item, content: ItemId) {
        let builder = &mut self.builder;
        if item.block.kind.opens_turn() {
            let same_text = || builder.prompts.get(&content).into_iter().flatten().map(|index| &self.items[*index]);
            let original = same_text()
                .find(|prompt| prompt.id == item.id)
                .or_else(|| same_text().find(|prompt| prompt.turn > builder.replay_turn));
            if let Some(original) = original {
                (item.id, item.time, builder.replay_turn) = (original.id, original.time, original.turn);
            }
        }
        item.turn = builder.replay_turn;
        if let Some(earlier) = builder.earlier.get(&content) {
            item.known_size = Some(earlier.tokens);
            item.time = item.time.min(self.items[earlier.item].time);
        }
    }

    fn pair_with_call(&mut self, block: &mut Block) {
        let Some(tool) = &mut block.tool else { return };
        if block.kind == Kind::ToolInput {
            // A stub may have lost the field that named its subject.
            let call = self.builder.calls.entry(tool.use_id.clone()).or_insert_with(|| tool.clone());
            if !tool.subject.is_empty() || call.name != tool.name {
                *call = tool.clone();
            }
        }
        if let Some(call) = self.builder.calls.get(&tool.use_id) {
            (tool.name, tool.subject) = (call.name.clone(), call.subject.clone());
            block.label = format!("{} {}", call.name, call.subject).trim_end().to_owned();
        }
    }

    pub(super) fn slot_for(&mut self, item: Item) -> Slot {
        let kind = item.block.kind;
        self.items.push(item);
        Slot {
            item: self.items.len() - 1,
            category: Category::of(kind),
            tokens: None,
            cleared: false,
            opens_turn: kind.opens_turn(),
        }
    }

    fn open_window(&mut self, boundary: &Boundary) {
        let slots = self.paths.slots(self.tip);
        let sizes: Vec<Tokens> = self.next_context().iter().map(|part| part.tokens).collect();
        self.builder.unrewritten = Some(sizes.iter().map(|tokens| tokens.count()).sum());
        for (slot, tokens) in slots.iter().zip(sizes).filter(|(slot, _)| !slot.cleared) {
            self.builder.earlier.insert(ItemId::of(&self.items[slot.item].block), Earlier { item: slot.item, tokens });
        }
        self.builder.preserved = boundary.preserved.as_ref().and_then(|[head, tail, anchor]| {
            let (head, tail) = (self.builder.rows.get(head)?, self.builder.rows.get(tail)?);
            let kept = self
                .paths
                .slots(tail.tip)
                .into_iter()
                .filter(|slot| slot.item >= head.first_item && self.items[slot.item].row.is_some());
            Some((anchor.clone(), kept.map(|slot| Slot { tokens: None, ..slot }).collect()))
        });
        let fixed = slots.into_iter().filter(|slot| {
            self.items[slot.item].row.is_none() && self.items[slot.item].block.kind != Kind::Unattributed
        });
        self.tip = self.paths.extend(None, fixed.collect::<Vec<_>>());
        self.builder.window_base = self.tip;
        self.builder.rows.clear();
        (self.builder.replay_until, self.builder.replay_turn) = (Some(self.builder.time), 0);
        self.mark(MarkKind::Rewrite);
    }

    pub(super) fn mark(&mut self, kind: MarkKind) {
        self.marks.push(Mark { kind, time: self.builder.time, request: self.requests.len(), freed: None });
    }
}
