//! Puts a row after its parent. Some clients write a quick reply before the prompt that it answers.

use std::collections::VecDeque;

use super::Conversation;
use crate::transcript::Entry;

/// How far ahead a parent is looked for, before it counts as missing.
const LOOKAHEAD: usize = 64;

/// Takes entries in the order of their file. Call [`Feed::finish`] after the last.
pub struct Feed<'a> {
    conversation: &'a mut Conversation,
    held: VecDeque<Entry>,
    awaited: Vec<String>,
}

impl<'a> Feed<'a> {
    pub fn new(conversation: &'a mut Conversation) -> Self {
        Self { conversation, held: VecDeque::new(), awaited: Vec::new() }
    }

    pub fn push(&mut self, entry: Entry) {
        self.held.push_back(entry);
        self.release(LOOKAHEAD);
    }

    /// Returns the parents that may yet be written. If one is, its children were taken too early, and the
    /// conversation must be built again.
    pub fn finish(mut self) -> Vec<String> {
        self.release(0);
        self.awaited
    }

    fn release(&mut self, patience: usize) {
        while !self.held.is_empty() {
            let (oldest, missing) = self.oldest_ancestor();
            if missing.is_some() && self.held.len() <= patience {
                return;
            }
            self.awaited.extend(missing.filter(|_| patience == 0));
            if let Some(entry) = self.held.remove(oldest) {
                self.conversation.push(entry);
            }
        }
    }

    /// The held entry that the first one descends from, and its parent if that is nowhere to be seen.
    fn oldest_ancestor(&self) -> (usize, Option<String>) {
        let mut index = 0;
        for _ in 0..self.held.len() {
            let unknown = |parent: &&String| !self.conversation.builder.rows.contains_key(*parent);
            let Some(parent) = self.held[index].parent.as_ref().filter(unknown) else { return (index, None) };
            match self.held.iter().position(|entry| entry.uuid.as_ref() == Some(parent)) {
                Some(older) => index = older,
                None => return (index, Some(parent.clone())),
            }
        }
        // The parents form a cycle, so the file's order is the best there is.
        (0, None)
    }
}
