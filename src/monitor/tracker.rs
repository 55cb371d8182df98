//! The sessions on the board, and the conversations behind them. It has no threads of its own.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::board::is_at_work;
use super::{Board, Focus, Opened, Row, Update};
use crate::actions;
use crate::app::App;
use crate::model::ContextId;
use crate::model::ItemId;
use crate::session::{self, Clients, Session, State, Summary, reported};
use crate::store::{IndexedFile, Receipt};
use crate::transcript::Cursor;

const RECENT: usize = 50;
/// An ended session above this size is read in depth only when it is selected.
const GLANCE_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub struct Tracker {
    focus: Focus,
    clients: Clients,
    pins: Arc<HashSet<ItemId>>,
    tracked: HashMap<PathBuf, Tracked>,
    /// What the filter found. It goes through all history, so not for each new line.
    filtered: Option<Vec<IndexedFile>>,
    board: Option<Board>,
    opened: Option<Arc<Opened>>,
    /// The conversations that are missing, most wanted first.
    wanted: Vec<IndexedFile>,
}

#[derive(Default)]
struct Tracked {
    /// Kept while the session is live or open.
    session: Option<Arc<Session>>,
    detailed: Option<(Basis, Summary)>,
    failure: Option<(Cursor, String)>,
}

/// All that a session's detail follows from.
#[derive(PartialEq)]
struct Basis {
    cursor: Cursor,
    receipts: Vec<Receipt>,
    pins: Arc<HashSet<ItemId>>,
}

impl Tracker {
    /// Brings everything up to date but for the loads that it leaves to [`Self::next_load`], and returns
    /// what changed.
    pub fn refresh(&mut self, app: &App) -> Result<Vec<Update>> {
        self.clients = Clients::read(&app.paths.claude_dirs);
        self.pins = Arc::new(app.store.pins()?);
        self.wanted.clear();
        let mut updates = Vec::new();
        if let Some(target) = self.focus.open.clone() {
            match self.open(app, &target) {
                Ok(opened) => updates.extend(opened.map(Update::Opened)),
                Err(error) => updates.push(Update::NotOpened(target, format!("{error:#}"))),
            }
        }
        let recent = self.filtered.clone().map_or_else(|| session::recent(app, &self.focus.filter, RECENT), Ok)?;
        self.filtered = (!self.focus.filter.is_empty()).then(|| recent.clone());
        let rows = session::list(app, &self.clients, recent)?.into_iter().map(|summary| self.row(app, summary));
        let board = Board { rows: rows.collect::<Result<_>>()?, quotas: reported::quotas(app)? };
        self.let_go(&board);
        if self.board.as_ref() != Some(&board) {
            self.board = Some(board.clone());
            updates.push(Update::Board(board));
        }
        Ok(updates)
    }

    pub fn filter_again(&mut self) {
        self.filtered = None;
    }

    pub fn next_load(&self) -> Option<&IndexedFile> {
        self.wanted.first()
    }

    pub fn adopt(&mut self, indexed: &IndexedFile, loaded: Result<Session>) {
        let tracked = self.tracked.entry(indexed.file.path.clone()).or_default();
        match loaded {
            Ok(session) => *tracked = Tracked { session: Some(Arc::new(session)), ..Tracked::default() },
            Err(error) => tracked.failure = Some((indexed.digest.cursor, format!("{error:#}"))),
        }
    }

    /// Whether a client came or went, or a live transcript changed, with no event to say so. Far cheaper
    /// than a refresh.
    pub fn is_behind(&self, app: &App) -> bool {
        let has_changed = |summary: &Summary| {
            let indexed = super::ingest::refresh_file(app, &summary.indexed.file).ok().flatten();
            indexed.is_none_or(|indexed| indexed != summary.indexed || self.clients.state(&indexed) != summary.state)
        };
        let listed = self.board.iter().flat_map(|board| &board.rows).map(|row| &row.summary);
        Clients::read(&app.paths.claude_dirs) != self.clients || listed.filter(|row| row.is_live()).any(has_changed)
    }

    fn row(&mut self, app: &App, mut summary: Summary) -> Result<Row> {
        let is_glanced_at = self.focus.visible.iter().any(|id| id == summary.id())
            && summary.indexed.digest.cursor.offset <= GLANCE_BYTES;
        if !self.add_detail(app, &mut summary)? && (summary.is_live() || is_glanced_at) {
            self.want(&summary.indexed);
        }
        Row::new(app, summary)
    }

