//! Makes rows, and keeps what is behind them from one look to the next.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Row;
use super::followed::{Basis, CostBasis, Followed};
use super::row::{is_at_work, summarise_agent};
use crate::app::App;
use crate::model::clock::{HOUR, MINUTE};
use crate::model::{ItemId, Lifetime, Millis};
use crate::session::{self, Clients, State, Summary};
use crate::store::IndexedFile;

/// For the conversations that no screen shows in depth, the most recently active first. One that does not fit
/// is read again for each appraisal, so the pane's memory does not grow with its sessions.
const ROOM_BYTES: usize = 4 << 20;
const LARGE_TRANSCRIPT: u64 = 3 << 20;

/// How much of a transcript a look needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    /// Only what the index and the ledger have.
    Listed,
    Live,
    Selected,
    Open,
}

/// A conversation that is not held, and is needed.
#[derive(Clone)]
pub struct Load {
    pub indexed: IndexedFile,
    /// The user waits for it. Otherwise it only brings figures up to date, and is paced.
    pub is_urgent: bool,
    /// For one that is too large to hold: the basis of the appraisal to make, and whether it is looked at.
    pub(super) apart: Option<(Basis, bool)>,
}

/// Work that is left for [`Rows::appraise`].
struct Stale {
    summary: Summary,
    depth: Depth,
    basis: Option<Basis>,
    cost_basis: Option<CostBasis>,
}

#[derive(Default)]
pub(super) struct Rows {
    /// Of the last look.
    pub now: Millis,
    pub clients: Clients,
    pub pins: Arc<HashSet<ItemId>>,
    pub followed: HashMap<PathBuf, Followed>,
    /// The rows of what has ended, which stand until the store changes.
    pub settled: HashMap<PathBuf, Row>,
    /// The one most wanted first.
    pub loads: Vec<Load>,
    stale: HashMap<PathBuf, Stale>,
    /// The transcripts that this look has asked for, with their last activity.
    seen: HashMap<PathBuf, (Depth, Millis)>,
}

impl Rows {
    pub fn begin_look(&mut self) {
        self.loads.clear();
        self.stale.clear();
        self.seen.clear();
    }

    /// Drops what this look has not needed, and the conversations for which there is no room.
    pub fn end_look(&mut self) {
        self.followed.retain(|path, _| self.seen.contains_key(path));
        let mut seen: Vec<(&PathBuf, &(Depth, Millis))> = self.seen.iter().collect();
        seen.sort_by_key(|(_, rank)| Reverse(**rank));
        let mut room = ROOM_BYTES;
        for (path, (depth, _)) in seen {
            let Some(followed) = self.followed.get_mut(path) else { continue };
            match depth {
                Depth::Open => continue,
                Depth::Listed => followed.keep_only_cost(),
                _ if followed.bytes_held() <= room => room -= followed.bytes_held(),
                _ => followed.let_go(),
            }
            followed.drop_spare();
        }
        // Of the paced ones, that which was loaded longest ago, so that a busy session starves no other.
        let loaded_at = |load: &Load| self.followed.get(&load.indexed.file.path).and_then(|it| it.loaded_at);
        self.loads.sort_by_key(|load| (!load.is_urgent).then(|| loaded_at(load)));
    }

    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    pub fn appraise(&mut self, app: &App) -> Result<()> {
        for (path, stale) in self.stale.drain() {
            let Some(followed) = self.followed.get_mut(&path) else { continue };
            if let Some(basis) = stale.basis {
                followed.appraise(app, &stale.summary, basis, stale.depth >= Depth::Selected)?;
            }
            if let Some(basis) = stale.cost_basis {
                followed.add_up(app, &stale.summary, basis, self.now)?;
            }
        }
        Ok(())
    }

    /// With its running subagents. `depth` tells how much is needed of each.
    pub fn session(&mut self, app: &App, summary: Summary, depth: &dyn Fn(&Summary) -> Depth) -> Result<Row> {
        let agents = if summary.is_live() { session::known_subagents(app, summary.id())? } else { Vec::new() };
        let (mut working, now) = (Vec::new(), self.now);
        for agent in agents.iter().filter(|agent| is_at_work(agent, now)) {
            let agent = summarise_agent(app, &self.clients, &summary, agent.clone(), now)?;
            working.push(self.row(app, depth(&agent), agent, &[])?);
        }
        // In the order of their ids, so that they do not change places as they take turns.
        working.sort_by_key(Row::context);
        Ok(Row { agents: working, ..self.row(app, depth(&summary), summary, &agents)? })
    }

