//! Folds entries into a conversation, following the active branch through parallel calls, rewinds and
//! compactions. Any way of cutting the entries into batches gives the same result.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::boundary::{Earlier, Preserved};
use super::path::{Slot, Tip};
use super::{Conversation, Feed, Item, Mark, MarkKind, ModelName, Request, Turn, stub};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::{Body, Entry, Message, Response, Role, Row};

/// The bookkeeping that lets a later batch go on where the last one stopped.
#[derive(Debug, Clone, Default)]
pub(super) struct Builder {
    /// By record uuid.
    pub rows: HashMap<String, Placed>,
    /// The earlier transcript that is being read, until the session's own begins.
    file: Option<Arc<Path>>,
    /// How many transcripts came before the one that is being read.
    files_before: usize,
    /// How many boundaries there have been.
    pub boundaries: usize,
    requests: HashMap<u64, usize>,
    pub calls: HashMap<String, Call>,
    /// What the context held before the last boundary, by content.
    pub earlier: HashMap<ItemId, Earlier>,
    /// The prompts of all turns so far, both by content and by id.
    pub prompts: HashMap<ItemId, Vec<usize>>,
    /// The context that the last boundary left, before any row.
    pub after_boundary: Tip,
    /// Rows up to this time are written again by the last boundary, not said anew.
    pub replay_until: Option<Millis>,
    /// The original of the newest prompt among those rows.
    pub replayed_prompt: Option<usize>,
    pub preserved: Option<Preserved>,
    /// The first item of a turn that has no answer yet, and its newest prompt.
    pub waiting: Option<(usize, usize)>,
    /// What the next request would have held, had the last boundary not come.
    pub unrewritten: Option<u64>,
    pub time: Millis,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Placed {
    pub tip: Tip,
    pub first_item: usize,
    /// The [`Builder`]'s counts when the row was placed.
    pub boundaries: usize,
    files_before: usize,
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

    /// Says which transcript the coming entries are from. None is the session's own.
    pub fn begin_file(&mut self, file: Option<&Path>) {
        self.builder.file = file.map(Arc::from);
        self.builder.files_before += 1;
    }

    /// Whether the transcript has this row, even as one that sends nothing.
    pub fn has_row(&self, row: &str) -> bool {
        self.builder.rows.contains_key(row)
    }

    /// Takes the entry at once. A [`Feed`] also mends the order of a file's entries.
    pub fn push(&mut self, entry: Entry) {
        if let Some(known) = entry.uuid.as_ref().and_then(|uuid| self.builder.rows.get(uuid)).copied() {
            if known.files_before != self.builder.files_before {
                return self.move_row(known, &entry);
            }
            if known.boundaries == self.builder.boundaries {
                return;
            }
        }
        self.builder.time = entry.time.unwrap_or(self.builder.time);
        let first_item = self.items.len();
        let mut tip = self.base_for(&entry);
        match entry.body {
            Body::Message(message) => {
                let row = Row {
                    uuid: entry.uuid.clone(),
                    role: message.role,
                    file: self.builder.file.clone(),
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
                self.cross_boundary(&boundary);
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
        if let Some(preserved) = self.builder.preserved.take_if(|preserved| preserved.anchor == uuid) {
            self.add_preserved(preserved);
            tip = self.tip;
        }
        let Builder { boundaries, files_before, .. } = self.builder;
        self.builder.rows.insert(uuid, Placed { tip, first_item, boundaries, files_before });
    }

    /// A fork begins with rows of the transcript that it was made from. They now stand in its own file.
    fn move_row(&mut self, known: Placed, entry: &Entry) {
        let is_same = |item: &&mut Item| item.row.as_ref().is_some_and(|row| row.uuid == entry.uuid);
        let mut moved: Option<Arc<Row>> = None;
        let in_rows = self.items[known.first_item..].iter_mut().filter(|item| item.row.is_some());
        for item in in_rows.take_while(is_same) {
            let place =
                |row: &Arc<Row>| Row { file: self.builder.file.clone(), offset: entry.offset, ..(**row).clone() };
            moved = moved.or_else(|| item.row.as_ref().map(place).map(Arc::new));
            item.row.clone_from(&moved);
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
                prompt: prompt.map(|prompt| prompt.id),
                first_item: waiting.filter(|_| index > 0).map_or(0, |(first, _)| first),
            });
        }
        let is_measured = self.size_request(&response);
        if let Some(turn) = self.turns.last_mut() {
            turn.requests.end = index + 1;
        }
        self.builder.requests.insert(response.charge.key, index);
        self.builder.replay_until = None;
        self.builder.earlier = HashMap::new();
        self.requests.push(Request {
            response,
            is_measured,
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
            self.builder.waiting = Some(match self.builder.waiting {
                // A turn is known by the user's words, not by an image that came with them.
                Some((first, words)) if block.content.images > 0 && self.items[words].row.as_ref() == Some(&row) => {
                    (first, words)
                }
                Some((first, _)) => (first, index),
                None => (index, index),
            });
            for key in [content, id] {
                self.builder.prompts.entry(key).or_default().push(index);
            }
        }
        let turn = self.turn_count() + u32::from(self.builder.waiting.is_some() || self.turns.is_empty());
        let is_summary = kind == Kind::Summary && row.role == Role::User;
        // A row that was written again names no request, and is taken for the newest model's.
        let request = produced_by.map(|request| &self.requests[request]).or(self.requests.last());
        let is_progress_note = kind == Kind::Thinking
            && !block.text().trim().is_empty()
            && request.is_none_or(|request| writes_progress_notes(&request.response.model));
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
