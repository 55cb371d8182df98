//! What the work has touched so far, and when. It covers calls that have since left the context.

use foldhash::HashMap;

use super::profile::{Key, Profile};
use crate::model::Kind;
use crate::transcript::Effect;

/// In calls.
const LONG_PAST: u32 = 50;

/// Times are call numbers.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// The number of the next call.
    now: u32,
    prompts: Vec<u32>,
    changes: Vec<u32>,
    /// The files that the newest prompt names, with what the user has added since.
    named_by_user: Vec<Key>,
    files: HashMap<Key, FileActivity>,
    topics: HashMap<Key, TopicActivity>,
}

/// By a file's name, which is all that a command or a message may give.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct FileActivity {
    pub changed: Option<u32>,
    pub touched: Option<u32>,
    pub mentioned: Option<u32>,
    pub changes: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TopicActivity {
    pub called: u32,
    pub read: u32,
    pub seen_whole: u32,
}

impl Activity {
    /// Takes each item once, in order.
    pub fn note(&mut self, item: &Profile) {
        match item.kind {
            Kind::Prompt => {
                self.prompts.push(self.now);
                self.named_by_user.clone_from(&item.names);
            }
            Kind::Interjection => self.named_by_user.extend(&item.names),
            Kind::Reply => {
                for name in &item.names {
                    self.files.entry(*name).or_default().mentioned = Some(self.now);
                }
            }
            Kind::ToolInput => self.note_call(item),
            _ => {}
        }
    }

    fn note_call(&mut self, item: &Profile) {
        let Some(call) = item.tool.filter(|call| call.number >= self.now) else { return };
        self.now = call.number + 1;
        let is_change = call.effect == Effect::ChangesFile;
        if is_change {
            self.changes.push(call.number);
        }
        for name in &item.names {
            let file = self.files.entry(*name).or_default();
            file.touched = Some(call.number);
            if is_change {
                file.changed = Some(call.number);
                file.changes += 1;
            }
        }
        let topic = self.topics.entry(call.topic).or_default();
        topic.called = call.number;
        if call.effect == Effect::ReadsFile {
            topic.read = call.number;
        }
        if call.is_whole_file {
            topic.seen_whole = call.number;
        }
    }

    pub fn next_call(&self) -> u32 {
        self.now
    }

    /// The work has moved on so far that nothing about this call is a reason to keep it.
    pub(super) fn is_long_past(&self, number: u32) -> bool {
        self.calls_since(number) >= LONG_PAST
    }

    /// How many calls have been made after this one.
    pub(super) fn calls_since(&self, number: u32) -> u32 {
        self.now.saturating_sub(number + 1)
    }

    pub(super) fn prompts_since(&self, number: u32) -> usize {
        self.prompts.len() - self.prompts.partition_point(|prompt| *prompt <= number)
    }

    /// How many of the newest `calls` changed a file.
    pub(super) fn changes_within(&self, calls: u32) -> usize {
        self.changes.len() - self.changes.partition_point(|change| change + calls < self.now)
    }

    pub(super) fn is_named_by_user(&self, names: &[Key]) -> bool {
        names.iter().any(|name| self.named_by_user.contains(name))
    }

    /// The newest activity on any of these files.
    pub(super) fn on_files(&self, names: &[Key]) -> FileActivity {
        let newest = |a: FileActivity, b: &FileActivity| FileActivity {
            changed: a.changed.max(b.changed),
            touched: a.touched.max(b.touched),
            mentioned: a.mentioned.max(b.mentioned),
            changes: a.changes.max(b.changes),
        };
        names.iter().filter_map(|name| self.files.get(name)).fold(FileActivity::default(), newest)
    }

    pub(super) fn on_topic(&self, topic: Key) -> TopicActivity {
        self.topics.get(&topic).copied().unwrap_or_default()
    }
}
