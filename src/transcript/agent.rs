//! Who a subagent is, from the note that the client keeps beside its transcript.

use std::fs::File;
use std::io::{BufReader, Read};

use serde_json::Value;

use super::TranscriptFile;
use crate::model::one_line;

const LONGEST_NOTE: u64 = 64 << 10;

/// Older clients keep no note, and then neither is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AgentNote {
    /// What its parent called it, or else how it described the task.
    pub name: Option<String>,
    /// Such as `Explore`.
    pub agent_type: Option<String>,
}

impl TranscriptFile {
    pub fn agent_note(&self) -> AgentNote {
        let Ok(file) = File::open(self.path.with_extension("meta.json")) else { return AgentNote::default() };
        let note: Value = serde_json::from_reader(BufReader::new(file.take(LONGEST_NOTE))).unwrap_or_default();
        let text = |field: &str| note[field].as_str().map(|text| one_line(text, 80)).filter(|text| !text.is_empty());
        AgentNote { name: text("name").or_else(|| text("description")), agent_type: text("agentType") }
    }
}
