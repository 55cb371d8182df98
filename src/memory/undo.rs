//! Taking back a compaction: the conversation that it replaced, then all that came since.
//!
//! A compaction leaves its notes and a part of what it replaced. What follows those in the present context came
//! since, whatever its time says: rewrites, rewinds and forks all change times.

use std::collections::{HashMap, VecDeque};

use super::plan::{Edit, messages};
use super::{Plan, Saved, Verb};
use crate::context::{Conversation, Item, Part};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::Piece;

/// The rows in which the client itself wrote what has left. They hold what a new row cannot: the diff that the
/// screen shows, the checkpoint that `/rewind` restores, and the role in which an attachment is sent.
pub(super) struct Originals<'a>(HashMap<ItemId, &'a Item>);

impl<'a> Originals<'a> {
    pub fn of(conversation: &'a Conversation) -> Self {
        let in_rows = conversation.items.iter().filter(|item| item.row.is_some());
        Self(in_rows.map(|item| (Saved::lasting(item, 0, conversation).id, item)).collect())
    }

    /// A new piece where no transcript has the row any more.
    pub fn piece(&self, saved: &Saved) -> Piece {
        match self.0.get(&saved.id) {
            Some(item) if item.block.kind == saved.block.kind => item.piece(),
            Some(item) => Piece { block: saved.block.clone(), row: item.row.clone(), changed: true },
            None => Piece::new(saved.block.clone()),
        }
    }
}

/// Takes back the compaction made at `time`, which replaced `snapshot`. The plan is empty if the context no
/// longer begins with that compaction's note: the client has compacted since, or was rewound to before it.
pub fn uncompact(conversation: &Conversation, snapshot: &[Saved], time: Millis) -> Plan {
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let is_its_note = |part: &Part| {
        let block = &part.item.block;
        block.kind == Kind::Memory && (part.item.time >= time || snapshot.iter().any(|saved| saved.block == *block))
    };
    let opening =
        messages.iter().find(|part| is_conversation(&part.item.block) || part.item.block.kind == Kind::Memory);
    if !opening.is_some_and(is_its_note) {
        return Plan::nothing(Verb::Undo, conversation);
    }

    let Matches { kept, since } = Matches::find(snapshot, &messages);
    let end = first_rewound(conversation, snapshot, &kept);
    let originals = Originals::of(conversation);
    let mut edit = Edit::new(Verb::Undo, conversation, &parts);
    let mut is_placed = vec![false; messages.len()];
    for (place, saved) in snapshot.iter().enumerate() {
        let is_blank = saved.block.tool.is_none() && saved.block.text().trim().is_empty();
        if let Some(&index) = kept.get(&place) {
            is_placed[index] = true;
            edit.keep(&messages[index]);
        } else if place < end && saved.block.kind != Kind::Thinking && !is_blank {
            let piece = originals.piece(saved);
            // The client has said its listings again by itself, or is about to.
            if piece.row.as_ref().is_none_or(|row| !row.restated) {
                edit.plan.tokens_after += saved.tokens;
                edit.plan.returning.push(saved.clone());
                edit.plan.pieces.push(piece);
            }
        }
    }
    join_responses(&mut edit.plan.pieces);
    for (index, part) in messages.iter().enumerate().filter(|(index, _)| !is_placed[*index]) {
        match part.item.block.kind {
            Kind::Memory if index < since => edit.discard(part),
            Kind::Thinking => edit.drop_thinking(part, conversation),
            _ => edit.keep(part),
        }
    }
    litter.iter().for_each(|part| edit.discard(part));
    if edit.plan.returning.is_empty() { Plan::nothing(Verb::Undo, conversation) } else { edit.plan }
}

/// The client knows one response by the id in its rows. Where some of its calls need new rows, all get them.
pub(super) fn join_responses(pieces: &mut [Piece]) {
    for response in
        pieces.chunk_by_mut(|first, second| first.block.kind.is_assistants() == second.block.kind.is_assistants())
    {
        let calls = response.iter().filter(|piece| piece.block.kind == Kind::ToolInput);
        let ids: Vec<_> = calls.map(|call| call.row.as_ref().map(|row| &row.response_id)).collect();
        if ids.iter().any(|id| id.is_none() || *id != ids[0]) {
            response.iter_mut().for_each(|piece| *piece = Piece::new(piece.block.clone()));
        }
    }
}

/// What the present context still has of a snapshot.
struct Matches {
    /// From a place in the snapshot to the place in the context.
    kept: HashMap<usize, usize>,
    /// The first message that was said since.
    since: usize,
}

impl Matches {
    fn find(snapshot: &[Saved], messages: &[Part]) -> Self {
        let mut places: HashMap<ItemId, VecDeque<usize>> = HashMap::new();
        for (place, saved) in snapshot.iter().enumerate() {
            places.entry(likeness(&saved.block)).or_default().push_back(place);
        }
        let (mut kept, mut turn_start) = (HashMap::new(), 0);
        for (index, Part { item, .. }) in messages.iter().enumerate() {
            let alike = places.entry(likeness(&item.block)).or_default();
            // A row that was built anew has another id. A prompt keeps its own, so a second "yes" is not the first.
            let by_id = alike.iter().position(|place| snapshot[*place].id == item.id);
            let in_turn = || alike.iter().position(|place| *place >= turn_start);
            let may_be_rebuilt = item.replayed && (item.turn == 0 || !item.block.kind.opens_turn());
            let found = by_id.or_else(|| in_turn().filter(|_| may_be_rebuilt));
            match found.and_then(|at| alike.remove(at)) {
                Some(place) => {
                    kept.insert(place, index);
                    if item.block.kind.opens_turn() {
                        turn_start = place;
                    }
                }
                None if is_conversation(&item.block) => return Self { kept, since: index },
                None => {}
            }
        }
        Self { kept, since: messages.len() }
    }
}

/// The same for a result and its stub.
fn likeness(block: &Block) -> ItemId {
    match block.tool_use_id() {
        Some(id) => ItemId::of(&Block::new(block.kind, "", id)),
        None => ItemId::of(block),
    }
}

fn is_conversation(block: &Block) -> bool {
    block.kind.is_users() || block.kind.is_assistants() || block.kind.is_tool_io() || block.kind == Kind::Summary
}

/// Where the part of the snapshot begins that the user has rewound since. A compaction keeps the newest prompts,
/// so one that is missing after a kept one was rewound. So was one whose turn is.
fn first_rewound(conversation: &Conversation, snapshot: &[Saved], kept: &HashMap<usize, usize>) -> usize {
    let is_prompt = |place: &usize| snapshot[*place].block.kind.opens_turn();
    let is_rewound = |place: usize| conversation.turn(snapshot[place].turn).is_some_and(|turn| turn.rewound);
    let last_kept = kept.keys().copied().filter(is_prompt).max();
    let mut missing = (last_kept.map_or(0, |last| last + 1)..snapshot.len()).filter(is_prompt);
    let any_turn_rewound = missing.clone().any(is_rewound);
    let first = missing.find(|place| is_rewound(*place) || (last_kept.is_some() && !any_turn_rewound));
    first.unwrap_or(snapshot.len())
}
