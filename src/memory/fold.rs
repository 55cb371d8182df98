//! Replacing calls and their results with records, and putting them back.
//!
//! A record stands for one stretch of a conversation, and follows what stayed of that stretch. It names an
//! index in the store, which lists the whole stretch in order:
//!
//! | Line | Stands for |
//! |---|---|
//! | `ID label` | A folded call or result, stored under that id |
//! | `stayed KEY` | Something still in the context, such as the words between two calls |
//!
//! So a record can be expanded wherever its text turns up, also after a rewind or in a fork.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::record::{index_of, record};
use super::{Plan, Saved};
use crate::context::{Conversation, stub};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::Piece;

/// Stored, and `store::forget` tells an index from a note by it.
const INDEX_LABEL: &str = "index of folded tool calls";
const STAYED: &str = "stayed ";
/// Shorter than an id, so that nobody tries to recall it.
const KEY_DIGITS: usize = 8;

/// Takes the calls named in `folded` and their results out of `plan.pieces`, and writes their records.
pub(super) fn fold(plan: &mut Plan, folded: &HashSet<String>, conversation: &Conversation) {
    if folded.is_empty() {
        return;
    }
    let pieces = std::mem::take(&mut plan.pieces);
    let calls = conversation.items.iter().filter(|item| item.block.kind == Kind::ToolInput);
    let times = calls.rev().map(|item| (item.block.tool_use_id(), item.time)).collect();
    let mut folder = Folder { plan, folded, conversation, times, stretch: Vec::new() };
    for round in pieces.chunk_by(|before, piece| before.block.kind.is_assistants() || !piece.block.kind.is_assistants())
    {
        folder.add_round(round);
    }
    folder.write_record();
}

struct Folder<'a> {
    plan: &'a mut Plan,
    folded: &'a HashSet<String>,
    conversation: &'a Conversation,
    /// When each call was first made.
    times: HashMap<Option<&'a str>, Millis>,
    /// What the next record is to cover.
    stretch: Vec<&'a Block>,
}

impl<'a> Folder<'a> {
    /// A round is one response, and all that follows it in the user's role.
    fn add_round(&mut self, round: &'a [Piece]) {
        let end = round.iter().rposition(|piece| piece.block.kind.is_tool_io()).map_or(0, |last| last + 1);
        let has_folded = round.iter().any(|piece| self.is_folded(&piece.block));
        let (calls, rest) = round.split_at(if has_folded { end } else { 0 });
        // Only the model's words can come before a record that covers them without upsetting the order.
        let folds_whole =
            has_folded && calls.iter().all(|piece| self.is_folded(&piece.block) || piece.block.kind == Kind::Reply);
        if !folds_whole {
            self.write_record();
        }
        for piece in calls {
            self.stretch.push(&piece.block);
            if !self.is_folded(&piece.block) {
                self.plan.pieces.push(piece.clone());
            }
        }
        if !folds_whole || !rest.is_empty() {
            self.write_record();
        }
        self.plan.pieces.extend_from_slice(rest);
    }

    fn is_folded(&self, block: &Block) -> bool {
        block.tool_use_id().is_some_and(|id| self.folded.contains(id))
    }

    fn write_record(&mut self) {
        let stretch = std::mem::take(&mut self.stretch);
        let of_kind = |kind: Kind| stretch.iter().copied().filter(move |block| block.kind == kind);
        let results: HashMap<_, _> = of_kind(Kind::ToolResult).map(|result| (result.tool_use_id(), result)).collect();
        let calls = of_kind(Kind::ToolInput).filter(|call| self.is_folded(call));
        let exchanges: Vec<[&Block; 2]> =
            calls.filter_map(|call| Some([call, results.get(&call.tool_use_id())?])).collect();
        if exchanges.is_empty() {
            return;
        }
        let line = |block: &&Block| match self.is_folded(block) {
            true => format!("{} {}: {}", ItemId::of(block), block.kind.name(), block.label),
            false => format!("{STAYED}{}", key(block)),
        };
        let index = Block::new(Kind::Memory, INDEX_LABEL, stretch.iter().map(line).collect::<Vec<_>>().join("\n"));
        let (id, estimator) = (ItemId::of(&index), &self.conversation.estimator);
        let record = record(&exchanges, id);
        self.plan.tokens_after += estimator.block(&record);
        self.plan.pieces.push(Piece::new(Arc::new(record)));
        // The index names its calls, so it is forgotten with the oldest of them.
        let time = self.times.get(&exchanges[0][0].tool_use_id()).copied().unwrap_or_default();
        let (tokens, turn) = (estimator.block(&index), self.conversation.turn_count());
        self.plan.snapshot.push(Saved { id, block: Arc::new(index), turn, time, tokens });
    }
}

/// The same for an item and its stub.
fn key(block: &Block) -> String {
    let mut key = stub::stands_for(block).unwrap_or_else(|| ItemId::of(block)).to_string();
    key.truncate(KEY_DIGITS);
    key
}

/// A record's stretch, with all that was folded at hand.
#[derive(Debug, Clone)]
pub struct Folded {
    pub(super) index: ItemId,
    members: Vec<Member>,
}

#[derive(Debug, Clone)]
enum Member {
    Stored(Saved),
    Stayed(String),
}

impl Folded {
    /// Those of the coming request, read through `load`. A record whose content has been forgotten is left out.
    pub fn all<E>(
        conversation: &Conversation,
        mut load: impl FnMut(ItemId) -> Result<Option<Saved>, E>,
    ) -> Result<Vec<Self>, E> {
        let mut all = Vec::new();
        for id in conversation.next_context().iter().filter_map(|part| index_of(&part.item.block)) {
            let Some(index) = load(id)? else { continue };
            let mut members = Vec::new();
            for line in index.block.text().lines() {
                let stored = line.get(..ItemId::DIGITS).and_then(|id| id.parse().ok());
                members.push(match stored {
                    Some(id) => load(id)?.map(Member::Stored),
                    None => line.strip_prefix(STAYED).map(|key| Member::Stayed(key.to_owned())),
                });
            }
            if members.iter().all(Option::is_some) {
                all.push(Self { index: id, members: members.into_iter().flatten().collect() });
            }
        }
        Ok(all)
    }

    pub fn stored(&self) -> impl Iterator<Item = &Saved> {
        self.members.iter().filter_map(|member| match member {
            Member::Stored(saved) => Some(saved),
            Member::Stayed(_) => None,
        })
    }

    /// Puts the stretch back in its order, at the end of `pieces`, where what stayed of it stands.
    pub(super) fn expand(&self, pieces: &mut Vec<Piece>, mut piece_for: impl FnMut(&Saved) -> Piece) {
        let mut stretch = Vec::new();
        for member in self.members.iter().rev() {
            stretch.extend(match member {
                Member::Stored(saved) => Some(piece_for(saved)),
                Member::Stayed(wanted) => take_from_end(pieces, wanted),
            });
        }
        pieces.extend(stretch.into_iter().rev());
    }
}

/// A change in place moves what stood between two results to after them, so anything since the model's last row may be it.
fn take_from_end(pieces: &mut Vec<Piece>, wanted: &str) -> Option<Piece> {
    let start = pieces.iter().rposition(|piece| piece.block.kind.is_assistants()).unwrap_or(0);
    let place = pieces[start..].iter().rposition(|piece| key(&piece.block) == wanted)?;
    Some(pieces.remove(start + place))
}
