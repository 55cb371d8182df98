//! All of the interface's state. `update` changes it, and `panels` only read it.

use std::sync::Arc;

use tui_input::Input;

use super::alerts::Alerts;
use super::paint::Drawn;
use super::screens::{Screen, Sessions};
use super::work::Query;
use super::world::World;
use crate::app::Setup;
use crate::index::ingest::Progress;
use crate::model::Millis;
use crate::monitor::Focus;

pub struct Model {
    pub world: World,
    /// The session list, which lies under all other screens.
    pub home: Screen,
    pub stack: Vec<Screen>,
    pub prompt: Option<Prompt>,
    pub notice: Option<Notice>,
    /// Why the screen has nothing to show.
    pub obstacle: Option<String>,
    /// Of the screen's query.
    pub progress: Option<Progress>,
    pub(super) alerts: Alerts,
    pub(super) drawn: Drawn,
    pub(super) focus: Focus,
    pub(super) asked: Option<Query>,
    /// Transcripts have grown since the query was asked.
    pub(super) is_answer_stale: bool,
    /// A change is under way. Another must wait, so that a double press acts once.
    pub(super) is_busy: bool,
}

impl Model {
    pub fn new(setup: Arc<Setup>, now: Millis, is_demo: bool) -> Self {
        Self {
            world: World::new(setup, now, is_demo),
            home: Screen::Sessions(Sessions::default()),
            stack: Vec::new(),
            prompt: None,
            notice: None,
            obstacle: None,
            progress: None,
            alerts: Alerts::default(),
            drawn: Drawn::default(),
            focus: Focus::default(),
            asked: None,
            is_answer_stale: false,
            is_busy: false,
        }
    }

    pub fn screen(&self) -> &Screen {
        self.stack.last().unwrap_or(&self.home)
    }

    pub(super) fn screen_mut(&mut self) -> (&mut Screen, &World) {
        (self.stack.last_mut().unwrap_or(&mut self.home), &self.world)
    }

    pub(super) fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.notice = Some(Notice { tone, text: text.into(), command: None, advice: None, since: self.world.now });
    }
}

/// A line of text that is being typed.
pub struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Purpose {
    Filter,
    Find,
    Window { session: String },
    NewFact { project: String },
    EditFact(i64),
}

impl Purpose {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Find => "find",
            Self::Window { .. } => "window (empty detects it)",
            Self::NewFact { .. } => "new fact",
            Self::EditFact(_) => "fact",
        }
    }
}

/// What just happened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    pub tone: Tone,
    pub text: String,
    /// For the user to run.
    pub command: Option<String>,
    pub advice: Option<String>,
    pub since: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Waiting,
    Good,
    Bad,
}
