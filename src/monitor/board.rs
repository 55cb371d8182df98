//! What the monitor is asked to follow, and what it publishes.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use crate::actions::spending::SessionSpend;
use crate::actions::{autopilot, handoff};
use crate::app::App;
use crate::claude::live::{self, Queued};
use crate::context::{Conversation, Rebuild};
use crate::model::clock::{self, MINUTE};
use crate::model::{ContextId, ItemId};
use crate::policy::Finding;
use crate::session::reported::FolderQuota;
use crate::session::{self, Session, Summary};
use crate::store::IndexedFile;

/// What the user is looking at. Only that and the live sessions are read in depth.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Focus {
    pub open: Option<ContextId>,
    /// The sessions whose bars are on the screen.
    pub visible: Vec<String>,
    /// Picks the ended sessions to list, from all history.
    pub filter: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Board {
    pub rows: Vec<Row>,
    pub quotas: Vec<FolderQuota>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub summary: Summary,
    /// A client runs it without the mod, so a change would have to go to a copy.
    pub lacks_mod: bool,
    /// A copy that its running client has not moved on to.
    pub waiting_copy: Option<String>,
    pub working_agents: usize,
    pub spend: SessionSpend,
    pub autopilot: bool,
    /// The next new session in its project will inherit its memory.
    pub hands_off: bool,
    pub queued: Option<Queued>,
}

impl Row {
    pub(super) fn new(app: &App, summary: Summary) -> Result<Self> {
        let (indexed, id) = (&summary.indexed, summary.id());
        let is_running = summary.is_live() && indexed.context().is_main();
        let lacks_mod = is_running && !live::is_listening(app, indexed);
        let copy = lacks_mod.then(|| session::newest_copy(app, indexed.clone())).transpose()?;
        let agents = if is_running { app.store.subagents(id)? } else { Vec::new() };
        Ok(Self {
            lacks_mod,
            waiting_copy: copy.map(|copy| copy.session).filter(|copy| copy != id),
            working_agents: agents.iter().filter(|agent| is_at_work(agent)).count(),
            spend: SessionSpend::of(app, &summary)?,
            autopilot: is_running && autopilot::is_on(app, id)?,
            hands_off: handoff::armed(app, summary.project())?.as_deref() == Some(id),
            queued: (is_running && !lacks_mod).then(|| live::queued(app, id)).flatten(),
            summary,
        })
    }
}

pub(super) fn is_at_work(agent: &IndexedFile) -> bool {
    /// A subagent that was killed never says so.
    const SILENCE: i64 = 10 * MINUTE;
    agent.digest.mid_turn && clock::now() - agent.digest.last_activity < SILENCE
}

/// A session in depth. If its work has moved to a copy, this is the copy.
#[derive(Debug)]
pub struct Opened {
    pub target: ContextId,
    pub row: Row,
    pub session: Arc<Session>,
    /// In the coming request.
    pub findings: Vec<Finding>,
    pub rebuilds: Vec<Rebuild>,
    pub pins: Arc<HashSet<ItemId>>,
    pub agents: Vec<Summary>,
}

impl Opened {
    pub fn conversation(&self) -> &Conversation {
        &self.session.conversation
    }
}
