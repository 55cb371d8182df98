//! Every context that a session has had, as paths through one tree of items.
//!
//! Requests share their common beginning, so keeping them all costs no more than keeping the last.

use super::{Category, Composition, Tokens};
use crate::model::Kind;

/// The newest node of a context. None is the empty context.
pub(super) type Tip = Option<usize>;

/// One item's place in a context.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Slot {
    pub item: usize,
    pub category: Category,
    /// None until a request has carried the item. Sized slots always come first on a path.
    pub tokens: Option<Tokens>,
    pub cleared: bool,
    pub opens_turn: bool,
}

impl Slot {
    pub fn new(item: usize, kind: Kind) -> Self {
        Self { item, category: Category::of(kind), tokens: None, cleared: false, opens_turn: kind.opens_turn() }
    }

    pub fn count(&self) -> u64 {
        self.tokens.map_or(0, Tokens::count)
    }

    pub fn clear(&mut self) {
        (self.tokens, self.cleared) = (self.tokens.map(|_| Tokens::Estimated(0)), true);
    }
}

#[derive(Debug, Clone)]
struct Node {
    slot: Slot,
    previous: Tip,
    /// The sized slots up to and including this one.
    totals: Composition,
    newest_prompt: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Paths(Vec<Node>);

impl Paths {
    pub fn push(&mut self, previous: Tip, slot: Slot) -> Tip {
        let mut totals = self.totals(previous);
        totals[slot.category] += slot.count();
        let newest_prompt = if slot.opens_turn { Some(slot.item) } else { self.newest_prompt(previous) };
        self.0.push(Node { slot, previous, totals, newest_prompt });
        Some(self.0.len() - 1)
    }

    pub fn extend(&mut self, tip: Tip, slots: impl IntoIterator<Item = Slot>) -> Tip {
        slots.into_iter().fold(tip, |tip, slot| self.push(tip, slot))
    }

    pub fn totals(&self, tip: Tip) -> Composition {
        tip.map(|node| self.0[node].totals).unwrap_or_default()
    }

    pub fn newest_prompt(&self, tip: Tip) -> Option<usize> {
        self.0[tip?].newest_prompt
    }

    /// Oldest first.
    pub fn slots(&self, tip: Tip) -> Vec<Slot> {
        let mut slots: Vec<Slot> = self.walk(tip).map(|node| self.0[node].slot).collect();
        slots.reverse();
        slots
    }

    /// The slots that no request has carried, oldest first, and the context that they follow.
    pub fn fresh(&self, tip: Tip) -> (Tip, Vec<Slot>) {
        let nodes = self.fresh_nodes(tip);
        let base = nodes.first().map_or(tip, |first| self.0[*first].previous);
        (base, nodes.iter().map(|node| self.0[*node].slot).collect())
    }

    /// Gives the fresh slots their sizes in place, so that a later rewind to one of them finds it sized.
    pub fn size_fresh(&mut self, tip: Tip, sizes: &[Tokens]) {
        for (node, tokens) in self.fresh_nodes(tip).into_iter().zip(sizes) {
            let mut totals = self.totals(self.0[node].previous);
            let node = &mut self.0[node];
            totals[node.slot.category] += tokens.count();
            (node.slot.tokens, node.totals) = (Some(*tokens), totals);
        }
    }

    /// The path of `tip` with its end changed. The end goes back as long as `reaches` holds for a slot and
    /// the totals up to it, and the cost is that of the end alone. What did not change is shared.
    pub fn edit(
        &mut self,
        tip: Tip,
        reaches: impl Fn(&Slot, &Composition) -> bool,
        change: impl FnOnce(&mut Vec<Slot>),
    ) -> Tip {
        let mut nodes: Vec<usize> =
            self.walk(tip).take_while(|node| reaches(&self.0[*node].slot, &self.0[*node].totals)).collect();
        nodes.reverse();
        let mut slots: Vec<Slot> = nodes.iter().map(|node| self.0[*node].slot).collect();
        change(&mut slots);
        let shared = nodes.iter().zip(&slots).take_while(|(node, slot)| self.0[**node].slot == **slot).count();
        let base = nodes.get(shared).map_or(tip, |changed| self.0[*changed].previous);
        self.extend(base, slots[shared..].iter().copied())
    }

    /// How many slots of `old` are not in `new`, and the slots of `new` that are not in `old`, oldest first.
    pub fn difference(&self, mut old: Tip, mut new: Tip) -> (usize, Vec<Slot>) {
        let (mut dropped, mut added) = (0, Vec::new());
        // A node always has a higher index than those before it on its path.
        while let Some(node) = old.max(new).filter(|_| old != new) {
            if new > old {
                added.push(self.0[node].slot);
                new = self.0[node].previous;
            } else {
                dropped += 1;
                old = self.0[node].previous;
            }
        }
        added.reverse();
        (dropped, added)
    }

    fn fresh_nodes(&self, tip: Tip) -> Vec<usize> {
        let mut nodes: Vec<usize> = self.walk(tip).take_while(|node| self.0[*node].slot.tokens.is_none()).collect();
        nodes.reverse();
        nodes
    }

    fn walk(&self, tip: Tip) -> impl Iterator<Item = usize> {
        std::iter::successors(tip, |node| self.0[*node].previous)
    }
}
