//! The id by which an item is recalled.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Block, Millis};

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
