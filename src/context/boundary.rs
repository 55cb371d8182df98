//! A boundary, which the client's compaction or one of our rewrites leaves, and the rows written again after it.

use super::path::Slot;
use super::{Conversation, Item, MarkKind, Tokens};
use crate::model::{Kind, Millis};
use crate::transcript::Boundary;

/// An item as it stood before the last boundary.
#[derive(Debug, Clone, Copy)]
pub(super) struct Earlier {
    pub item: usize,
    pub tokens: Tokens,
}

/// Rows that the client's compaction kept without writing them again.
#[derive(Debug, Clone)]
pub(super) struct Preserved {
    /// The row that they are to follow.
    pub anchor: String,
    tail: String,
    slots: Vec<Slot>,
}

impl Conversation {
    /// Begins a copy, which was made at `time` from all that has been read. No row of it has a parent before it.
    pub fn begin_copy(&mut self, time: Millis) {
        self.builder.time = time;
        self.cross_boundary(&Boundary::default());
        self.builder.rows.clear();
    }

    pub(super) fn cross_boundary(&mut self, boundary: &Boundary) {
        let slots = self.paths.slots(self.tip);
        let sizes: Vec<Tokens> = self.next_context().iter().map(|part| part.tokens).collect();
        self.builder.unrewritten = Some(sizes.iter().map(|tokens| tokens.count()).sum());
        for (slot, tokens) in slots.iter().zip(sizes).filter(|(slot, _)| !slot.cleared) {
            self.builder.earlier.insert(self.items[slot.item].content, Earlier { item: slot.item, tokens });
        }
        self.builder.preserved = boundary.preserved.as_ref().and_then(|[head, tail, anchor]| {
            let first_item = self.builder.rows.get(head)?.first_item;
            let mut kept = self.paths.slots(self.builder.rows.get(tail)?.tip);
            kept.retain(|slot| slot.item >= first_item && self.items[slot.item].row.is_some());
            let slots = kept.into_iter().map(|slot| Slot { tokens: None, ..slot }).collect();
            Some(Preserved { anchor: anchor.clone(), tail: tail.clone(), slots })
        });
        self.tip = self.paths.extend(None, slots.into_iter().filter(|slot| self.items[slot.item].standing));
        self.builder.after_boundary = self.tip;
        self.builder.boundaries += 1;
        // With no turn before it, as in a fork whose origin is gone, what follows is all that there is of them.
        let has_past = self.turn_count() > 0;
        self.builder.replay_until = has_past.then_some(self.builder.time);
        self.builder.replayed_prompt = None;
        self.mark(MarkKind::Rewrite);
    }

    /// From here on the kept rows stand after their anchor, for any row that names one as its parent.
    pub(super) fn add_preserved(&mut self, Preserved { tail, slots, .. }: Preserved) {
        let mut moved = Vec::new();
        for slot in slots {
            self.tip = self.paths.push(self.tip, slot);
            let uuid = self.items[slot.item].row.as_ref().and_then(|row| row.uuid.clone());
            moved.extend(uuid.map(|uuid| (uuid, self.tip)));
        }
        for (uuid, tip) in moved.into_iter().chain([(tail, self.tip)]) {
            if let Some(placed) = self.builder.rows.get_mut(&uuid) {
                (placed.tip, placed.boundaries) = (tip, self.builder.boundaries);
            }
        }
    }

    /// A boundary is the client's own if a new summary follows it.
    pub(super) fn note_summary(&mut self, summary: &Item) {
        if let Some(mark) = self.marks.last_mut()
            && (mark.kind, mark.request) == (MarkKind::Rewrite, self.requests.len())
            && !self.builder.earlier.contains_key(&summary.content)
        {
            mark.kind = MarkKind::Compaction;
        }
    }

    /// Gives a row that a rewrite wrote again the turn, time and size that it had.
    pub(super) fn recognise(&mut self, item: &mut Item) {
        let builder = &mut self.builder;
        if item.block.kind.opens_turn() {
            let with = |id| builder.prompts.get(&id).map_or(&[][..], Vec::as_slice);
            let same_text = with(item.content);
            let next = same_text.partition_point(|prompt| Some(*prompt) <= builder.replayed_prompt);
            if let Some(&index) = with(item.id).first().or(same_text.get(next)) {
                (item.id, item.time) = (self.items[index].id, self.items[index].time);
                builder.replayed_prompt = Some(index);
            }
        }
        item.turn = builder.replayed_prompt.map_or(0, |prompt| self.items[prompt].turn);
        if let Some(earlier) = builder.earlier.get(&item.content) {
            item.known_size = Some(earlier.tokens);
            item.time = item.time.min(self.items[earlier.item].time);
        }
    }

    /// Notes on the last boundary's mark what it saved, now that a request has shown it.
    pub(super) fn record_saving(&mut self, context: u64) {
        let Some(unrewritten) = self.builder.unrewritten.take() else { return };
        let (_, fresh) = self.paths.fresh(self.tip);
        // Only a new prompt, and what came with it, would have been sent without the boundary too.
        let is_new = |slot: &Slot| {
            let item = &self.items[slot.item];
            let restated = item.row.as_ref().is_none_or(|row| row.restated);
            !item.replayed && item.first_size.is_none() && !restated && item.block.kind != Kind::Summary
        };
        let is_prompt =
            |slot: &Slot| slot.opens_turn && is_new(slot) && !self.items[slot.item].block.is_compact_command();
        let sizes = fresh.iter().zip(self.forecast(&fresh).sizes).skip_while(|(slot, _)| !is_prompt(slot));
        let added: u64 = sizes.filter(|(slot, _)| is_new(slot)).map(|(_, tokens)| tokens.count()).sum();
        if let Some(mark) =
            self.marks.iter_mut().rfind(|mark| matches!(mark.kind, MarkKind::Rewrite | MarkKind::Compaction))
        {
            mark.freed = Some((unrewritten + added) as i64 - context as i64);
        }
    }
}