    /// None while it is being loaded, and if it has not changed.
    fn open(&mut self, app: &App, target: &ContextId) -> Result<Option<Arc<Opened>>> {
        let indexed = self.resolve(app, target)?.context("This session's transcript is gone.")?;
        let mut summary = self.summarise(app, indexed)?;
        self.add_detail(app, &mut summary)?;
        let tracked = self.tracked.entry(summary.indexed.file.path.clone()).or_default();
        if let Some((_, cause)) = tracked.failure.as_ref().filter(|(at, _)| *at == summary.indexed.digest.cursor) {
            anyhow::bail!("{cause}");
        }
        let Some(session) = tracked.session.clone() else {
            self.want(&summary.indexed);
            return Ok(None);
        };
        let mut agents = Vec::new();
        for agent in if target.is_main() { session::known_subagents(app, summary.id())? } else { Vec::new() } {
            let mut agent = self.summarise(app, agent)?;
            if !self.add_detail(app, &mut agent)? && agent.is_live() {
                self.want(&agent.indexed);
            }
            agents.push(agent);
        }
        let row = Row::new(app, summary)?;
        let is_known = self
            .opened
            .as_ref()
            .is_some_and(|old| (&old.target, &old.row, &old.pins, &old.agents) == (target, &row, &self.pins, &agents));
        if !is_known {
            let (target, pins) = (target.clone(), self.pins.clone());
            let conversation = &session.conversation;
            let (findings, rebuilds) =
                (crate::policy::findings(conversation, &conversation.next_context()), conversation.cache_rebuilds());
            self.opened = Some(Arc::new(Opened { target, row, session, findings, rebuilds, pins, agents }));
        }
        Ok(self.opened.clone().filter(|_| !is_known))
    }

    /// Opening a session again must publish it again: whoever had it may have let it go.
    pub fn set_focus(&mut self, focus: Focus) {
        if focus.open != self.focus.open {
            self.opened = None;
        }
        self.filtered.take_if(|_| focus.filter != self.focus.filter);
        self.focus = focus;
    }

    fn resolve(&self, app: &App, target: &ContextId) -> Result<Option<IndexedFile>> {
        if target.is_subagent() {
            return Ok(app.store.subagents(&target.session)?.into_iter().find(|file| file.file.agent == target.agent));
        }
        match session::find_known(app, &target.session)? {
            Some(indexed) if self.clients.of(&target.session).is_none() => session::newest_copy(app, indexed).map(Some),
            running => Ok(running),
        }
    }

    fn summarise(&self, app: &App, indexed: IndexedFile) -> Result<Summary> {
        let mut summary = Summary::new(app, indexed, &self.clients)?;
        if summary.indexed.context().is_subagent() {
            summary.state =
                if summary.is_live() && is_at_work(&summary.indexed) { State::Working } else { State::Ended };
        }
        Ok(summary)
    }

    /// False if that takes a load. Until then the last detail stands, so that a bar keeps its colours.
    fn add_detail(&mut self, app: &App, summary: &mut Summary) -> Result<bool> {
        let Some(tracked) = self.tracked.get_mut(&summary.indexed.file.path) else { return Ok(false) };
        let cursor = summary.indexed.digest.cursor;
        let basis =
            Basis { cursor, receipts: app.store.receipts(&summary.indexed.context())?, pins: self.pins.clone() };
        let mut is_current = tracked.detailed.as_ref().is_some_and(|(known, _)| *known == basis);
        if let Some(session) = tracked.session.as_mut().filter(|_| !is_current) {
            match Arc::make_mut(session).update(app, &summary.indexed) {
                Ok(()) => {
                    actions::add_detail(app, summary, session)?;
                    (tracked.detailed, is_current) = (Some((basis, summary.clone())), true);
                }
                Err(error) => {
                    *tracked = Tracked { failure: Some((cursor, format!("{error:#}"))), ..Tracked::default() }
                }
            }
        }
        if let Some((_, known)) = &tracked.detailed {
            (summary.turns, summary.next_tokens) = (known.turns, known.next_tokens);
            summary.detail.clone_from(&known.detail);
        }
        Ok(is_current)
    }

    fn want(&mut self, indexed: &IndexedFile) {
        let failure = self.tracked.get(&indexed.file.path).and_then(|tracked| tracked.failure.as_ref());
        if failure.is_none_or(|(at, _)| *at != indexed.digest.cursor) {
            self.wanted.push(indexed.clone());
        }
    }

    /// Drops the conversations that are neither live nor open, and the figures of what has left the board.
    fn let_go(&mut self, board: &Board) {
        let open = self.opened.iter().map(|opened| (&opened.row.summary, true));
        let agents = self.opened.iter().flat_map(|opened| &opened.agents);
        let listed =
            board.rows.iter().map(|row| &row.summary).chain(agents).map(|summary| (summary, summary.is_live()));
        let held: HashMap<&PathBuf, bool> =
            listed.chain(open).map(|(it, held)| (&it.indexed.file.path, held)).collect();
        self.tracked.retain(|path, tracked| {
            tracked.session.take_if(|_| held.get(path) != Some(&true));
            held.contains_key(path) || tracked.failure.is_some()
        });
    }
}
