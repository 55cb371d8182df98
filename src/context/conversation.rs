//! A session's turns and requests, and the context of each.

use std::collections::HashMap;
use std::ops::Range;

use super::build::Builder;
use super::estimate::Estimator;
use super::overhead::Overhead;
use super::path::{Paths, Slot, Tip};
use super::{Composition, Item, Part, Tokens};
use crate::model::{ItemId, Millis};
use crate::transcript::Response;

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub response: Response,
    pub turn: u32,
    /// False where a gateway reported none of the input, or only a part. Its context is then an estimate.
    pub is_measured: bool,
    /// Adds up to the request's context.
    pub composition: Composition,
    pub(super) tip: Tip,
}

impl Request {
    pub fn context(&self) -> u64 {
        if self.is_measured { self.response.charge.usage.context() } else { self.composition.total() }
    }

    pub fn time(&self) -> Millis {
        self.response.charge.time
    }
}

/// A prompt that the model answered, with all requests up to the next one.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    /// From 1, and never reused: a rewound turn keeps its number.
    pub number: u32,
    pub label: String,
    pub time: Millis,
    /// Indices into [`Conversation::requests`]. Never empty.
    pub requests: Range<usize>,
    /// The user went back to before this turn, so it is not on the active branch.
    pub rewound: bool,
    /// The prompt that the model answered.
    pub(super) prompt: Option<ItemId>,
    pub(super) first_item: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// The client's lossy summary.
    Compaction,
    /// One of our evictions, compactions or undos.
    Rewrite,
    Microcompaction,
    /// The context shrank with no marker.
    Drop,
    ModelSwitch,
    Rewind,
}

impl MarkKind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Compaction => "compacted by the client",
            Self::Rewrite => "evicted, compacted or put back",
            Self::Microcompaction => "old results cleared by the client",
            Self::Drop => "shrank with no marker",
            Self::ModelSwitch => "model switch",
            Self::Rewind => "rewind",
        }
    }
}

/// Something that changed the context other than by adding to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    pub kind: MarkKind,
    pub time: Millis,
    /// The first request after it, which may not have been made yet.
    pub request: usize,
    /// For a compaction or rewrite whose next request has been seen: what that request would have
    /// held without it, less what it did hold.
    pub freed: Option<i64>,
}

#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub turns: Vec<Turn>,
    pub requests: Vec<Request>,
    pub marks: Vec<Mark>,
    /// Every item on every branch and on both sides of every boundary, in the order in which they came.
    pub items: Vec<Item>,
    pub estimator: Estimator,
    /// Turns of the same line of work that came before this conversation's first.
    pub turns_before: u32,
    pub(super) paths: Paths,
    pub(super) tip: Tip,
    pub(super) builder: Builder,
    pub(super) overhead: Overhead,
}

impl Conversation {
    pub fn after_turns(turns_before: u32) -> Self {
        Self { turns_before, ..Self::default() }
    }

    /// The number of the newest turn.
    pub fn turn_count(&self) -> u32 {
        self.turns_before + self.turns.len() as u32
    }

    pub fn turn(&self, number: u32) -> Option<&Turn> {
        self.turns.get(number.checked_sub(self.turns_before + 1)? as usize)
    }

    /// What a turn brought, from its prompt to its last reply.
    pub fn items_of<'a>(&'a self, turn: &Turn) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.indices_of(turn).map(|index| &self.items[index]).filter(|item| item.row.is_some())
    }

    /// What a turn added to the context, each item at the size that it first had. The first turn also
    /// adds the fixed overhead.
    pub fn added_by(&self, turn: &Turn) -> Vec<Part<'_>> {
        let (_, fresh) = self.paths.fresh(self.tip);
        let coming: HashMap<usize, Tokens> =
            fresh.iter().map(|slot| slot.item).zip(self.forecast(&fresh).sizes).collect();
        let part = |index: usize| {
            let item = &self.items[index];
            let tokens = item.first_size.or(coming.get(&index).copied())?;
            Some(Part { item, tokens, cleared: false, pending: item.first_size.is_none() })
        };
        self.indices_of(turn).filter_map(part).collect()
    }

    fn indices_of<'a>(&'a self, turn: &Turn) -> impl Iterator<Item = usize> + use<'a> {
        let end = self.turn(turn.number + 1).map_or(self.items.len(), |next| next.first_item);
        let number = turn.number;
        (turn.first_item..end).filter(move |index| self.items[*index].turn == number && !self.items[*index].replayed)
    }

    /// The request by which a turn is shown: its last.
    pub fn last_request_of(&self, turn: &Turn) -> &Request {
        &self.requests[turn.requests.end - 1]
    }

    /// The item itself, not its stub, where the transcript still has it.
    pub fn original(&self, id: ItemId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == id && !item.evicted)
    }

    /// What a request held, oldest first. The parts add up to its usage.
    pub fn context_of(&self, request: &Request) -> Vec<Part<'_>> {
        self.parts(&self.paths.slots(request.tip), &[])
    }

    /// A request's context as a change to the one before it: how many parts were dropped from the end, and
    /// the parts then added, oldest first. Going through all requests this way takes linear time.
    pub fn change_at(&self, request: usize) -> (usize, Vec<Part<'_>>) {
        let before = request.checked_sub(1).and_then(|previous| self.requests[previous].tip);
        let (dropped, added) = self.paths.difference(before, self.requests[request].tip);
        (dropped, self.parts(&added, &[]))
    }

    /// What the coming request will hold, as far as it is known.
    pub fn next_context(&self) -> Vec<Part<'_>> {
        let (_, fresh) = self.paths.fresh(self.tip);
        self.parts(&self.paths.slots(self.tip), &self.forecast(&fresh).sizes)
    }

    pub fn next_composition(&self) -> Composition {
        let (base, fresh) = self.paths.fresh(self.tip);
        let added = fresh.iter().zip(self.forecast(&fresh).sizes).map(|(slot, tokens)| (slot.category, tokens.count()));
        self.paths.totals(base).iter().chain(added).collect()
    }

    pub fn next_tokens(&self) -> u64 {
        self.next_composition().total()
    }

    fn parts(&self, slots: &[Slot], predicted: &[Tokens]) -> Vec<Part<'_>> {
        let mut predicted = predicted.iter().copied();
        let part = |slot: &Slot| Part {
            item: &self.items[slot.item],
            tokens: slot.tokens.or_else(|| predicted.next()).unwrap_or(Tokens::Estimated(0)),
            cleared: slot.cleared,
            pending: slot.tokens.is_none(),
        };
        slots.iter().map(part).collect()
    }
}
