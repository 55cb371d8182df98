//! What the client's built-in tools mean.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Block, Kind, one_line};

const PROGRAM: &str = env!("CARGO_PKG_NAME");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    ReadsFile,
    ChangesFile,
    RunsCommand,
    Other,
}

pub(super) fn mcp_server(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__")?.split("__").next()
}

/// The tool through which the model loads a deferred one.
pub const TOOL_SEARCH: &str = "ToolSearch";

/// The client's system prompt and reminders count on these being loaded.
pub const RELIED_ON_TOOLS: [&str; 11] =
    [TOOL_SEARCH, "Bash", "PowerShell", "Read", "Edit", "Write", "Glob", "Grep", "Agent", "Task", "Skill"];

pub fn is_built_in(tool: &str) -> bool {
    mcp_server(tool).is_none()
}

fn runs_recall(command: &str) -> bool {
    let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let program = words.find(|word| !word.contains('='));
    program.is_some_and(|program| program.rsplit('/').next() == Some(PROGRAM)) && words.any(|word| word == "recall")
}

impl Block {
    pub fn effect(&self) -> Effect {
        match self.tool_name() {
            "Read" | "NotebookRead" => Effect::ReadsFile,
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Effect::ChangesFile,
            "Bash" | "PowerShell" => Effect::RunsCommand,
            _ => Effect::Other,
        }
    }

    /// The part of a file that a read asks for, in a form fit only to compare. Empty for the whole file.
    pub fn range_read(&self) -> String {
        let input: Value = serde_json::from_str(self.text()).unwrap_or_default();
        let fields = ["offset", "limit", "pages", "cell_id"].into_iter();
        fields.filter_map(|field| Some(format!("{field}={} ", input.get(field)?))).collect()
    }

    /// A call that reads or writes all of its file.
    pub fn covers_whole_file(&self) -> bool {
        self.tool_name() == "Write" || (self.effect() == Effect::ReadsFile && self.range_read().is_empty())
    }

    /// The MCP server that this defines, describes, calls or comes from.
    pub fn mcp_server(&self) -> Option<&str> {
        match self.kind {
            Kind::McpTool => mcp_server(&self.label),
            Kind::McpListing => self.label.rsplit_once(" (").map(|(server, _)| server),
            _ => mcp_server(self.tool_name()),
        }
    }

    /// A call of our recall tool or command, or its result.
    pub fn is_recall(&self) -> bool {
        let Some(tool) = &self.tool else { return false };
        if self.effect() == Effect::RunsCommand {
            return tool.subject.split([';', '&', '|', '(']).any(runs_recall);
        }
        mcp_server(&tool.name).is_some_and(|server| server.contains(PROGRAM)) && tool.name.ends_with("__recall")
    }

    pub fn is_search(&self) -> bool {
        matches!(self.tool_name(), "Grep" | "Glob" | "WebSearch" | "WebFetch")
    }

    /// A result too large to send, of which the model got only a preview and a path.
    pub fn is_spilled(&self) -> bool {
        self.kind == Kind::ToolResult && self.text().starts_with("<persisted-output>")
    }

    pub fn holds_document(&self) -> bool {
        self.content.images > 0 && self.text().contains("[document]")
    }

    /// The deferred tools whose schemas this result loads.
    pub fn tools_loaded(&self) -> Vec<String> {
        let parts: Vec<Value> = serde_json::from_str(self.content.whole()).unwrap_or_default();
        parts.iter().filter_map(|part| Some(one_line(part["tool_name"].as_str()?, 200))).collect()
    }

    /// A tool's definition. `json` is empty where only the name is known.
    pub fn tool_schema(name: &str, json: impl Into<String>) -> Self {
        let kind = if mcp_server(name).is_some() { Kind::McpTool } else { Kind::BuiltinTool };
        Self::new(kind, one_line(name, 200), json)
    }

    pub fn is_todo_list(&self) -> bool {
        self.kind == Kind::ToolInput && self.tool_name() == "TodoWrite"
    }
}

/// The to-dos that are still open after these blocks, from either generation of the client's to-do tools.
pub fn open_todos<'a>(blocks: impl Iterator<Item = &'a Block>) -> Vec<String> {
    let mut todos: Vec<(String, String)> = Vec::new();
    let is_open = |todo: &Value| todo["status"] != "completed" && todo["status"] != "deleted";
    for block in blocks {
        let input = || serde_json::from_str::<Value>(block.text()).unwrap_or_default();
        match (block.tool_name(), block.kind) {
            ("TodoWrite", Kind::ToolInput) => {
                if let Some(list) = input()["todos"].as_array() {
                    let open = list.iter().filter(|todo| is_open(todo)).filter_map(|todo| todo["content"].as_str());
                    todos = open.map(|text| (String::new(), text.to_owned())).collect();
                }
            }
            ("TaskCreate", Kind::ToolResult) => {
                let created =
                    block.text().strip_prefix("Task #").and_then(|rest| rest.split_once(" created successfully: "));
                todos.extend(created.map(|(id, subject)| (id.to_owned(), subject.to_owned())));
            }
            ("TaskUpdate", Kind::ToolInput) => {
                let update = input();
                todos.retain(|(id, _)| update["taskId"] != id.as_str() || is_open(&update));
            }
            _ => {}
        }
    }
    todos.into_iter().map(|(_, text)| one_line(&text, 200)).collect()
}
