//! Which branch of a transcript a row is on, and what a rewind leaves behind.

use super::path::Tip;
use super::{Conversation, MarkKind};
use crate::transcript::{Body, Entry};

impl Conversation {
    /// Forks within a turn are parallel calls or bookkeeping, and all of it is sent. Only a parent in
    /// another turn is another branch.
    pub(super) fn base_for(&self, entry: &Entry) -> Tip {
        let opens_turn =
            matches!(&entry.body, Body::Message(message) if message.blocks.iter().any(|block| block.kind.opens_turn()));
        // A row that a rewrite writes again may still name the parent that it had.
        let is_written_again = self.builder.replay_until.is_some_and(|until| self.builder.time <= until);
        let parent = match &entry.parent {
            Some(parent) => {
                let placed = self.builder.rows.get(parent);
                let counts = placed.filter(|placed| placed.boundaries == self.builder.boundaries || !is_written_again);
                counts.map(|placed| placed.tip)
            }
            None if opens_turn && entry.uuid.is_some() && !self.builder.rows.is_empty() => {
                Some(self.builder.after_boundary)
            }
            None => None,
        };
        parent.filter(|tip| self.is_in_another_turn(*tip)).unwrap_or(self.tip)
    }

    fn is_in_another_turn(&self, tip: Tip) -> bool {
        self.paths.newest_prompt(tip) != self.paths.newest_prompt(self.tip)
    }

    /// Leaves the turns after `row` behind, even across a boundary. A transcript shows a rewind only with the
    /// next thing written.
    pub fn rewind_to(&mut self, row: &str) {
        let (tip, marks) = (self.builder.rows.get(row).map(|placed| placed.tip), self.marks.len());
        if let Some(tip) = tip.filter(|tip| self.is_in_another_turn(*tip)) {
            self.switch_branch(tip);
        }
        // Older clients leave the `/compact` command itself behind, which is no rewind.
        if self.turns.last().is_none_or(|turn| !turn.rewound) {
            self.marks.truncate(marks);
        }
    }

    pub(super) fn switch_branch(&mut self, base: Tip) {
        for (from, to, rewound) in [(base, self.tip, true), (self.tip, base, false)] {
            let items = self.paths.difference(from, to).1.into_iter().map(|slot| &self.items[slot.item]);
            for item in items.filter(|item| item.block.kind.is_assistants()) {
                let index = item.turn.checked_sub(self.turns_before + 1);
                if let Some(turn) = index.and_then(|index| self.turns.get_mut(index as usize)) {
                    turn.rewound = rewound;
                }
            }
        }
        // A compaction may have left nothing of a turn in either context.
        if let Some(newest) = self.newest_turn_in(base) {
            let later = self.turns.iter_mut().rev().take_while(|turn| turn.number > newest);
            later.for_each(|turn| turn.rewound = true);
        }
        self.check_shape_of(base);
        self.tip = base;
        self.builder.waiting = None;
        if self.marks.last().is_none_or(|mark| (mark.kind, mark.request) != (MarkKind::Rewind, self.requests.len())) {
            self.mark(MarkKind::Rewind);
        }
    }

    /// None if the context does not tell. A command that the model never saw counts toward the turn after it.
    fn newest_turn_in(&self, tip: Tip) -> Option<u32> {
        let prompt = &self.items[self.paths.newest_prompt(tip)?];
        let turn = self.turn(prompt.turn)?;
        // The command of a rewrite in place follows the turn whose number it has, whatever its time says.
        let ends_rewrite = prompt.replayed && prompt.block.is_compact_command();
        let was_answered = ends_rewrite || turn.prompt == Some(prompt.id) || prompt.time >= turn.time;
        Some(turn.number - u32::from(!was_answered))
    }
}
