//! What an item belongs to: a file, a command, a tool, an MCP server or a hook.

use serde::Serialize;

use crate::model::{Block, Kind};
use crate::transcript::{Effect, program_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GroupKind {
    /// A file's reads and edits, or a CLAUDE.md.
    File,
    /// All runs of one program, such as `cargo test`.
    Command,
    Tool,
    /// A server's definitions, instructions, calls and results.
    McpServer,
    Hook,
    Skill,
    /// Items that share only their kind, such as prompts or thinking.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Group {
    pub kind: GroupKind,
    pub name: String,
}

impl Group {
    pub fn of(block: &Block) -> Self {
        let group = |kind, name: &str| Self { kind, name: name.to_owned() };
        if let Some(server) = block.mcp_server() {
            return group(GroupKind::McpServer, server);
        }
        let subject = block.tool.as_ref().map_or("", |tool| &tool.subject);
        match block.kind {
            Kind::ToolInput | Kind::ToolResult => match block.effect() {
                Effect::ReadsFile | Effect::ChangesFile if !subject.is_empty() => group(GroupKind::File, subject),
                Effect::RunsCommand if let Some(name) = program_of(subject) => Self { kind: GroupKind::Command, name },
                _ if block.tool_name().is_empty() => group(GroupKind::Other, "results without a call"),
                _ => group(GroupKind::Tool, block.tool_name()),
            },
            Kind::ClaudeMd => group(GroupKind::File, &block.label),
            Kind::Skill => group(GroupKind::Skill, &block.label),
            Kind::Hook => group(GroupKind::Hook, &block.label),
            Kind::BuiltinTool => group(GroupKind::Other, "tool definitions"),
            Kind::McpListing | Kind::McpTool => group(GroupKind::Other, "MCP preamble"),
            Kind::Prompt | Kind::Command | Kind::Interjection => group(GroupKind::Other, "prompts"),
            Kind::Reply => group(GroupKind::Other, "replies"),
            Kind::Summary | Kind::Memory => group(GroupKind::Other, "summaries"),
            Kind::Thinking => group(GroupKind::Other, "thinking"),
            Kind::Reminder => group(GroupKind::Other, "reminders"),
            Kind::Notice => group(GroupKind::Other, "notices"),
            Kind::SystemPrompt | Kind::Overhead | Kind::Unattributed => group(GroupKind::Other, &block.label),
        }
    }
}
