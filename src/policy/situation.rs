//! A context as the policy sees it.

use foldhash::HashMap;

use super::Activity;
use super::profile::{Profile, ToolProfile};
use crate::model::Kind;

/// One item of the coming request.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub profile: &'a Profile,
    /// Zero for what the client has already cleared.
    pub tokens: u64,
    pub is_stub: bool,
    /// It must stay exactly as it is.
    pub is_pinned: bool,
    /// It came after the model's last words.
    pub is_unread: bool,
    /// The number of the call with which the model had to fetch it back.
    pub missed_at: Option<u32>,
    /// The requests that have carried it since the last rewrite.
    pub carriers: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// Oldest first.
    pub entries: &'a [Entry<'a>],
    pub activity: &'a Activity,
    pub cache_is_cold: bool,
}

/// A call with its result, and their places among the entries.
#[derive(Debug, Clone, Copy)]
pub struct Exchange<'a> {
    pub places: [usize; 2],
    pub call: &'a Entry<'a>,
    pub result: &'a Entry<'a>,
    pub(super) asked: &'a ToolProfile,
    pub(super) answered: &'a ToolProfile,
}

impl Exchange<'_> {
    pub fn tokens(&self) -> u64 {
        self.call.tokens + self.result.tokens
    }
}

impl<'a> Situation<'a> {
    /// In the order of the calls. A call with no result is in none.
    pub fn exchanges(&self) -> Vec<Exchange<'a>> {
        let entries = self.entries;
        let of_kind = |kind: Kind| {
            let matching = entries.iter().enumerate().filter(move |(_, entry)| entry.profile.kind == kind);
            matching.filter_map(|(place, entry)| Some((place, entry.profile.tool.as_ref()?)))
        };
        let mut results: HashMap<u32, (usize, &ToolProfile)> =
            of_kind(Kind::ToolResult).map(|(place, tool)| (tool.number, (place, tool))).collect();
        let pair = |(call, asked): (usize, &'a ToolProfile)| {
            let (result, answered) = results.remove(&asked.number)?;
            Some(Exchange { places: [call, result], call: &entries[call], result: &entries[result], asked, answered })
        };
        of_kind(Kind::ToolInput).filter_map(pair).collect()
    }

    /// Whether there is thinking since the newest prompt.
    pub fn turn_has_thinking(&self) -> bool {
        self.newest_turn().any(|entry| entry.profile.kind == Kind::Thinking)
    }

    fn newest_turn(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().rev().take_while(|entry| !entry.profile.kind.opens_turn())
    }

    /// The model is waiting for results, not for the user.
    pub fn is_mid_turn(&self) -> bool {
        self.newest_turn().any(|entry| entry.is_unread && entry.profile.kind == Kind::ToolResult)
    }
}
