//! Sessions that the client's `/branch` made.

use std::io;

use super::TranscriptFile;
use super::lines::{Cursor, Tail};

/// The first rows are all of the session that was branched.
const OPENING_BYTES: u64 = 256 << 10;

impl TranscriptFile {
    /// Also true of a copy of a branch. A quotation mark in any text is escaped, so only a field can match.
    pub fn began_as_branch(&self) -> io::Result<bool> {
        let mut found = false;
        Tail::open(&self.path, Cursor::default())?.read(OPENING_BYTES, |_, line| {
            found |= memchr::memmem::find(line, br#""forkedFrom":{"#).is_some();
            true
        })?;
        Ok(found)
    }
}
