//! A session or a subagent as one row of a list.

use anyhow::Result;

use crate::actions::live::{self, Queued};
use crate::actions::{autopilot, handoff, spending};
use crate::app::App;
use crate::context::{Composition, Conversation};
use crate::format;
use crate::model::clock::{HOUR, MINUTE};
use crate::model::{ContextId, Kind, Millis};
use crate::session::{self, Clients, State, Summary};
use crate::spend::{CacheClock, Ledger, Payback, Totals};
use crate::store::IndexedFile;
use crate::transcript::{AgentNote, RunningClient, WaitReason};

/// A subagent that was killed never says so.
const LONGEST_SILENCE: Millis = 10 * MINUTE;
/// Branches that tell a session from no other.
const TRUNKS: [&str; 2] = ["main", "master"];

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub summary: Summary,
    pub client: Option<RunningClient>,
    /// Empty for a session.
    pub note: AgentNote,
    /// The subagents that are at work.
    pub agents: Vec<Row>,
    pub cost: Cost,
    /// None before the first request.
    pub cache: Option<CacheClock>,
    /// At the present pace, until the client compacts. Known once the conversation has been read.
    pub turns_left: Option<u64>,
    pub open_call: Option<OpenCall>,
    /// A client runs it without the plugin, so a change would have to go to a copy.
    pub lacks_plugin: bool,
    /// A copy that its running client has not moved on to.
    pub unused_copy: Option<String>,
    pub autopilot: bool,
    /// The next new session in its project will inherit its memory.
    pub hands_off: bool,
    pub queued: Option<Queued>,
}

/// A session's takes in its subagents, and the sessions that it is a copy of.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    pub total: Totals,
    pub last_hour: Totals,
}

/// What only the conversation can tell a row, and tells quickly.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Reading {
    pub(super) turns: u32,
    pub(super) composition: Composition,
    pub(super) next_composition: Composition,
    /// The tokens that a turn has lately added.
    pub(super) pace: Option<u64>,
    pub(super) open_call: Option<OpenCall>,
}

/// A tool call that has no result yet.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct OpenCall {
    time: Millis,
    about: String,
}

/// What a session needs from the user.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Need {
    pub reason: WaitReason,
    /// The question, or the call that it wants to make.
    pub about: Option<String>,
    pub since: Millis,
}

impl Row {
    /// With no subagents, and nothing that takes the conversation.
    pub fn new(app: &App, clients: &Clients, summary: Summary, cost: Cost) -> Result<Self> {
        let (indexed, id) = (&summary.indexed, summary.id());
        let is_main = indexed.context().is_main();
        let has_plugin = summary.is_live() && live::is_listening(app, indexed);
        let lacks_plugin = summary.is_live() && is_main && !has_plugin;
        let copy = lacks_plugin.then(|| session::newest_copy(app, indexed.clone())).transpose()?;
        Ok(Self {
            client: clients.of(id).cloned(),
            note: if is_main { AgentNote::default() } else { indexed.file.agent_note() },
            agents: Vec::new(),
            cost,
            cache: spending::cache_clock(app, id, &summary.digest, summary.next_tokens)?,
            turns_left: None,
            open_call: None,
            lacks_plugin,
            unused_copy: copy.map(|copy| copy.session).filter(|copy| copy != id),
            autopilot: summary.is_live() && is_main && autopilot::is_on(app, id)?,
            hands_off: is_main && handoff::armed(app, summary.project())?.as_deref() == Some(id),
            queued: if has_plugin { live::queued(app, &indexed.context()) } else { None },
            summary,
        })
    }

    pub fn read(&mut self, reading: Reading) {
        let pace = reading.pace.filter(|_| self.summary.is_live() && !self.is_subagent());
        self.turns_left = pace.and_then(|pace| self.summary.window.left(self.summary.next_tokens).checked_div(pace));
        self.open_call = reading.open_call;
    }

    pub fn context(&self) -> ContextId {
        self.summary.indexed.context()
    }

    pub fn is_subagent(&self) -> bool {
        self.summary.indexed.file.agent.is_some()
    }

