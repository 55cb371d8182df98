//! Folds entries into a conversation, following the active branch through parallel calls, rewinds and
//! compactions. Any way of cutting the entries into batches gives the same result.

use std::collections::HashMap;
use std::sync::Arc;

use super::path::{Slot, Tip};
use super::replay::Earlier;
use super::{Conversation, Feed, Item, Mark, MarkKind, ModelName, Request, Turn, stub};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::{Body, Entry, Message, Response, Role, Row};

/// The bookkeeping that lets a later batch go on where the last one stopped.
#[derive(Debug, Clone, Default)]
pub(super) struct Builder {
    /// By record uuid, for the present window.
    pub rows: HashMap<String, Placed>,
    requests: HashMap<u64, usize>,
    pub calls: HashMap<String, Call>,
    /// What the context held before the last boundary, by content.
    pub earlier: HashMap<ItemId, Earlier>,
    /// The prompts of all turns so far, both by content and by id.
    pub prompts: HashMap<ItemId, Vec<usize>>,
    pub window_base: Tip,
    /// Rows up to this time are written again by the last boundary, not said anew.
    pub replay_until: Option<Millis>,
    pub replay_turn: u32,
    /// Rows that a compaction kept, and the row that they are to follow.
    pub preserved: Option<(String, Vec<Slot>)>,
    /// The first item of a turn that has no answer yet, and its newest prompt.
    waiting: Option<(usize, usize)>,
    /// What the next request would have held, had the last boundary not come.
    pub unrewritten: Option<u64>,
    pub time: Millis,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Placed {
    pub tip: Tip,
    pub first_item: usize,
}

/// The items of one tool call's input.
#[derive(Debug, Clone, Copy)]
pub(super) struct Call {
    pub first_item: usize,
    /// The newest that names its subject, which a stub may have lost.
    described_by: usize,
}

impl Conversation {
    pub fn extend(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let mut feed = Feed::new(self);
        entries.into_iter().for_each(|entry| feed.push(entry));
        feed.finish();
    }

    /// Takes the entry at once. A [`Feed`] also mends the order of a file's entries.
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
                if let Some(row) = &boundary.last_row {
                    self.rewind_to(row);
                }
                self.open_window(&boundary);
                tip = self.tip;
            }
            Body::Microcompaction(calls) => {
                self.clear_results(&calls);
                self.mark(MarkKind::Microcompaction);
                tip = self.tip;
            }
            Body::Shape(shape) => {
                let on_branch = tip == self.tip;
                self.set_shape(shape);
                tip = if on_branch { self.tip } else { tip };
            }
            Body::Schemas(schemas) => self.learn_schemas(schemas),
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
        parent.filter(|tip| self.is_in_another_turn(*tip)).unwrap_or(self.tip)
    }

    fn is_in_another_turn(&self, tip: Tip) -> bool {
        self.paths.newest_prompt(tip) != self.paths.newest_prompt(self.tip)
    }

    /// Leaves the turns after `row` behind. A transcript shows a rewind only with the next thing written.
    pub fn rewind_to(&mut self, row: &str) {
        let (tip, marks) = (self.builder.rows.get(row).map(|placed| placed.tip), self.marks.len());
        if let Some(tip) = tip.filter(|tip| self.is_in_another_turn(*tip)) {
            self.switch_branch(tip);
        }
        // Older clients leave the `/compact` command itself behind, which is no rewind.
        if self.turns.last().is_none_or(|turn| !turn.rewound) {
            self.marks.truncate(marks);
        }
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
            if self.items[slot.item].block.content.tool_references > 0 {
                let schemas = self.schemas_loaded_by(slot.item);
                tip = self.paths.extend(tip, schemas);
            }
        }
        if on_branch {
            self.tip = tip;
        }
        tip
    }

    fn switch_branch(&mut self, base: Tip) {
        for (from, to, rewound) in [(base, self.tip, true), (self.tip, base, false)] {
            let items = self.paths.difference(from, to).1.into_iter().map(|slot| &self.items[slot.item]);
            for item in items.filter(|item| item.block.kind.is_assistants()) {
                let index = item.turn.checked_sub(self.turns_before + 1);
                if let Some(turn) = index.and_then(|index| self.turns.get_mut(index as usize)) {
                    turn.rewound = rewound;
                }
            }
        }
        self.check_shape_of(base);
        self.tip = base;
        self.builder.waiting = None;
        if self.marks.last().is_none_or(|mark| (mark.kind, mark.request) != (MarkKind::Rewind, self.requests.len())) {
            self.mark(MarkKind::Rewind);
        }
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
        self.builder.earlier = HashMap::new();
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
        let (index, time, kind) = (self.items.len(), self.builder.time, block.kind);
        let content = ItemId::of(&block);
        let stands_for = stub::stands_for(&block);
        let id = stands_for.unwrap_or_else(|| if kind.is_tool_io() { content } else { content.at(time) });
        let replayed = produced_by.is_none() && self.builder.replay_until.is_some_and(|until| time <= until);
        if kind.opens_turn() && !replayed {
            self.builder.waiting = Some((self.builder.waiting.map_or(index, |(first, _)| first), index));
            for key in [content, id] {
                self.builder.prompts.entry(key).or_default().push(index);
            }
        }
        let turn = self.turn_count() + u32::from(self.builder.waiting.is_some() || self.turns.is_empty());
        let is_summary = kind == Kind::Summary && row.role == Role::User;
        let is_progress_note = kind == Kind::Thinking
            && !block.text().trim().is_empty()
            && produced_by.is_some_and(|request| writes_progress_notes(&self.requests[request].response.model));
        let mut item = Item {
            is_progress_note,
            row: Some(row),
            replayed,
            evicted: stands_for.is_some(),
            content,
            produced_by,
            ..Item::new(id, Arc::new(block), time, turn)
        };
        if is_summary {
            self.note_summary(&item);
        }
        if replayed {
            self.recognise(&mut item);
        }
        self.slot_for(item)
    }

    /// Gives a result, or the stub of an input, the name and subject of its call.
    fn pair_with_call(&mut self, block: &mut Block) {
        let (index, spilled) = (self.items.len(), block.is_spilled());
        let Some(tool) = &mut block.tool else { return };
        let call = self.builder.calls.get_mut(&tool.use_id);
        let known = call.as_ref().and_then(|call| self.items[call.described_by].block.tool.as_ref());
        let is_input = block.kind == Kind::ToolInput;
        match (known.filter(|known| !is_input || (tool.subject.is_empty() && known.name == tool.name)), call) {
            (Some(known), _) => {
                (tool.name, tool.subject) = (known.name.clone(), known.subject.clone());
                block.label = tool.label() + if spilled { " (preview)" } else { "" };
            }
            (None, Some(call)) => call.described_by = index,
            (None, None) if is_input => {
                self.builder.calls.insert(tool.use_id.clone(), Call { first_item: index, described_by: index });
            }
            (None, None) => {}
        }
    }

    pub(super) fn slot_for(&mut self, item: Item) -> Slot {
        let slot = Slot::new(self.items.len(), item.block.kind);
        self.items.push(item);
        slot
    }

    pub(super) fn mark(&mut self, kind: MarkKind) {
        self.marks.push(Mark { kind, time: self.builder.time, request: self.requests.len(), freed: None });
    }
}

/// Whether the text of this model's thinking is a note to the user. In other models it sums up their reasoning.
fn writes_progress_notes(model: &str) -> bool {
    ModelName::parse(model).is_some_and(|name| match name.family.as_str() {
        "opus" | "sonnet" => name.version >= (5, 5),
        "haiku" => false,
        _ => true,
    })
}