    /// Every subagent of a session, at work or not.
    pub fn agents(&mut self, app: &App, parent: &Summary) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for agent in session::known_subagents(app, parent.id())? {
            let agent = summarise_agent(app, &self.clients, parent, agent, self.now)?;
            rows.push(self.row(app, if agent.is_live() { Depth::Live } else { Depth::Listed }, agent, &[])?);
        }
        Ok(rows)
    }

    pub fn row(&mut self, app: &App, depth: Depth, mut summary: Summary, agents: &[IndexedFile]) -> Result<Row> {
        let path = summary.indexed.file.path.clone();
        let rank = self.seen.entry(path.clone()).or_insert((depth, summary.digest.last_activity));
        rank.0 = rank.0.max(depth);
        let settled = self.settled.get(&path).filter(|row| row.summary.indexed == summary.indexed);
        if let Some(row) = settled.filter(|_| depth == Depth::Listed) {
            return Ok(row.clone());
        }
        let cost_basis = self.follow_cost(app, &path, &summary, agents)?;
        let basis = if depth > Depth::Listed { self.follow_context(app, &path, &summary, depth)? } else { None };
        let is_current = basis.is_none() && cost_basis.is_none();
        if !is_current {
            self.stale.insert(path.clone(), Stale { summary: summary.clone(), depth, basis, cost_basis });
        }

        let followed = self.followed.entry(path.clone()).or_default();
        let reading = if depth > Depth::Listed { followed.complete(&mut summary) } else { None };
        let mut row = Row::new(app, &self.clients, summary, followed.cost())?;
        reading.into_iter().for_each(|reading| row.read(reading));
        if depth == Depth::Listed && is_current {
            self.settled.insert(path, row.clone());
        }
        Ok(row)
    }

    /// Returns the new basis if the cost is out of date.
    fn follow_cost(
        &mut self,
        app: &App,
        path: &Path,
        summary: &Summary,
        agents: &[IndexedFile],
    ) -> Result<Option<CostBasis>> {
        let files = || std::iter::once(&summary.indexed).chain(agents);
        let is_spending = files().any(|file| self.now - file.digest.last_activity < HOUR + MINUTE);
        let cursors = files().map(|file| file.digest.cursor).collect();
        let basis = CostBasis { cursors, minute: is_spending.then_some(self.now / MINUTE) };
        let followed = self.followed.entry(path.to_owned()).or_default();
        match followed.cost_basis() {
            None => followed.add_up(app, summary, basis, self.now).map(|()| None),
            Some(known) => Ok((*known != basis).then_some(basis)),
        }
    }

    /// Returns the new basis if the appraisal is out of date and can be made.
    fn follow_context(&mut self, app: &App, path: &Path, summary: &Summary, depth: Depth) -> Result<Option<Basis>> {
        let idle = self.now - summary.digest.last_request.unwrap_or_default();
        let basis = Basis {
            cursor: summary.indexed.digest.cursor,
            receipts: app.store.receipts(&summary.indexed.context())?,
            pins: self.pins.clone(),
            is_cache_cold: idle > Lifetime::new(summary.digest.cache_lasts_1h).millis(),
        };
        let (followed, is_focused) = (self.followed.entry(path.to_owned()).or_default(), depth >= Depth::Selected);
        // It may be let go at the end of this look.
        let is_just_loaded = followed.is_unread();
        followed.read_on(app, summary, is_focused);
        if is_just_loaded || followed.is_incomplete(is_focused) {
            followed.appraise(app, summary, basis.clone(), is_focused)?;
        }
        let is_stale = followed.basis() != Some(&basis);
        if followed.session().is_some() {
            return Ok(is_stale.then_some(basis));
        }
        let has_news =
            followed.basis().is_some_and(|known| known.receipts != basis.receipts || known.pins != basis.pins);
        let is_awaited = has_news || (is_stale && summary.state == State::Waiting);
        let is_urgent = depth == Depth::Open || followed.is_incomplete(is_focused) || is_awaited;
        if (is_urgent || is_stale) && followed.failure(summary).is_none() {
            let originals: u64 = summary.lineage.copy_links().iter().map(|link| link.parent_bytes).sum();
            let is_large = followed.is_large || originals + basis.cursor.offset > LARGE_TRANSCRIPT;
            let apart = (is_large && depth != Depth::Open).then_some((basis, is_focused));
            let load = Load { indexed: summary.indexed.clone(), is_urgent, apart };
            self.loads.insert(if is_focused { 0 } else { self.loads.len() }, load);
        }
        Ok(None)
    }
}
