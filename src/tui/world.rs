//! What the monitor has told us, and what else all screens share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::app::Setup;
use crate::index::ingest::{Problems, Progress};
use crate::memory::{self, Selection};
use crate::model::{ContextId, ItemId, Kind, Millis};
use crate::monitor::{Board, Opened, Row, stands_for};

pub struct World {
    pub setup: Arc<Setup>,
    pub now: Millis,
    pub is_demo: bool,
    /// None until the monitor's first look.
    pub board: Option<Board>,
    /// The sessions of the screens that are open.
    pub opened: Vec<Arc<Opened>>,
    /// None until the first scan has ended.
    pub problems: Option<Problems>,
    pub scanning: Option<Progress>,
    pub polling: Option<String>,
    pub trouble: Option<String>,
    pub marks: Marks,
}

impl World {
    pub fn new(setup: Arc<Setup>, now: Millis, is_demo: bool) -> Self {
        Self {
            setup,
            now,
            is_demo,
            board: None,
            opened: Vec::new(),
            problems: None,
            scanning: None,
            polling: None,
            trouble: None,
            marks: Marks::default(),
        }
    }

    pub fn rows(&self) -> &[Row] {
        self.board.as_ref().map_or(&[], |board| &board.rows)
    }

    /// The context's row, or that of the copy which took its place.
    pub fn row(&self, context: &ContextId) -> Option<&Row> {
        let rows = || self.rows().iter().flat_map(Row::with_agents);
        let candidates = || rows().filter(|row| stands_for(&row.summary, context));
        candidates().find(|row| row.summary.id() == context.session).or_else(|| candidates().next())
    }

    /// As [`Self::row`], but also for what is open and not in the list.
    pub fn row_of_screen(&self, target: &ContextId) -> Option<&Row> {
        self.opened(target).map(|opened| &opened.row).or_else(|| self.row(target))
    }

    pub fn longest_waiting(&self) -> Option<&Row> {
        let waits = self.rows().iter().filter_map(|row| Some((row.need()?.since, row)));
        waits.min_by_key(|(since, _)| *since).map(|(_, row)| row)
    }

    pub fn opened(&self, target: &ContextId) -> Option<&Arc<Opened>> {
        self.opened.iter().find(|opened| opened.target == *target)
    }
}

/// The items picked for eviction, all of one session.
#[derive(Debug, Default)]
pub struct Marks {
    pub target: Option<ContextId>,
    pub items: HashSet<ItemId>,
    /// What evicting them would free, as the planner has it.
    pub saving: u64,
}

impl Marks {
    /// Marks `items`, or unmarks them if all are marked.
    pub fn toggle(&mut self, opened: &Opened, items: &[ItemId]) {
        if self.target.as_ref() != Some(&opened.target) {
            *self = Self { target: Some(opened.target.clone()), ..Self::default() };
        }
        if items.iter().all(|id| self.items.contains(id)) {
            self.items.retain(|id| !items.contains(id));
        } else {
            self.items.extend(items);
        }
        self.recount(opened);
    }

    pub fn recount(&mut self, opened: &Opened) {
        if self.target.as_ref() == Some(&opened.target) && !self.items.is_empty() {
            let items: Vec<ItemId> = self.items.iter().copied().collect();
            let plan = memory::evict(opened.conversation(), Selection::Only(&items), &opened.pins);
            self.saving = plan.tokens_before.saturating_sub(plan.tokens_after);
        }
    }

    pub fn of(&self, target: &ContextId) -> Option<&HashSet<ItemId>> {
        (self.target.as_ref() == Some(target) && !self.items.is_empty()).then_some(&self.items)
    }
}

/// Where an item stands in the coming request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Evictable,
    /// It can be evicted, but not pinned.
    Thinking,
    Evicted,
    Stays(&'static str),
}

/// Of every item that is still in the context, if only as a stub.
pub fn standings(opened: &Opened) -> HashMap<ItemId, Standing> {
    let parts = opened.conversation().next_context();
    let standing = |item: &crate::context::Item| match crate::policy::why_it_stays(item, opened.pins.contains(&item.id))
    {
        _ if item.evicted => Standing::Evicted,
        Some(reason) => Standing::Stays(reason),
        None if item.block.kind == Kind::Thinking => Standing::Thinking,
        None => Standing::Evictable,
    };
    parts.iter().filter(|part| !part.cleared).map(|part| (part.item.id, standing(part.item))).collect()
}
