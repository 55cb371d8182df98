//! Whose context it is.

use serde::{Deserialize, Serialize};

/// What one loop sends: a session's own context, or that of one of its subagents.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ContextId {
    /// For a subagent, its parent.
    pub session: String,
    /// The stem of a subagent's transcript, such as `agent-a1b2c3`.
    pub agent: Option<String>,
}

impl ContextId {
    /// The session's own context.
    pub fn main(session: &str) -> Self {
        Self { session: session.to_owned(), agent: None }
    }

    pub fn subagent(session: &str, agent: &str) -> Self {
        Self { session: session.to_owned(), agent: Some(agent.to_owned()) }
    }

    pub fn is_main(&self) -> bool {
        self.agent.is_none()
    }

    pub fn is_subagent(&self) -> bool {
        !self.is_main()
    }
}
