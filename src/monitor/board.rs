//! What the monitor is asked to follow, and what it publishes.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Growth, Row};
use crate::context::{Conversation, Rebuild};
use crate::model::{ContextId, ItemId};
use crate::policy::Finding;
use crate::session::Session;
use crate::session::reported::FolderQuota;

/// What the user is looking at. Only that and the live sessions are read in depth.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Focus {
    /// The list's selected row, of which the board has a [`Preview`].
    pub selected: Option<ContextId>,
    /// What a screen shows in depth.
    pub open: Option<ContextId>,
    /// Picks the ended sessions to list, from all history.
    pub filter: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Board {
    /// The live sessions, then the others, each in order of activity.
    pub rows: Vec<Row>,
    pub quotas: Vec<FolderQuota>,
    pub preview: Option<Preview>,
}

/// More about the selected row. Its size does not grow with the session.
#[derive(Debug, Clone, PartialEq)]
pub struct Preview {
    pub context: ContextId,
    pub growth: Growth,
    pub findings: Arc<[Finding]>,
}

/// A session in depth. If its work has moved to a copy, this is the copy.
#[derive(Debug)]
pub struct Opened {
    pub target: ContextId,
    /// Tells this from every other that has been published.
    pub revision: u64,
    pub row: Row,
    pub session: Arc<Session>,
    pub growth: Growth,
    /// In the coming request.
    pub findings: Arc<[Finding]>,
    pub rebuilds: Vec<Rebuild>,
    pub pins: Arc<HashSet<ItemId>>,
    /// Those that have ended too.
    pub agents: Vec<Row>,
}

impl Opened {
    pub fn conversation(&self) -> &Conversation {
        &self.session.conversation
    }
}
