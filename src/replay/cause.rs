//! The kinds of thing that money goes on.

use serde::{Deserialize, Serialize};

use crate::context::{Category, Group, GroupKind};
use crate::model::Block;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum CauseKind {
    Files,
    Commands,
    Tools,
    Mcp,
    ClaudeMd,
    Hooks,
    Skills,
    Thinking,
    History,
    Injected,
    System,
    Unattributed,
    CacheRebuilds,
    Compactions,
    Subagents,
    Output,
    OtherCalls,
    Gone,
}

impl CauseKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Files => "File reads and edits",
            Self::Commands => "Commands and their output",
            Self::Tools => "Other tool I/O",
            Self::Mcp => "MCP definitions and results",
            Self::ClaudeMd => "CLAUDE.md",
            Self::Hooks => "Hook output",
            Self::Skills => "Skills",
            Self::Thinking => "Earlier thinking",
            Self::History => "Prompts and earlier replies",
            Self::Injected => "Reminders and notices",
            Self::System => "System prompt and tools",
            Self::Unattributed => "Unattributed",
            Self::CacheRebuilds => "Cache rebuilds",
            Self::Compactions => "Compactions",
            Self::Subagents => "Subagents",
            Self::Output => "Writing replies and calls",
            Self::OtherCalls => "Advisor and other calls",
            Self::Gone => "Transcripts gone or unreadable",
        }
    }

    /// Why a time in which money was spent has none under this cause.
    pub fn why_absent(self) -> &'static str {
        match self {
            Self::Mcp => {
                "no MCP server was called, and no transcript records one's definitions, which Claude Code before 2.1.287 does not"
            }
            Self::ClaudeMd => {
                "no transcript records a CLAUDE.md. Claude Code before 2.1.287 does not, and its cost is then under unattributed"
            }
            Self::System => {
                "no transcript records them. Claude Code before 2.1.287 does not, and their cost is then under unattributed"
            }
            Self::Unattributed => "the transcripts hold the text of every token that was sent",
            Self::CacheRebuilds => "no request wrote again what the one before it had cached",
            Self::Compactions => "Claude Code compacted no session",
            Self::Subagents => "no subagent made a request",
            Self::OtherCalls => "every request was a session's or a subagent's own",
            Self::Gone => "every transcript is still there",
            _ => "no context held any",
        }
    }

    /// The cause and the row that carrying `block` is charged to.
    pub(super) fn of_carrying(block: &Block) -> (Self, String) {
        let Group { kind, name } = Group::of(block);
        let cause = match (Category::of(block.kind), kind) {
            (Category::Mcp, _) | (_, GroupKind::McpServer) => Self::Mcp,
            (Category::ToolIo, GroupKind::File) => Self::Files,
            (Category::ToolIo, GroupKind::Command) => Self::Commands,
            (Category::ToolIo, _) => Self::Tools,
            (Category::ClaudeMd, _) => Self::ClaudeMd,
            (Category::Injected, GroupKind::Hook) => Self::Hooks,
            (Category::Injected, _) => Self::Injected,
            (Category::Skills, _) => Self::Skills,
            (Category::Thinking, _) => Self::Thinking,
            (Category::History, _) => Self::History,
            (Category::Unattributed, _) => Self::Unattributed,
            (Category::SystemPrompt | Category::BuiltinTools, _) => Self::System,
        };
        (cause, name)
    }
}
