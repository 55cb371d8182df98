//! A planned change to a context. Both routes apply the same plan.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::PastTurn;
use crate::context::{Conversation, Item, Part};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::Piece;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Evict,
    Compact,
    Undo,
    Restore,
}

/// An item as the store keeps it.
#[derive(Debug, Clone, PartialEq)]
pub struct Saved {
    pub id: ItemId,
    pub block: Arc<Block>,
    pub turn: u32,
    pub time: Millis,
    pub tokens: u64,
}

impl Saved {
    /// A stub is stored under an id of its own, so that it never takes the place of what it stands for.
    pub fn new(item: &Item, tokens: u64) -> Self {
        let id = if item.evicted { ItemId::of(&item.block) } else { item.id };
        Self { id, block: item.block.clone(), turn: item.turn, time: item.time, tokens }
    }

    /// The item in the form in which it can come back: a progress note as a reply, which needs no signature.
    pub(super) fn lasting(item: &Item, tokens: u64, conversation: &Conversation) -> Self {
        let saved = Self::new(item, tokens);
        let Some(note) = item.progress_note() else { return saved };
        let (id, tokens) = (ItemId::of(&note).at(item.time), conversation.estimator.block(&note));
        Self { id, block: Arc::new(note), tokens, ..saved }
    }

    pub(super) fn of(part: &Part) -> Self {
        Self::new(part.item, part.tokens.count())
    }
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub verb: Verb,
    /// The whole conversation as it is to be.
    pub pieces: Vec<Piece>,
    /// Must be in the store before the plan is applied, as must `snapshot` and `turns`.
    pub leaving: Vec<Saved>,
    pub returning: Vec<Saved>,
    /// The conversation that a compaction replaces, for its undo.
    pub snapshot: Vec<Saved>,
    pub turns: Vec<PastTurn>,
    /// Estimates of the next request, without and with the plan.
    pub tokens_before: u64,
    pub tokens_after: u64,
    /// What stays cached: the system prompt and tools. The API looks only 20 blocks back for a cached
    /// prefix, so unchanged messages are written again too.
    pub unchanged_tokens: u64,
    /// The receipt that this takes back.
    pub undoes: Option<i64>,
    /// Something that the user should be told, such as a fallback.
    pub note: Option<String>,
}

impl Plan {
    /// A plan that changes nothing.
    pub fn nothing(verb: Verb, conversation: &Conversation) -> Self {
        let tokens = conversation.next_tokens();
        Self {
            verb,
            pieces: Vec::new(),
            leaving: Vec::new(),
            returning: Vec::new(),
            snapshot: Vec::new(),
            turns: Vec::new(),
            tokens_before: tokens,
            tokens_after: tokens,
            unchanged_tokens: tokens,
            undoes: None,
            note: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// What the user is told has moved.
    pub fn moved(&self) -> &[Saved] {
        if matches!(self.verb, Verb::Undo | Verb::Restore) { &self.returning } else { &self.leaving }
    }

    /// Why the API would refuse the new conversation, if it would. Calls that had no result before, as
    /// after a crash, are the client's to mend.
    pub fn flaw(&self, conversation: &Conversation) -> Option<String> {
        fn ids<'a>(blocks: impl Iterator<Item = &'a Arc<Block>>, kind: Kind) -> HashSet<&'a str> {
            blocks.filter(|block| block.kind == kind).filter_map(|block| block.tool_use_id()).collect()
        }
        let old = || conversation.items.iter().map(|item| &item.block);
        let new = || self.pieces.iter().map(|piece| &piece.block);
        let (old_calls, old_results) = (ids(old(), Kind::ToolInput), ids(old(), Kind::ToolResult));
        let (calls, results) = (ids(new(), Kind::ToolInput), ids(new(), Kind::ToolResult));
        if let Some(id) =
            calls.symmetric_difference(&results).find(|id| old_calls.contains(*id) && old_results.contains(*id))
        {
            return Some(format!("the call {id} would be parted from its result"));
        }
        let is_blank =
            |piece: &&Piece| piece.changed && piece.block.tool.is_none() && piece.block.text().trim().is_empty();
        if self.pieces.iter().any(|piece| piece.block.kind == Kind::Thinking) {
            return Some("thinking would follow a change".to_owned());
        }
        self.pieces.iter().find(is_blank).map(|_| "a message would be empty".to_owned())
    }
}

