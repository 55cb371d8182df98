//! The sessions on the board, and the one that is open. It has no threads of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};

use super::followed::{Appraised, Basis, Followed};
use super::row::summarise_agent;
use super::rows::{Depth, Load, Rows};
use super::{Board, Focus, Opened, Preview, Row, Update};
use crate::app::App;
use crate::index::ingest;
use crate::model::clock::MINUTE;
use crate::model::{ContextId, Millis};
use crate::session::{self, Clients, Session, Summary, reported};
use crate::store::IndexedFile;
use crate::transcript::TranscriptFile;

const RECENT: usize = 50;

#[derive(Default)]
pub struct Tracker {
    focus: Focus,
    rows: Rows,
    /// The ended sessions to list. Finding them goes through all history, so not for each new line.
    ended: Option<Vec<Summary>>,
    board: Option<Board>,
    opened: Option<Arc<Opened>>,
    revision: u64,
}

impl Tracker {
    /// Brings everything up to date but for what it leaves to [`Self::next_load`] and [`Self::appraise`], and
    /// returns what changed.
    pub fn refresh(&mut self, app: &App, now: Millis) -> Result<Vec<Update>> {
        self.read_clients(app, now);
        self.rows.pins = Arc::new(app.store.pins()?);
        self.rows.begin_look();
        let mut updates = Vec::new();
        if let Some(target) = self.focus.open.clone() {
            match self.open(app, &target) {
                Ok(opened) => updates.extend(opened.map(Update::Opened)),
                Err(error) => updates.push(Update::NotOpened(target, format!("{error:#}"))),
            }
        }
        let mut rows = Vec::new();
        for summary in self.list(app)? {
            rows.push(self.rows.session(app, summary, &|summary| self.focus.depth(summary))?);
        }
        let board = Board { preview: self.preview(&rows), rows, quotas: reported::quotas(app)? };
        self.rows.end_look();
        if self.board.as_ref() != Some(&board) {
            self.board = Some(board.clone());
            updates.push(Update::Board(board));
        }
        Ok(updates)
    }

    /// For when more may have changed than the transcripts and states of the live sessions.
    pub fn look_at_history_again(&mut self) {
        self.ended = None;
        self.rows.settled.clear();
    }

    pub fn has_changed(&mut self, file: &TranscriptFile) {
        let mut live = self.board.iter().flat_map(|board| &board.rows).filter(|row| row.summary.is_live());
        if !live.any(|row| file.session.as_deref() == Some(row.summary.id())) {
            self.look_at_history_again();
        }
    }

    /// Opening a session again must publish it again: whoever had it may have let it go.
    pub fn set_focus(&mut self, focus: Focus) {
        if focus.open != self.focus.open {
            self.opened = None;
        }
        if focus.filter != self.focus.filter {
            self.ended = None;
        }
        self.focus = focus;
    }

