//! One piece of what is sent to the model, in our own terms.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
        crate::format::variant_name(&self)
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

    pub fn mcp_server(&self) -> Option<&str> {
        mcp_server(&self.name)
    }
}

pub fn mcp_server(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__")?.split("__").next()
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

    /// A block labelled by its own first words.
    pub fn prose(kind: Kind, text: &str) -> Self {
        let pasted = text.trim_start().strip_prefix("<pasted_content").and_then(|tag| tag.split_once('>'));
        Self::new(kind, one_line(pasted.map_or(text, |(_, words)| words), 120), text)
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

    /// Whether these are the three rows that a running client adds when we rewrite its context.
    pub fn is_rewrite_trace([caveat, command, output]: [&Self; 3]) -> bool {
        caveat.text().starts_with("<local-command-caveat>")
            && command.is_rewrite_command()
            && output.text().starts_with("<local-command-std")
    }

    pub fn is_rewrite_command(&self) -> bool {
        self.kind == Kind::Command && self.label.starts_with("/compact throughline-top")
    }

    /// Tool I/O that holds the user's own words, or instructions, and so is never evicted.
    pub fn is_protected(&self) -> bool {
        self.holds_users_words() || self.tool_name() == "Skill" || self.content.tool_references > 0
    }

    /// Questions and plans with their answers, and reasons for refusing a call.
    pub fn holds_users_words(&self) -> bool {
        const FOLDED_IN: [&str; 2] = [
            "<system-reminder>\nThe user sent a new message",
            "<system-reminder>\nThe user sent the following message",
        ];
        let text = self.text();
        let refusal = self.tool.as_ref().is_some_and(|tool| tool.is_error)
            && (text.starts_with("The user doesn't want") || text.starts_with("Permission"))
            && text.contains("user said");
        matches!(self.tool_name(), "AskUserQuestion" | "ExitPlanMode" | "exit_plan_mode")
            || (self.kind == Kind::ToolResult
                && (refusal
                    || FOLDED_IN
                        .iter()
                        .any(|marker| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some())))
    }
}

/// The first `limit` characters with all white space and control characters folded to single spaces.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}
