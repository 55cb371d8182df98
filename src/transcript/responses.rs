//! Which lines are one response.
//!
//! The API gives each response an id of its own, which all its lines share, in any file. A gateway may leave the id
//! blank or give every response the same one. Such a response is known by the time of its first line instead.

use serde::{Deserialize, Serialize};

use super::lines::short_hash;
use super::usage::{Billed, billed};
use super::wire::Record;
use crate::model::Millis;

/// What must be remembered of a file's earlier lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Responses {
    last: Option<Last>,
    /// Rows up to this time are written again by the last compaction.
    boundary: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Last {
    id: u64,
    key: u64,
    /// Zero where a gateway did not report it.
    context: u64,
    followed_by: Follower,
}

/// The furthest that the conversation has moved on since a response's last line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Follower {
    Nothing,
    /// Parallel calls are written between their results, so the response may go on.
    ToolResult,
    Prompt,
}

impl Responses {
    /// Give it each record in order. None for what no model was asked for.
    pub fn read<'a>(&mut self, record: &'a Record, fallback_time: Millis) -> Option<Billed<'a>> {
        if record.kind.is("user") {
            let content = record.message.get().and_then(|message| message.content);
            let is_result = content.is_some_and(|content| starts_with_result(content.get()));
            self.follow(if is_result { Follower::ToolResult } else { Follower::Prompt });
        } else if record.subtype.is("compact_boundary") {
            self.boundary = record.time().unwrap_or(fallback_time);
        }
        let mut billed = billed(record, fallback_time)?;
        if billed.is_empty() && billed.main.time <= self.boundary {
            return None;
        }
        let usage = billed.main.usage;
        billed.set_key(self.key_of(record, if usage.covers(0) { usage.context() } else { 0 }));
        Some(billed)
    }

    /// For a result's line that was not parsed.
    pub fn skip_tool_result(&mut self) {
        self.follow(Follower::ToolResult);
    }

    pub fn boundary(&self) -> Millis {
        self.boundary
    }

    fn follow(&mut self, follower: Follower) {
        if let Some(last) = &mut self.last {
            last.followed_by = last.followed_by.max(follower);
        }
    }

    fn key_of(&mut self, record: &Record, context: u64) -> u64 {
        let text = record.message.get().map_or("", |message| message.id.or_empty());
        let (id, looks_unique) = (short_hash(text.as_bytes()), looks_unique(text));
        let key = match self.last.filter(|last| last.id == id) {
            Some(last) if last.goes_on(context, looks_unique) => last.key,
            None if looks_unique => id,
            _ => {
                // A fork repeats a line with its time, but may give it another uuid.
                let moment = record.timestamp.get().or(record.uuid.get()).unwrap_or_default();
                short_hash(format!("{text} {moment} {context}").as_bytes())
            }
        };
        self.last = Some(Last { id, key, context, followed_by: Follower::Nothing });
        key
    }
}

impl Last {
    /// Whether a line with the same id is more of this response.
    fn goes_on(&self, context: u64, id_looks_unique: bool) -> bool {
        let same_request = context == self.context && context > 0;
        let is_unmeasured = context == 0 || self.context == 0;
        match self.followed_by {
            Follower::Nothing => true,
            Follower::ToolResult => same_request || (id_looks_unique && is_unmeasured),
            Follower::Prompt => same_request && id_looks_unique,
        }
    }
}

/// Long and varied enough to have been drawn at random.
fn looks_unique(id: &str) -> bool {
    let characters = id.bytes().fold(0u128, |seen, byte| seen | 1 << (byte % 128));
    id.len() >= 16 && characters.count_ones() >= 10
}

fn starts_with_result(content: &str) -> bool {
    let head = &content.as_bytes()[..content.len().min(200)];
    content.starts_with('[') && memchr::memmem::find(head, b"\"tool_").is_some()
}