    /// Where the live sessions' subagents are written. One that began before a copy stays with the original.
    pub(super) fn live_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for Row { summary, .. } in self.board.iter().flat_map(|board| &board.rows).filter(|row| row.summary.is_live()) {
            let ids = summary.lineage.session_and_originals().into_iter();
            folders.extend(ids.map(|id| summary.indexed.file.path.with_file_name(id)));
        }
        folders.sort();
        folders
    }

    pub fn next_load(&self) -> Option<&Load> {
        self.rows.loads.first()
    }

    pub fn adopt(&mut self, indexed: &IndexedFile, loaded: Result<Session>) {
        self.just_loaded(indexed).adopt(indexed.digest.cursor, loaded);
    }

    pub(super) fn adopt_appraisal(&mut self, indexed: &IndexedFile, basis: Basis, appraised: Appraised) {
        self.just_loaded(indexed).take(basis, appraised);
    }

    fn just_loaded(&mut self, indexed: &IndexedFile) -> &mut Followed {
        let followed = self.rows.followed.entry(indexed.file.path.clone()).or_default();
        followed.loaded_at = Some(Instant::now());
        followed
    }

    pub fn has_stale_appraisals(&self) -> bool {
        self.rows.is_stale()
    }

    /// Works out the costs, the findings and what an eviction would free, where they are out of date.
    pub fn appraise(&mut self, app: &App) -> Result<()> {
        self.rows.appraise(app)
    }

    /// Whether a client came or went, a live transcript changed or time has passed, with no event to say so.
    /// Far cheaper than a refresh.
    pub fn is_behind(&self, app: &App, now: Millis) -> bool {
        let has_changed = |summary: &Summary| match ingest::refresh_file(app, &summary.indexed.file) {
            Ok(Some(indexed)) => indexed != summary.indexed || self.rows.clients.state(&indexed) != summary.state,
            _ => true,
        };
        let rows = || self.board.iter().flat_map(|board| &board.rows);
        let is_spending = rows().any(|row| row.cost.last_hour.requests > 0);
        let is_unlisted = |session: &str| rows().all(|row| row.summary.id() != session);
        let mut at_work = self.rows.clients.running.iter().filter(|client| client.working == Some(true));
        at_work.any(|client| is_unlisted(&client.session))
            || (is_spending && now / MINUTE != self.rows.now / MINUTE)
            || Clients::read(&app.paths.claude_dirs) != self.rows.clients
            || rows().map(|row| &row.summary).filter(|summary| summary.is_live()).any(has_changed)
    }

    fn read_clients(&mut self, app: &App, now: Millis) {
        let clients = Clients::read(&app.paths.claude_dirs);
        let [old, new] = [&self.rows.clients, &clients].map(|clients| clients.running.iter().map(|it| &it.session));
        if !old.eq(new) || now / MINUTE != self.rows.now / MINUTE {
            self.look_at_history_again();
        }
        (self.rows.clients, self.rows.now) = (clients, now);
    }

    fn list(&mut self, app: &App) -> Result<Vec<Summary>> {
        if let Some(ended) = &self.ended {
            let was_live = || self.board.iter().flat_map(|board| &board.rows).filter(|row| row.summary.is_live());
            let unregistered = was_live().filter(|row| row.client.is_none());
            let files = unregistered.filter_map(|row| ingest::refresh_file(app, &row.summary.indexed.file).ok()?);
            let live = session::list(app, &self.rows.clients, files.collect())?;
            if live.len() == was_live().count() && live.iter().all(Summary::is_live) {
                return Ok([live, ended.clone()].concat());
            }
        }
        let listed = session::list(app, &self.rows.clients, session::recent(app, &self.focus.filter, RECENT)?)?;
        self.ended = Some(listed.iter().filter(|summary| !summary.is_live()).cloned().collect());
        Ok(listed)
    }

    fn preview(&self, rows: &[Row]) -> Option<Preview> {
        let selected = self.focus.selected.as_ref()?;
        let row = rows.iter().flat_map(Row::with_agents).find(|row| stands_for(&row.summary, selected))?;
        let followed = self.rows.followed.get(&row.summary.indexed.file.path)?;
        Some(Preview { context: row.context(), growth: followed.growth()?.clone(), findings: followed.findings()? })
    }

    /// None while it is being loaded, and if it has not changed.
    fn open(&mut self, app: &App, target: &ContextId) -> Result<Option<Arc<Opened>>> {
        let summary = self.resolve(app, target)?.context("This session's transcript is gone.")?;
        let path = summary.indexed.file.path.clone();
        let (row, agents) = if target.is_main() {
            let agents = self.rows.agents(app, &summary)?;
            (self.rows.session(app, summary, &|summary| self.focus.depth(summary))?, agents)
        } else {
            (self.rows.row(app, Depth::Open, summary, &[])?, Vec::new())
        };
        let Some(followed) = self.rows.followed.get(&path) else { return Ok(None) };
        if let Some(cause) = followed.failure(&row.summary) {
            bail!("{cause}");
        }
        let (Some(session), Some(growth), Some(findings)) =
            (followed.session(), followed.growth(), followed.findings())
        else {
            return Ok(None);
        };
        let pins = self.rows.pins.clone();
        if self.opened.as_ref().is_some_and(|old| {
            old.row == row && old.pins == pins && old.agents == agents && Arc::ptr_eq(&old.findings, &findings)
        }) {
            return Ok(None);
        }
        let (session, growth, rebuilds) = (session.clone(), growth.clone(), session.conversation.cache_rebuilds());
        self.revision += 1;
        let (target, revision) = (target.clone(), self.revision);
        self.opened =
            Some(Arc::new(Opened { target, revision, row, session, growth, findings, rebuilds, pins, agents }));
        Ok(self.opened.clone())
    }

    fn resolve(&self, app: &App, target: &ContextId) -> Result<Option<Summary>> {
        let clients = &self.rows.clients;
        let parent = match session::find_known(app, &target.session)? {
            Some(indexed) if clients.of(&target.session).is_none() => Some(session::newest_copy(app, indexed)?),
            running => running,
        };
        let parent = parent.map(|indexed| Summary::new(app, indexed, clients)).transpose()?;
        if target.is_main() {
            return Ok(parent);
        }
        let agent = app.store.subagents(&target.session)?.into_iter().find(|file| file.file.agent == target.agent);
        match (agent, parent) {
            (Some(agent), Some(parent)) => summarise_agent(app, clients, &parent, agent, self.rows.now).map(Some),
            (Some(agent), None) => Summary::new(app, agent, clients).map(Some),
            (None, _) => Ok(None),
        }
    }
}

impl Focus {
    fn depth(&self, summary: &Summary) -> Depth {
        let is = |context: &Option<ContextId>| context.as_ref().is_some_and(|context| stands_for(summary, context));
        match summary.is_live() {
            _ if is(&self.open) => Depth::Open,
            _ if is(&self.selected) => Depth::Selected,
            true => Depth::Live,
            false => Depth::Listed,
        }
    }
}

/// Whether `summary` is of `context`, or of the copy that took its place.
pub fn stands_for(summary: &Summary, context: &ContextId) -> bool {
    let is_session = summary.id() == context.session || summary.lineage.originals().any(|id| *id == context.session);
    is_session && summary.indexed.file.agent == context.agent
}
