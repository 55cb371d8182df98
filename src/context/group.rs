//! What an item belongs to: a file, a command, a tool, an MCP server or a hook.

use serde::Serialize;

use crate::model::{Block, Kind, one_line};
use crate::transcript::Effect;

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
                Effect::RunsCommand if let Some(name) = program(subject) => Self { kind: GroupKind::Command, name },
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

/// The program that a shell command runs, with its subcommand where it has them.
fn program(command: &str) -> Option<String> {
    const SETTING_UP: [&str; 8] = ["cd", "export", "source", ".", "set", "sleep", "echo", "pushd"];
    const WRAPPERS: [&str; 6] = ["sudo", "env", "time", "timeout", "nice", "nohup"];
    const WITH_SUBCOMMANDS: [&str; 16] = [
        "git", "gh", "cargo", "go", "npm", "npx", "pnpm", "yarn", "bun", "uv", "pip", "docker", "kubectl", "make",
        "mix", "dotnet",
    ];
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains(['/', '=', '…']);
    let steps = command.split(['&', ';', '|']).filter_map(|step| {
        let is_prefix = |word: &&str| {
            word.contains('=') || WRAPPERS.contains(word) || word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        };
        let mut words = step.split_whitespace().skip_while(is_prefix);
        let name = words.next()?.trim_matches(['(', '"', '\'']).rsplit(['/', '\\']).next()?;
        let subcommand = words.next().filter(is_name).filter(|_| WITH_SUBCOMMANDS.contains(&name));
        (!name.is_empty()).then_some((name, subcommand))
    });
    let (name, subcommand) = steps.min_by_key(|(name, _)| SETTING_UP.contains(name))?;
    Some(one_line(&format!("{name} {}", subcommand.unwrap_or_default()), 40))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_named_by_the_program_that_does_the_work() {
        for (command, name) in [
            ("cargo test --all 2>&1 | tail", "cargo test"),
            ("cd api && RUST_LOG=debug timeout 60 /usr/bin/pytest -x", "pytest"),
            ("git -C lib status", "git"),
            ("echo done", "echo"),
        ] {
            assert_eq!(program(command).as_deref(), Some(name));
        }
        assert_eq!(program(" ; "), None);
    }
}
