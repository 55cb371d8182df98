//! One piece of what is sent to the model, in our own terms.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Prompt,
    /// A slash or `!` command that the user typed.
    Command,
    /// The user's words that open no turn: typed in mid-turn, or added to a permission answer.
    Interjection,
    Reply,
    /// The client's compaction summary.
    Summary,
    /// Our own note of layers and facts.
    Memory,
    Thinking,
    ToolInput,
    ToolResult,
    ClaudeMd,
    Skill,
    /// An MCP server's instructions, or the names of its deferred tools.
    McpListing,
    /// An attachment that has done its job once the model has read it.
    Reminder,
    Hook,
    /// Any other text that the client injects.
    Notice,
    SystemPrompt,
    BuiltinTool,
    McpTool,
    /// The system prompt, tools and CLAUDE.md of a client that records only their sum.
    Overhead,
    Unattributed,
}

impl Kind {
    pub fn opens_turn(self) -> bool {
        matches!(self, Self::Prompt | Self::Command)
    }

    pub fn is_users(self) -> bool {
        self.opens_turn() || self == Self::Interjection
    }

    pub fn is_assistants(self) -> bool {
        matches!(self, Self::Reply | Self::Thinking | Self::ToolInput)
    }

    pub fn is_tool_io(self) -> bool {
        matches!(self, Self::ToolInput | Self::ToolResult)
    }

    /// The name used in JSON and in the store.
    pub fn name(self) -> String {
        <&str>::from(self).to_owned()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// The readable part. A tool input is its compact JSON.
    pub text: String,
    /// The API's own JSON, kept only where the text is not all of it: images, documents, references.
    pub exact: Option<String>,
    pub images: u32,
    /// Tool schemas that this result loads.
    pub tool_references: u32,
    /// The length of a thinking block's signature, which grows with thinking that is not shown.
    pub signature_bytes: u32,
    /// Roughly how much wording an older client sent around this text without recording it.
    #[serde(default)]
    pub unrecorded_tokens: u32,
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Everything that was sent: the text, or the JSON where text cannot hold it.
    pub fn whole(&self) -> &str {
        self.exact.as_deref().unwrap_or(&self.text)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolRef {
    pub use_id: String,
    /// Empty on a result until the conversation pairs it with its call.
    pub name: String,
    /// The file, command, pattern or address that the call is about.
    pub subject: String,
    pub is_error: bool,
}

impl ToolRef {
    pub fn label(&self) -> String {
        if self.subject.is_empty() { self.name.clone() } else { [&*self.name, &self.subject].join(" ") }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub kind: Kind,
    /// One line that says what this is.
    pub label: String,
    pub content: Content,
    pub tool: Option<ToolRef>,
}

impl Block {
    pub fn new(kind: Kind, label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { kind, label: label.into(), content: Content::text(text), tool: None }
    }

    pub fn text(&self) -> &str {
        &self.content.text
    }

    pub fn tool_name(&self) -> &str {
        self.tool.as_ref().map_or("", |tool| &tool.name)
    }

    pub fn tool_use_id(&self) -> Option<&str> {
        self.tool.as_ref().map(|tool| tool.use_id.as_str())
    }
}
