//! A real conversation's coming request, put in the policy's terms.

use std::collections::HashSet;

use super::{Activity, Entry, Profile, Profiler, Situation, decide};
use crate::context::{Conversation, Item, MarkKind, Part};
use crate::model::{ItemId, Kind};

/// Why an item can never be evicted, wherever it stands.
pub fn why_it_stays(item: &Item, is_pinned: bool) -> Option<&'static str> {
    if item.evicted {
        return Some("it is already evicted");
    }
    decide::why_it_stays(item.block.kind, item.block.is_protected(), is_pinned)
}

pub struct Survey<'a> {
    conversation: &'a Conversation,
    parts: &'a [Part<'a>],
    profiles: Vec<Profile>,
    activity: Activity,
}

impl<'a> Survey<'a> {
    /// `parts` are in the order in which they are sent.
    pub fn new(conversation: &'a Conversation, parts: &'a [Part<'a>]) -> Self {
        let profiler = Profiler::new(conversation);
        let mut activity = Activity::default();
        let mut seen = HashSet::new();
        let is_activity = |item: &&Item| item.block.kind.is_users() || item.block.kind.is_assistants();
        // A rewrite gives a reply a new id, so only what is known by its id counts when it is written again.
        let is_repeat = |item: &Item| item.replayed && item.block.kind == Kind::Reply;
        for item in conversation.items.iter().filter(is_activity) {
            if !is_repeat(item) && seen.insert(item.id) {
                activity.note(&profiler.profile(item));
            }
        }
        let profiles = parts.iter().map(|part| profiler.profile(part.item)).collect();
        Self { conversation, parts, profiles, activity }
    }

    /// Gives `ask` the situation, with an entry for each of the parts.
    pub fn ask<'s, T>(&'s self, pins: &HashSet<ItemId>, cache_is_cold: bool, ask: impl FnOnce(&Situation) -> T) -> T {
        let conversation = self.conversation;
        let missed: HashSet<ItemId> = conversation.misses().iter().map(|miss| miss.returned).collect();
        let last_words = self.parts.iter().rposition(|part| part.item.block.kind.is_assistants());
        let rewrite =
            conversation.marks.iter().rfind(|mark| matches!(mark.kind, MarkKind::Rewrite | MarkKind::Compaction));
        let requests = &conversation.requests[rewrite.map_or(0, |mark| mark.request)..];
        let entry = |(place, (part, profile)): (usize, (&Part, &'s Profile))| Entry {
            profile,
            tokens: if part.cleared { 0 } else { part.tokens.count() },
            is_stub: part.item.evicted,
            is_pinned: pins.contains(&part.item.id),
            is_unread: last_words.is_none_or(|last| place > last),
            missed_at: profile.tool.map(|tool| tool.number).filter(|_| missed.contains(&part.item.id)),
            carriers: (requests.len() - requests.partition_point(|request| request.time() <= part.item.time)) as u64,
        };
        let entries: Vec<Entry> = self.parts.iter().zip(&self.profiles).enumerate().map(entry).collect();
        ask(&Situation { entries: &entries, activity: &self.activity, cache_is_cold })
    }
}
