//! Makes rows, and keeps what is behind them from one look to the next.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::Row;
use super::followed::{Basis, Followed};
use super::row::{is_at_work, summarise_agent};
use crate::app::App;
use crate::model::clock::{HOUR, MINUTE};
use crate::model::{ItemId, Millis};
use crate::session::{self, Clients, Summary};
use crate::store::IndexedFile;

#[derive(Default)]
pub(super) struct Rows {
    /// Of the last look.
    pub now: Millis,
    pub clients: Clients,
    pub pins: Arc<HashSet<ItemId>>,
    pub followed: HashMap<PathBuf, Followed>,
    /// The rows of what has ended, which stand until the store changes.
    pub settled: HashMap<PathBuf, Row>,
    /// The conversations that are missing, most wanted first.
    pub missing: Vec<IndexedFile>,
    /// The appraisals that are out of date.
    pub stale: HashMap<PathBuf, (Summary, Basis)>,
    /// The transcripts that this look has asked for, and whether it needs their conversations.
    seen: HashMap<PathBuf, bool>,
}

impl Rows {
    pub fn begin_look(&mut self) {
        self.missing.clear();
        self.stale.clear();
        self.seen.clear();
    }

    /// Drops what this look has not needed. `open` is the transcript that a screen shows in depth.
    pub fn end_look(&mut self, open: Option<&Path>) {
        self.followed.retain(|path, followed| {
            match self.seen.get(path) {
                None => return false,
                Some(false) => followed.let_go(),
                Some(true) if open != Some(path) => followed.slim(),
                Some(true) => {}
            }
            true
        });
    }

    /// `is_focused` tells, for the session and for each of its subagents, whether the user is looking at it.
    pub fn session(&mut self, app: &App, summary: Summary, is_focused: &dyn Fn(&Summary) -> bool) -> Result<Row> {
        let agents = if summary.is_live() { session::known_subagents(app, summary.id())? } else { Vec::new() };
        let (mut working, now) = (Vec::new(), self.now);
        for agent in agents.iter().filter(|agent| is_at_work(agent, now)) {
            let agent = summarise_agent(app, &self.clients, &summary, agent.clone(), now)?;
            let is_focused = is_focused(&agent);
            working.push(self.row(app, agent, &[], is_focused)?);
        }
        // In the order of their ids, so that they do not change places as they take turns.
        working.sort_by_key(Row::context);
        let is_focused = is_focused(&summary);
        Ok(Row { agents: working, ..self.row(app, summary, &agents, is_focused)? })
    }

    /// Every subagent of a session, at work or not.
    pub fn agents(&mut self, app: &App, parent: &Summary) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for agent in session::known_subagents(app, parent.id())? {
            let agent = summarise_agent(app, &self.clients, parent, agent, self.now)?;
            rows.push(self.row(app, agent, &[], false)?);
        }
        Ok(rows)
    }

    pub fn row(&mut self, app: &App, mut summary: Summary, agents: &[IndexedFile], is_focused: bool) -> Result<Row> {
        let path = summary.indexed.file.path.clone();
        let needs_conversation = is_focused || summary.is_live();
        *self.seen.entry(path.clone()).or_default() |= needs_conversation;
        let settled = self.settled.get(&path).filter(|row| row.summary.indexed == summary.indexed);
        if let Some(row) = settled.filter(|_| !needs_conversation) {
            return Ok(row.clone());
        }

        let basis = self.basis(app, &summary, agents, is_focused)?;
        let followed = self.followed.entry(path.clone()).or_default();
        followed.read_on(app, &summary);
        if needs_conversation && followed.session().is_none() && followed.failure(&summary).is_none() {
            self.missing.insert(if is_focused { 0 } else { self.missing.len() }, summary.indexed.clone());
        }
        if followed.lacks_appraisal() {
            followed.appraise(app, &summary, basis.clone(), self.now)?;
        }
        let is_appraised = followed.is_appraised(&basis);
        if !is_appraised {
            self.stale.insert(path.clone(), (summary.clone(), basis));
        }

        let cost = followed.complete(&mut summary);
        let mut row = Row::new(app, &self.clients, summary, cost)?;
        if let Some(session) = followed.session().filter(|_| row.summary.is_live()) {
            row.read(&session.conversation);
        }
        if needs_conversation || !is_appraised {
            self.settled.remove(&path);
        } else {
            self.settled.insert(path, row.clone());
        }
        Ok(row)
    }

    fn basis(&self, app: &App, summary: &Summary, agents: &[IndexedFile], is_focused: bool) -> Result<Basis> {
        let files = || std::iter::once(&summary.indexed).chain(agents);
        let is_spending = files().any(|file| self.now - file.digest.last_activity < HOUR + MINUTE);
        Ok(Basis {
            cursors: files().map(|file| file.digest.cursor).collect(),
            receipts: app.store.receipts(&summary.indexed.context())?,
            pins: self.pins.clone(),
            is_focused,
            minute: is_spending.then_some(self.now / MINUTE),
        })
    }
}
