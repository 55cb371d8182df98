//! What the policy may know about an item. A profile holds facts alone, so a trace can keep it.

use std::collections::HashMap;
use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use crate::context::{Conversation, Item};
use crate::model::{Block, Kind};
use crate::transcript::{Effect, Role, program_of};

/// A pasted log can name any number of files.
const MOST_NAMES: usize = 24;

/// A hash of a path, a file name or a program. It is only ever compared within one conversation.
pub type Key = u32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub kind: Kind,
    pub place: Place,
    pub bytes: u32,
    pub has_media: bool,
    /// Only a stub is in the context.
    pub is_stub: bool,
    /// It holds the user's words, or loads a skill or a tool.
    pub is_protected: bool,
    pub is_progress_note: bool,
    /// The names of the files that a message or a call mentions.
    pub names: Vec<Key>,
    pub tool: Option<ToolProfile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// Before all messages, so that it stays cached whatever happens to them.
    Fixed,
    Message,
    Attachment,
    /// Sent, but not in the transcript.
    Unknown,
}

/// Of a call or its result.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ToolProfile {
    /// The call's place among all calls of the conversation. It is the policy's clock.
    pub number: u32,
    pub effect: Effect,
    /// The file that a call reads or changes, the program that it runs, or else its tool.
    pub topic: Key,
    /// The call reads or writes all of its file.
    pub is_whole_file: bool,
    pub is_todo_list: bool,
    pub has_failed: bool,
    pub is_acknowledgement: bool,
    pub leans_on_earlier_read: bool,
}

pub struct Profiler<'a> {
    numbers: HashMap<&'a str, u32, foldhash::fast::RandomState>,
}

impl<'a> Profiler<'a> {
    pub fn new(conversation: &'a Conversation) -> Self {
        let mut numbers = HashMap::default();
        for id in conversation.items.iter().filter_map(|item| item.block.tool_use_id()) {
            let next = numbers.len() as u32;
            numbers.entry(id).or_insert(next);
        }
        Self { numbers }
    }

    pub fn profile(&self, item: &Item) -> Profile {
        let block = &item.block;
        let place = match item.row.as_ref().map(|row| row.role) {
            Some(Role::Attachment) => Place::Attachment,
            Some(_) => Place::Message,
            None if block.kind == Kind::Unattributed => Place::Unknown,
            None => Place::Fixed,
        };
        let names = match (block.kind, &block.tool) {
            (Kind::ToolInput, Some(tool)) => file_names(&tool.subject),
            (Kind::Prompt | Kind::Interjection | Kind::Reply, _) => file_names(block.text()),
            _ => Vec::new(),
        };
        Profile {
            kind: block.kind,
            place,
            bytes: block.text().len().try_into().unwrap_or(u32::MAX),
            has_media: block.content.images > 0,
            is_stub: item.evicted,
            is_protected: block.is_protected(),
            is_progress_note: item.progress_note().is_some(),
            names,
            tool: self.tool_profile(block),
        }
    }

    fn tool_profile(&self, block: &Block) -> Option<ToolProfile> {
        let tool = block.tool.as_ref()?;
        let (effect, is_result) = (block.effect(), block.kind == Kind::ToolResult);
        let topic = match effect {
            _ if is_result => 0,
            Effect::ReadsFile | Effect::ChangesFile => key(&tool.subject),
            Effect::RunsCommand => key(&program_of(&tool.subject).unwrap_or_default()),
            Effect::Other => key(&tool.name),
        };
        Some(ToolProfile {
            number: *self.numbers.get(tool.use_id.as_str())?,
            effect,
            topic,
            is_whole_file: !is_result && block.covers_whole_file(),
            is_todo_list: block.is_todo_list(),
            has_failed: is_result && block.has_failed(),
            is_acknowledgement: is_result && block.is_acknowledgement(),
            leans_on_earlier_read: block.leans_on_earlier_read(),
        })
    }
}

pub fn key(text: &str) -> Key {
    foldhash::quality::FixedState::default().hash_one(text) as Key
}

/// The words that look like `name.ext`, without their folders.
fn file_names(text: &str) -> Vec<Key> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_' | '-'));
    let is_file_name = |word: &&str| {
        word.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.is_empty() && extension.len() <= 6 && extension.starts_with(|c: char| c.is_ascii_lowercase())
        })
    };
    let mut names = Vec::new();
    for name in words.map(|word| word.trim_end_matches('.')).filter(is_file_name).map(key) {
        if names.len() == MOST_NAMES {
            break;
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
