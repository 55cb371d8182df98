//! Whether a rewrite in place has reached the transcript whole.
//!
//! The client appends a boundary, and then the new rows. Killed in between, it would resume without the rest.

use std::io;

use serde::{Deserialize, Serialize};

use crate::model::{Block, Kind};
use crate::transcript::{Body, Cursor, TranscriptFile, read_entries};

/// How far a conversation goes, in what is the same however the client divides it into rows. A longer one is greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Extent {
    /// Prompts, calls and results.
    steps: usize,
    ends_with_reply: bool,
}

impl Extent {
    pub fn add(&mut self, block: &Block) {
        if block.kind.opens_turn() || block.kind.is_tool_io() {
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
        let mut boundary = None;
        let mut found = Extent::default();
        let mut cursor = Cursor::at(&transcript.path, self.offset)?;
        read_entries(&transcript.path, transcript.thread(), &mut cursor, u64::MAX, |entry| {
            match (entry.body, boundary) {
                (Body::Boundary(_), None) => boundary = Some((entry.offset, entry.time)),
                // What was said later has a later time than the boundary.
                (Body::Message(message), Some((_, time))) if entry.time <= time => {
                    message.blocks.iter().for_each(|block| found.add(block));
                }
                _ => {}
            }
        })?;
        Ok(match boundary {
            None => Written::NotAtAll,
            Some((offset, _)) if found < self.extent => Written::Torn(offset),
            Some(_) => Written::Whole,
        })
    }
}
