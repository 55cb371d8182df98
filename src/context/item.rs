//! One thing in a context.

use std::sync::Arc;

use super::{Category, Tokens};
use crate::model::{Block, ItemId, Kind, Millis};
use crate::transcript::{Piece, Row};

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub id: ItemId,
    pub block: Arc<Block>,
    /// None for what is not a message: the system prompt, tools and remainders.
    pub row: Option<Arc<Row>>,
    /// When it first entered the session.
    pub time: Millis,
    /// The number of the turn that brought it.
    pub turn: u32,
    /// Written again by a rewrite of the context, and so not news.
    pub replayed: bool,
    /// Only a stub is in the context; the content is in the store.
    pub evicted: bool,
    /// Thinking whose text the model wrote for the user to read.
    pub(super) is_progress_note: bool,
    /// [`ItemId::of`] its block, by which a row that is written again is known.
    pub(super) content: ItemId,
    /// Part of every request whatever the messages are, as the system prompt is.
    pub(super) standing: bool,
    /// The request whose output this is.
    pub produced_by: Option<usize>,
    /// Its size in the first request that carried it.
    pub(super) first_size: Option<Tokens>,
    /// Its size before the last boundary.
    pub(super) known_size: Option<Tokens>,
}

impl Item {
    /// An item that stands in no row.
    pub(super) fn new(id: ItemId, block: Arc<Block>, time: Millis, turn: u32) -> Self {
        Self {
            id,
            block,
            row: None,
            time,
            turn,
            replayed: false,
            evicted: false,
            is_progress_note: false,
            content: id,
            standing: false,
            produced_by: None,
            first_size: None,
            known_size: None,
        }
    }

    pub fn category(&self) -> Category {
        Category::of(self.block.kind)
    }

    /// What the model said in this thinking block, as a reply: the form in which it outlives a change.
    pub fn progress_note(&self) -> Option<Block> {
        self.is_progress_note.then(|| Block::prose(Kind::Reply, self.block.text()))
    }

    /// The item as an unchanged part of a new conversation.
    pub fn piece(&self) -> Piece {
        Piece { block: self.block.clone(), row: self.row.clone(), changed: false }
    }
}

/// An item as it stands in one context.
#[derive(Debug, Clone, Copy)]
pub struct Part<'a> {
    pub item: &'a Item,
    pub tokens: Tokens,
    /// The client has already dropped it, so evicting it saves nothing.
    pub cleared: bool,
    /// No request has carried it yet.
    pub pending: bool,
}
