//! What the mod and `bridge` say to each other. The other half is `assets/plugin/hooks/protocol.ts`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::actions::{Action, Outcome};
use crate::model::{ItemId, Millis};
use crate::transcript::Cursor;

pub const PROTOCOL: u64 = 1;

#[derive(Debug, Deserialize)]
pub struct Envelope {
    pub session: String,
    pub cwd: String,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    Start,
    Tool {
        name: String,
        input: Value,
    },
    Handoff {
        cleared: Option<String>,
    },
    Check {
        figures: Figures,
    },
    Job {
        finished: Option<Finished>,
    },
    Claim {
        busy: bool,
    },
    /// The client was interrupted, and takes no command yet.
    Defer {
        request: Request,
    },
    /// Without a request, the client is about to compact by itself.
    Rewrite {
        request: Option<Request>,
        trigger: String,
        rows: Vec<Outline>,
    },
    Settle {
        request: Option<Request>,
        ticket: Option<Ticket>,
        failure: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub session: String,
    pub action: Action,
    pub automatic: bool,
}

/// A row of the conversation as the client holds it, without its content.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    #[serde(default)]
    pub handle: String,
    pub role: Speaker,
    pub calls: Vec<String>,
    pub results: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    #[default]
    User,
    Assistant,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum NewRow {
    /// The handle of a row that stays whole, with all that rides on it.
    Kept(String),
    Built(Message),
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub role: Speaker,
    pub text: String,
    pub tool_uses: Vec<ToolUse>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_results: Vec<ToolResult>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ToolUse {
    pub tool_use_id: String,
    pub tool: String,
    pub input: serde_json::Map<String, Value>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ToolResult {
    pub tool_use_id: String,
    pub text: String,
    #[serde(rename = "isError")]
    pub is_error: bool,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rewrite {
    Rows {
        rows: Vec<NewRow>,
        ticket: Ticket,
    },
    /// The plan was written as a copy, which the client is to switch to.
    Resume {
        session: String,
        ticket: Ticket,
    },
    Skip {
        reason: String,
        ticket: Option<Ticket>,
    },
    /// The client's own compaction goes ahead.
    Pass,
}

/// What the mod keeps for us while the client applies a rewrite.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub outcome: Outcome,
    pub pending: Option<Pending>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    pub receipt: i64,
    pub transcript: PathBuf,
    /// As JSON text, because JavaScript would round its numbers.
    #[serde(with = "as_text")]
    pub cursor: Cursor,
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use super::Cursor;

    pub fn serialize<S: Serializer>(cursor: &Cursor, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(cursor).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cursor, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub model: Option<String>,
    pub window: u64,
    pub threshold: Option<u64>,
    pub cache_expires_at: Option<Millis>,
    pub rate_limits: Vec<RateLimit>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    pub kind: String,
    pub percent_used: f64,
    pub resets_at: Option<String>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub request: Option<Request>,
    /// When to check again, if no turn ends before.
    pub check_at: Option<Millis>,
    pub summarise: bool,
}

/// A summary call that the model answered.
#[derive(Debug, Deserialize)]
pub struct Finished {
    pub id: ItemId,
    pub text: String,
    pub model: Option<String>,
    pub usage: ModelUsage,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModelUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
}
