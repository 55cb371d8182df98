//! What the monitor is asked to follow, and what it publishes.

use std::collections::HashSet;
use std::sync::Arc;

use crate::context::{Conversation, ItemId};
use crate::session::{Session, Summary};

/// A session, or one of its subagents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub session: String,
    pub agent: Option<String>,
}

impl Target {
    pub fn session(id: &str) -> Self {
        Self { session: id.to_owned(), agent: None }
    }
}

/// What the user is looking at. Only that and the live sessions are read in depth.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Focus {
    pub open: Option<Target>,
    /// The sessions whose bars are on the screen.
    pub visible: Vec<String>,
    /// List far more ended sessions than usual, as for a filter.
    pub long_list: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Board {
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub summary: Summary,
    /// A client runs it without the mod, so a change would have to go to a copy.
    pub lacks_mod: bool,
    /// A copy that its running client has not moved on to.
    pub waiting_copy: Option<String>,
    pub working_agents: usize,
}

/// A session in depth. If its work has moved to a copy, this is the copy.
#[derive(Debug)]
pub struct Opened {
    pub target: Target,
    pub summary: Summary,
    pub session: Arc<Session>,
    pub pins: Arc<HashSet<ItemId>>,
    pub agents: Vec<Summary>,
}

impl Opened {
    pub fn conversation(&self) -> &Conversation {
        &self.session.conversation
    }
}
