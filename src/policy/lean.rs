//! The lean tools saver: which built-in tools need not be sent with every request.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::transcript::{RELIED_ON_TOOLS, is_built_in};

/// Loading a tool takes a request, which costs about as much as carrying its schema through a session.
/// It also makes the user wait, so a tool stays that is called in more than one session in this many.
const SELDOM: u32 = 20;

/// In how many sessions each tool was called.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolHabits {
    sessions: u32,
    called_in: BTreeMap<String, u32>,
}

impl ToolHabits {
    /// `tools` names each one once. A session that called none says nothing about the user's habits.
    pub fn note_session<'a>(&mut self, tools: impl IntoIterator<Item = &'a str>) {
        let mut tools = tools.into_iter().peekable();
        self.sessions += u32::from(tools.peek().is_some());
        for tool in tools {
            *self.called_in.entry(tool.to_owned()).or_default() += 1;
        }
    }

    /// The built-in tools that are not deferred. None where none is.
    pub fn kept(&self) -> Option<Vec<String>> {
        let known: BTreeSet<&str> =
            RELIED_ON_TOOLS.into_iter().chain(self.called_in.keys().map(String::as_str)).collect();
        let kept = known.into_iter().filter(|tool| is_built_in(tool) && !self.defers(tool));
        (self.sessions > 0).then(|| kept.map(str::to_owned).collect())
    }

    /// With no history, nothing is deferred.
    pub fn defers(&self, tool: &str) -> bool {
        let called_in = self.called_in.get(tool).copied().unwrap_or(0);
        self.sessions > 0
            && called_in * SELDOM <= self.sessions
            && is_built_in(tool)
            && !RELIED_ON_TOOLS.contains(&tool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_built_in_tools_that_are_seldom_called_are_deferred() {
        let mut habits = ToolHabits::default();
        assert!(!habits.defers("Workflow"), "there is no history yet");
        habits.note_session(["Read", "ListAgents"]);
        assert!(habits.defers("Workflow") && !habits.defers("ListAgents"));
        assert!(["Bash", "ToolSearch", "mcp__db__query"].iter().all(|tool| !habits.defers(tool)));
        (0..19).for_each(|_| habits.note_session(["Read"]));
        assert!(habits.defers("ListAgents"));
    }
}
