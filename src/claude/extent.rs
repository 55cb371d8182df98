//! Whether a rewrite in place has reached the transcript whole.
//!
//! The client appends a boundary, and then the new rows. Killed in between, it would resume without the rest.

use std::io;

use serde::{Deserialize, Serialize};

use crate::model::{Block, Kind, Millis};
use crate::transcript::{Body, Cursor, TranscriptFile, read_entries};

/// A later boundary is another compaction, such as one that the user typed.
const APPLIED_WITHIN: Millis = 15_000;

/// How far a conversation goes, in what is the same however the client divides it into rows. A longer one is greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Extent {
    /// The user's messages, calls and results.
    steps: usize,
    ends_with_reply: bool,
}

impl Extent {
    pub fn add(&mut self, block: &Block) {
        if block.kind.is_users() || block.kind.is_tool_io() {
            self.steps += 1;
            self.ends_with_reply = false;
        } else if block.kind == Kind::Reply && !block.text().trim().is_empty() {
            self.ends_with_reply = true;
        }
    }
}

/// A rewrite that a client has been given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected {
    pub receipt: i64,
    pub time: Millis,
    /// The length of the transcript before it.
    pub offset: u64,
    pub extent: Extent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Written {
    NotAtAll,
    /// In part, from the boundary at this offset on.
    Torn(u64),
    Whole,
}

impl Expected {
    pub fn look_in(&self, transcript: &TranscriptFile) -> io::Result<Written> {
        let mut boundaries = Vec::new();
        let mut found = Extent::default();
        let mut cursor = Cursor::at(&transcript.path, self.offset)?;
        read_entries(&transcript.path, transcript.thread(), &mut cursor, u64::MAX, |entry| {
            match (entry.body, boundaries.as_slice()) {
                (Body::Boundary(_), _) => boundaries.push((entry.offset, entry.time)),
                // What was said later has a later time than the boundary.
                (Body::Message(message), [(_, time)]) if entry.time <= *time => {
                    message.blocks.iter().for_each(|block| found.add(block));
                }
                _ => {}
            }
        })?;
        Ok(match boundaries.first().copied().filter(|(_, time)| *time <= Some(self.time + APPLIED_WITHIN)) {
            None => Written::NotAtAll,
            Some((offset, _)) if found < self.extent => Written::Torn(offset),
            Some(_) => Written::Whole,
        })
    }
}
