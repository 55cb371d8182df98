//! How a context has moved over a session: its pace, and where its cache was rebuilt.

use serde::Serialize;

use super::{Conversation, MarkKind, Request, Window};
use crate::model::Lifetime;

/// The pace is that of this many of the newest turns.
const PACE_TURNS: usize = 10;
/// Less than this is the tail of a context, which is often written twice.
const SMALLEST_REBUILD: u64 = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RebuildCause {
    /// The session was idle for longer than its cache lives.
    Expired,
    ModelSwitch,
    /// The client's summary, or its clearing of old results.
    Compaction,
    /// One of our evictions, compactions or undos.
    Rewrite,
    Rewind,
    /// Something early in the request changed, such as the tools or the system prompt.
    Changed,
}

/// A request that paid again for context that the one before it had cached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Rebuild {
    /// An index into [`Conversation::requests`].
    pub request: usize,
    pub tokens: u64,
    pub cause: RebuildCause,
}

impl Conversation {
    /// Tokens that a turn has lately added, on average. None before the second request.
    pub fn pace(&self) -> Option<u64> {
        let turns = &self.turns[self.turns.len().saturating_sub(PACE_TURNS)..];
        let first = turns.first()?.requests.start;
        let requests = self.requests.get(first.saturating_sub(1)..).filter(|requests| requests.len() > 1)?;
        let growth: u64 = requests.windows(2).map(|pair| pair[1].context().saturating_sub(pair[0].context())).sum();
        Some(growth / turns.len() as u64)
    }

    /// Whole turns at the present pace until the client compacts. None while the context does not grow.
    pub fn turns_left(&self, window: &Window) -> Option<u64> {
        window.left(self.next_tokens()).checked_div(self.pace()?)
    }

    pub fn cache_rebuilds(&self) -> Vec<Rebuild> {
        let mut rebuilds = Vec::new();
        let mut lifetime = Lifetime::default();
        for (index, pair) in self.requests.windows(2).enumerate() {
            let [before, after] = [&pair[0], &pair[1]].map(|request| request.response.charge.usage);
            lifetime = lifetime.after(&before);
            let cached = (before.read + before.written()).min(after.context());
            let tokens = cached.saturating_sub(after.read);
            if tokens >= SMALLEST_REBUILD.max(cached / 20) {
                let expired = lifetime.has_lapsed(pair[1].time() - pair[0].time());
                let cause = if expired { RebuildCause::Expired } else { self.cause_of_rebuild(index + 1, pair) };
                rebuilds.push(Rebuild { request: index + 1, tokens, cause });
            }
        }
        rebuilds
    }

    fn cause_of_rebuild(&self, request: usize, pair: &[Request]) -> RebuildCause {
        if pair[0].response.model != pair[1].response.model {
            return RebuildCause::ModelSwitch;
        }
        let mark = self.marks.get(self.marks.partition_point(|mark| mark.request < request));
        match mark.filter(|mark| mark.request == request).map(|mark| mark.kind) {
            Some(MarkKind::Compaction | MarkKind::Microcompaction | MarkKind::Drop) => RebuildCause::Compaction,
            Some(MarkKind::Rewrite) => RebuildCause::Rewrite,
            Some(MarkKind::Rewind) => RebuildCause::Rewind,
            Some(MarkKind::ModelSwitch) | None => RebuildCause::Changed,
        }
    }
}
