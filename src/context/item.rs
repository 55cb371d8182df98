//! One thing in a context, and the id by which it is recalled.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Category, Tokens};
use crate::transcript::{Block, Millis, Piece, Role};

/// Twelve hex digits of a hash of the content, so it is the same in a copy and after a rewrite. A stub
/// has the id of what it stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(u64);

impl ItemId {
    pub const DIGITS: usize = 12;

    pub fn of(block: &Block) -> Self {
        Self::hash(&[
            block.kind.name().as_bytes(),
            block.tool_use_id().unwrap_or_default().as_bytes(),
            block.content.whole().as_bytes(),
        ])
    }

    /// Tells equal texts apart, such as two prompts that both say "yes".
    pub fn at(self, time: Millis) -> Self {
        Self::hash(&[&self.0.to_le_bytes(), &time.to_le_bytes()])
    }

    pub fn number(self) -> i64 {
        self.0 as i64
    }

    pub fn from_number(number: i64) -> Self {
        Self(number as u64)
    }

    fn hash(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        let mut bytes = [0; 8];
        bytes[..Self::DIGITS / 2].copy_from_slice(&hasher.finalize().as_bytes()[..Self::DIGITS / 2]);
        Self(u64::from_le_bytes(bytes))
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:012x}", self.0)
    }
}

impl FromStr for ItemId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let well_formed = text.len() == Self::DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u64::from_str_radix(text, 16).ok().filter(|_| well_formed);
        number.map(Self).ok_or_else(|| format!("{text:?} is not an item id, which is {} hex digits", Self::DIGITS))
    }
}

impl Serialize for ItemId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ItemId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// The transcript record that an item stands in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Also the row's handle in a running client.
    pub uuid: Option<String>,
    pub role: Role,
    pub offset: u64,
    pub response_id: Option<String>,
    /// The client sends it again by itself when a rewrite leaves it out.
    pub restated: bool,
    /// How many blocks the record holds.
    pub blocks: usize,
}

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
    /// [`ItemId::of`] its block, by which a row that is written again is known.
    pub(super) content: ItemId,
    /// Part of every request whatever the messages are, as the system prompt is.
    pub(super) standing: bool,
    /// The request whose output this is.
    pub(super) produced_by: Option<usize>,
    /// Its size in the first request that carried it.
    pub(super) first_size: Option<Tokens>,
    /// Its size in an earlier window.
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
