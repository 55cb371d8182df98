//! A conversation to be, as blocks that remember the records that they stand in.

use std::path::Path;
use std::sync::Arc;

use super::Role;
use crate::model::Block;

/// The transcript record that an item stands in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Also the row's handle in a running client.
    pub uuid: Option<String>,
    pub role: Role,
    /// The earlier transcript that holds it. None for the session's own.
    pub file: Option<Arc<Path>>,
    pub offset: u64,
    pub response_id: Option<String>,
    /// The client sends it again by itself when a rewrite leaves it out.
    pub restated: bool,
    /// How many blocks the record holds.
    pub blocks: usize,
}

/// One block of a conversation to be.
#[derive(Debug, Clone)]
pub struct Piece {
    pub block: Arc<Block>,
    /// The transcript row that it stands in. None for a new block.
    pub row: Option<Arc<Row>>,
    /// The block is not what the row holds: a stub, or content put back.
    pub changed: bool,
}

impl Piece {
    pub fn new(block: Arc<Block>) -> Self {
        Self { block, row: None, changed: true }
    }

    /// Splits a conversation into the runs that make up one row each.
    pub fn rows(pieces: &[Self]) -> impl Iterator<Item = &[Self]> {
        pieces.chunk_by(|first, second| matches!((&first.row, &second.row), (Some(a), Some(b)) if Arc::ptr_eq(a, b)))
    }

    /// Whether a run from [`Self::rows`] is exactly what its transcript row holds.
    pub fn is_intact(run: &[Self]) -> bool {
        let row = run.first().and_then(|piece| piece.row.as_ref());
        row.is_some_and(|row| row.blocks == run.len()) && run.iter().all(|piece| !piece.changed)
    }
}