    /// This row, then those below it.
    pub fn with_agents(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.agents)
    }

    /// The first session of the conversation, which stays the same when the client moves to a copy.
    pub fn original(&self) -> &str {
        self.summary.lineage.originals().next_back().map_or(self.summary.id(), String::as_str)
    }

    /// The project's name, or a subagent's type.
    pub fn name(&self) -> &str {
        match self.is_subagent() {
            true => self.note.agent_type.as_deref().unwrap_or("subagent"),
            false => format::project_name(self.summary.project()),
        }
    }

    /// The worktree or branch that tells it from the project's other sessions.
    pub fn branch(&self) -> Option<&str> {
        let digest = &self.summary.digest;
        let branch = digest.branch.as_deref().filter(|branch| !TRUNKS.contains(branch));
        digest.worktree.as_deref().or(branch).filter(|_| !self.is_subagent())
    }

    pub fn title(&self) -> &str {
        self.note.name.as_deref().unwrap_or(&self.summary.digest.title)
    }

    /// `api`, or with its branch `api:retry`.
    pub fn place(&self) -> String {
        self.branch().map_or_else(|| self.name().to_owned(), |branch| format!("{}:{branch}", self.name()))
    }

    /// For a notice: `api:retry “fix the flaky test”`.
    pub fn describe(&self) -> String {
        format!("{} “{}”", self.place(), format::shorten(self.title(), 40))
    }

    /// The coming request where that is known to differ, and else the last.
    pub fn tokens(&self) -> u64 {
        self.summary.pending_tokens().unwrap_or(self.summary.likely_tokens())
    }

    pub fn need(&self) -> Option<Need> {
        let wait = self.client.as_ref()?.wait.filter(|_| self.summary.state == State::Waiting)?;
        // The client does not say which of its loops asks, so it is taken to be the last that made a call.
        let calls = self.agents.iter().chain([self]).filter_map(|row| row.open_call.as_ref());
        let call = calls.max_by_key(|call| call.time).filter(|_| wait.reason != WaitReason::Dialog);
        Some(Need {
            reason: wait.reason,
            about: call.map(|call| call.about.clone()),
            since: wait.since.unwrap_or(self.summary.digest.last_activity),
        })
    }

    /// For the default eviction. None until the summary has its detail, and where nothing would be freed.
    pub fn payback(&self, now: Millis) -> Option<Payback> {
        let detail = self.summary.detail.as_ref()?;
        self.cache?.payback(detail.evictable, detail.unchanged_by_eviction, now)
    }
}

impl Need {
    /// What follows "waiting for": `permission for Bash rm -rf build`.
    pub fn describe(&self) -> String {
        match (self.reason, &self.about) {
            (WaitReason::Permission, Some(call)) => format!("permission for {call}"),
            (WaitReason::Permission, None) => "permission".to_owned(),
            (WaitReason::Question, Some(question)) => format!("an answer: {question}"),
            (WaitReason::Question, None) => "an answer".to_owned(),
            (WaitReason::Dialog, _) => "an open dialog".to_owned(),
            (WaitReason::Input, _) => "your input".to_owned(),
        }
    }
}

impl Cost {
    pub fn of(app: &App, summary: &Summary, now: Millis) -> Result<Self> {
        let mut runs = Vec::new();
        for session in summary.lineage.session_and_originals() {
            runs.extend(app.store.ledger(Some(&session))?);
        }
        if let Some(agent) = &summary.indexed.file.agent {
            runs.retain(|run| run.agent.as_ref() == Some(agent));
        }
        let ledger = Ledger::new(runs);
        let since = |time| ledger.totals(&app.models, time);
        Ok(Self { total: since(Millis::MIN), last_hour: since(now - HOUR) })
    }
}

impl Reading {
    pub fn of(conversation: &Conversation) -> Self {
        Self {
            turns: conversation.turn_count(),
            composition: conversation.requests.last().map(|request| request.composition).unwrap_or_default(),
            next_composition: conversation.next_composition(),
            pace: conversation.pace(),
            open_call: OpenCall::of(conversation),
        }
    }
}

impl OpenCall {
    /// The first of the last response's calls that is unanswered.
    fn of(conversation: &Conversation) -> Option<Self> {
        let asked_at = conversation.requests.last()?.time();
        let recent = || conversation.items.iter().rev().take_while(|item| item.time >= asked_at);
        let is_answered =
            |id| recent().any(|item| item.block.kind == Kind::ToolResult && item.block.tool_use_id() == id);
        let calls = recent().filter(|item| item.block.kind == Kind::ToolInput);
        let call = calls.filter(|call| !is_answered(call.block.tool_use_id())).last()?;
        Some(Self { time: call.time, about: call.block.request_to_user() })
    }
}

/// A subagent of `parent`, which is at work only while that is live.
pub fn summarise_agent(
    app: &App,
    clients: &Clients,
    parent: &Summary,
    agent: IndexedFile,
    now: Millis,
) -> Result<Summary> {
    let state = if parent.is_live() && is_at_work(&agent, now) { State::Working } else { State::Ended };
    Ok(Summary { state, ..Summary::new(app, agent, clients)? })
}

pub(super) fn is_at_work(agent: &IndexedFile, now: Millis) -> bool {
    agent.digest.mid_turn && now - agent.digest.last_activity < LONGEST_SILENCE
}
