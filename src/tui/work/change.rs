//! What the user asks to be changed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tmux;
use crate::actions::savers::{self, Saver};
use crate::actions::{self, Action, Outcome, autopilot, eviction, facts, handoff, live};
use crate::app::App;
use crate::claude::install;
use crate::claude::install::SkillHiding;
use crate::format;
use crate::memory::Author;
use crate::model::{ContextId, ItemId};
use crate::session::{self, Session};
use crate::transcript::RunningClient;

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Rewrite {
        context: ContextId,
        action: Action,
    },
    /// The default eviction, or straight after one, the working set too.
    Evict(ContextId),
    Pin {
        session: String,
        items: Vec<ItemId>,
        on: bool,
    },
    Window {
        session: String,
        size: Option<u64>,
    },
    Autopilot {
        session: String,
    },
    Handoff {
        session: String,
    },
    AddFact {
        project: String,
        text: String,
    },
    EditFact {
        id: i64,
        text: String,
    },
    DeleteFact {
        id: i64,
        text: String,
    },
    /// For all sessions.
    Saver {
        saver: Saver,
        on: bool,
    },
    HideSkills(Vec<SkillHiding>),
    /// To the tmux pane of this client, whose session has this name.
    Jump {
        client: RunningClient,
        name: String,
    },
    /// Into this config folder.
    Install(PathBuf),
}

pub enum Done {
    Rewritten(Outcome),
    Said(String),
    /// Too long to go away by itself.
    Explained(String),
}

impl Change {
    pub fn while_running(&self) -> &'static str {
        match self {
            Self::Evict(_) | Self::Rewrite { action: Action::EvictItems(_), .. } => "Evicting…",
            Self::Rewrite { action: Action::Compact(_), .. } => "Compacting…",
            Self::Rewrite { .. } => "Putting back…",
            Self::Install(_) => "Installing…",
            Self::Jump { .. } => "Jumping…",
            _ => "Saving…",
        }
    }

    pub fn run(self, app: &App) -> Result<Done> {
        Ok(Done::Said(match self {
            Self::Rewrite { context, action } => {
                return actions::run(app, &load(app, &context)?, &action).map(Done::Rewritten);
            }
            Self::Evict(context) => {
                let session = load(app, &context)?;
                return actions::run(app, &session, &eviction::next(app, &session)?).map(Done::Rewritten);
            }
            Self::Pin { session, items, on } => {
                app.store.set_pinned(&session, &items, on)?;
                format!("{} {}.", if on { "Pinned" } else { "Unpinned" }, format::count(items.len(), "item"))
            }
            Self::Window { session, size } => set_window(app, &session, size)?,
            Self::Autopilot { session } => toggle_autopilot(app, &session)?,
            Self::Handoff { session } => toggle_handoff(app, &load(app, &ContextId::main(&session))?)?,
            Self::AddFact { project, text } => {
                facts::add(app, &project, &text, Author::User, None).map(|_| "Added the fact.")?.into()
            }
            Self::EditFact { id, text } => facts::edit(app, id, &text).map(|()| "Changed the fact.")?.into(),
            Self::DeleteFact { id, text } => facts::delete(app, id).map(|()| format!("Deleted the fact: {text}"))?,
            Self::Saver { saver, on } => switch(app, saver, on)?,
            Self::HideSkills(hidings) => {
                hidings.iter().try_for_each(SkillHiding::apply)?;
                "The skills are hidden from the model in new sessions.".to_owned()
            }
            Self::Jump { client, name } => tmux::jump_to(&client).map(|()| format!("Went to {name}."))?,
            Self::Install(root) => return install(app, &root).map(Done::Explained),
        }))
    }
}

fn load(app: &App, context: &ContextId) -> Result<Session> {
    let mut indexed = actions::target(app, session::find(app, &context.session)?)?;
    if let Some(agent) = &context.agent {
        indexed = session::subagent(app, &indexed, agent)?;
    }
    Session::load(app, &indexed)
}

fn set_window(app: &App, id: &str, size: Option<u64>) -> Result<String> {
    session::set_window(app, &session::find(app, id)?, size)?;
    let window = session::window_of(app, id)?;
    Ok(window
        .map(|it| format!("The window is {} ({}).", format::tokens(it.size), it.source.describe()))
        .unwrap_or_default())
}

fn toggle_autopilot(app: &App, id: &str) -> Result<String> {
    let on = !autopilot::is_on(app, id)?;
    autopilot::set(app, id, on)?;
    live::nudge(app, Some(id))?;
    Ok(match (on, live::is_listening(app, &session::find(app, id)?)) {
        (false, _) => "Autopilot is off for this session.",
        (true, true) => "Autopilot is on for this session. It evicts when that pays.",
        (true, false) => "Autopilot is on for this session. It acts once a client with the plugin runs it.",
    }
    .to_owned())
}

fn switch(app: &App, saver: Saver, on: bool) -> Result<String> {
    saver.set(app, None, on)?;
    if on {
        savers::learn_if_stale(app)?;
        live::nudge(app, None)?;
    }
    Ok(format!("Turned {} for all sessions: {}.", if on { "on" } else { "off" }, saver.title()))
}

fn toggle_handoff(app: &App, session: &Session) -> Result<String> {
    if handoff::armed(app, &session.project)?.as_ref() == Some(&session.id) {
        return handoff::disarm(app, &session.project).map(|()| "The hand-off is disarmed.".to_owned());
    }
    handoff::arm(app, session)?;
    Ok(format!("The next new session in {} starts with this one's memory.", format::project_name(&session.project)))
}

fn install(app: &App, root: &Path) -> Result<String> {
    Ok(install::install(&app.paths, root, install::Options::default())?.describe(app).replace('\n', " "))
}
