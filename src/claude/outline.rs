//! Rows as the plugin shows them to us, and as it takes them back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A row of the conversation as the client holds it, without its content.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    #[serde(default)]
    pub handle: String,
    pub role: Speaker,
    /// How a reply begins.
    #[serde(default)]
    pub opening: String,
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
