//! How a context has grown, in at most as many columns as a screen has.

use std::ops::Range;

use crate::context::{Composition, Conversation, MarkKind};

const MOST_COLUMNS: usize = 400;

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Growth {
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Column {
    /// Indices into [`Conversation::requests`]. One past the last stands for the coming request.
    pub requests: Range<usize>,
    /// Of the last of them.
    pub composition: Composition,
    pub is_pending: bool,
    pub upheaval: Option<Upheaval>,
}

/// What changed a context other than by adding to it. Where a column has several, the first counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Upheaval {
    Rewrite,
    Compaction,
    Rebuild,
    Other,
}

impl Growth {
    pub(super) fn of(conversation: &Conversation, with_coming_request: bool) -> Self {
        let rebuilds = conversation.cache_rebuilds();
        let requests = &conversation.requests;
        let stride = requests.len().div_ceil(MOST_COLUMNS).max(1);
        let mut columns = Vec::new();
        for start in (0..requests.len()).step_by(stride) {
            let end = requests.len().min(start + stride);
            let composition = requests[end - 1].composition;
            columns.push(Column { requests: start..end, composition, is_pending: false, upheaval: None });
        }
        if with_coming_request {
            let composition = conversation.next_composition();
            let coming = requests.len()..requests.len() + 1;
            columns.push(Column { requests: coming, composition, is_pending: true, upheaval: None });
        }
        let marks = conversation.marks.iter().map(|mark| (mark.request, Upheaval::of(mark.kind)));
        for (request, upheaval) in marks.chain(rebuilds.iter().map(|rebuild| (rebuild.request, Upheaval::Rebuild))) {
            let index = columns.partition_point(|column| column.requests.end <= request);
            if let Some(column) = columns.get_mut(index) {
                column.upheaval = Some(column.upheaval.map_or(upheaval, |other| other.min(upheaval)));
            }
        }
        Self { columns }
    }
}

impl Upheaval {
    fn of(kind: MarkKind) -> Self {
        match kind {
            MarkKind::Rewrite => Self::Rewrite,
            MarkKind::Compaction | MarkKind::Microcompaction => Self::Compaction,
            MarkKind::Drop | MarkKind::ModelSwitch | MarkKind::Rewind => Self::Other,
        }
    }
}