/// Builds a plan that goes through the context in order, keeping, replacing or dropping each part.
pub(super) struct Edit {
    pub plan: Plan,
}

impl Edit {
    pub fn new(verb: Verb, conversation: &Conversation, parts: &[Part]) -> Self {
        Self { plan: Plan { unchanged_tokens: fixed_tokens(parts), ..Plan::nothing(verb, conversation) } }
    }

    pub fn keep(&mut self, part: &Part) {
        self.plan.pieces.push(part.item.piece());
    }

    /// Takes a part out of the context and into the store.
    pub fn remove(&mut self, part: &Part) {
        self.discard(part);
        self.plan.leaving.push(Saved::of(part));
    }

    /// Takes thinking out, as any change must. A progress note stays, as what the model said.
    pub fn drop_thinking(&mut self, part: &Part, conversation: &Conversation) {
        self.remove(part);
        if let Some(note) = part.item.progress_note() {
            let tokens = conversation.estimator.block(&note);
            self.put(&Part { cleared: false, ..*part }, Arc::new(note), tokens);
        }
    }

    /// Takes out what is ours, and not worth storing.
    pub fn discard(&mut self, part: &Part) {
        self.plan.tokens_after = self.plan.tokens_after.saturating_sub(part.tokens.count());
    }

    /// Puts `block` in the place of `part`, which has been removed or discarded.
    pub fn put(&mut self, part: &Part, block: Arc<Block>, tokens: u64) {
        self.plan.tokens_after += if part.cleared { 0 } else { tokens };
        self.plan.pieces.push(Piece { block, row: part.item.row.clone(), changed: true });
    }
}

/// What stands in no message. A remainder found after the first request is unknown message text, and is not fixed.
pub(super) fn fixed_tokens(parts: &[Part]) -> u64 {
    let fixed = parts.iter().filter(|part| part.item.row.is_none() && part.item.block.kind != Kind::Unattributed);
    fixed.map(|part| part.tokens.count()).sum()
}

/// The messages of the coming request, in the order in which they are sent, and apart from them what is
/// not worth keeping: the rows that our own rewrites left, and blank replies.
pub(super) fn messages<'a>(parts: &[Part<'a>]) -> (Vec<Part<'a>>, Vec<Part<'a>>) {
    let (mut messages, mut litter) = (Vec::<Part>::new(), Vec::new());
    for part in parts.iter().filter(|part| part.item.row.is_some()) {
        let is_blank = part.item.block.kind == Kind::Reply && part.item.block.text().trim().is_empty();
        if is_blank { &mut litter } else { &mut messages }.push(*part);
        if messages.last_chunk::<3>().is_some_and(|rows| Block::is_rewrite_trace(rows.map(|row| &*row.item.block))) {
            litter.extend(messages.drain(messages.len() - 3..));
        }
    }
    (in_sending_order(messages), litter)
}

/// The client writes each result as it comes: between two rows of the response that asked for it, or even
/// before them. It sends a response as one message, and its results in the next.
fn in_sending_order(messages: Vec<Part>) -> Vec<Part> {
    let (mut responses, mut calls, mut newest) = (HashMap::new(), HashMap::new(), 0);
    let mut placed = Vec::with_capacity(messages.len());
    for (index, part) in (1..).zip(messages) {
        let mut response = newest;
        if part.item.block.kind.is_assistants() {
            let id = part.item.row.as_ref().and_then(|row| row.response_id.as_ref());
            response = id.map_or(index, |id| *responses.entry(id).or_insert(index));
            calls.extend(part.item.block.tool_use_id().map(|id| (id, response)));
            newest = newest.max(response);
        }
        placed.push((response, part));
    }
    placed.sort_by_cached_key(|(response, part)| {
        let block = &part.item.block;
        (*block.tool_use_id().and_then(|id| calls.get(id)).unwrap_or(response), !block.kind.is_assistants())
    });
    placed.into_iter().map(|(_, part)| part).collect()
}

/// Where the results begin that the model has not read yet: after its last words.
pub(super) fn first_unread(messages: &[Part]) -> usize {
    messages.iter().rposition(|part| part.item.block.kind.is_assistants()).map_or(0, |last| last + 1)
}
