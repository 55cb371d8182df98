//! What a request holds, in a form that is equal in two worlds. It is read without the product's own reader.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::rig::content::{blocks, field, list};
use crate::rig::request::Request;
use crate::rig::world::World;

/// The client joins and wraps texts as it likes, so a text counts line by line. All else counts whole.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Atom {
    /// A line in the user's or the system's role.
    Told(String),
    /// A line of a reply or a progress note.
    Said(String),
    Call {
        tool: String,
        input: String,
    },
    Result {
        text: String,
        is_error: bool,
    },
    Image(String),
}

impl Atom {
    /// What a recall must hold of it.
    pub fn content(&self) -> &str {
        match self {
            Self::Told(text) | Self::Said(text) | Self::Image(text) => text,
            Self::Call { input: text, .. } | Self::Result { text, .. } => text,
        }
    }
}

#[derive(Debug, Default)]
pub struct Sent {
    pub atoms: Vec<Atom>,
    /// Our own notes and stubs.
    pub notes: Vec<String>,
    pub tools: Vec<String>,
    pub has_rebuilt_start: bool,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

static OUR_NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s)<throughline-memory>.*?</throughline-memory>|\[evicted [^\n]*recall [0-9a-f]{12}\]")
});

/// What the client says of the plugin: that a note is its own, that it has tools, and that
/// it ran the command for a change in place.
static OF_THE_PLUGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"Note from the throughline-top plugin, not from the user:|",
        r"(?m:^\(no content\)$)|",
        r"# MCP Server Instructions\s*The following MCP servers.*\s*## throughline-top\s*.*|",
        r"<local-command-caveat>.*\s*<command-name>/compact</command-name>\s*.*\s*",
        r"<command-args>throughline-top.*\s*<local-command-std.*"
    ))
});

/// The client's framing, which holds nothing of the conversation.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"</?system-reminder>|</?throughline-kept[^\n]*>",
        // The reply that it makes up when it loads a session which ends in a command.
        r"|No response requested\.",
        // Its list of the tools whose calls it no longer has.
        r"|<tools-used-before-summary>.*",
        // Its warning before a subagent's report, which it adds only as it sends.
        r"|(?s:\[SYSTEM NOTIFICATION - NOT USER INPUT\].*?No human input has been received[^\n]*)",
        // How it explains a message typed in mid-turn, which it does not record where that has an image.
        r"|This is how Claude Code surfaces.*|Use this file path only.*",
    ))
});

/// What differs between two runs of one script: ids, times, and the client's count of its images.
static BY_CHANCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|toolu_\w+|\ba[0-9a-f]{16}\b|plans/[\w-]+\.md",
        r"|<usage>.*</usage>|Image #\d+|SessionStart:\w+|Back to the original: .*"
    ))
});

impl Sent {
    pub fn of(request: &Request, world: &World) -> Self {
        // A deferred tool is in the model's context only where a result refers to it.
        let messages = request.body["messages"].to_string();
        let is_loaded = |tool: &&Value| {
            tool["defer_loading"] != true || messages.contains(&format!("\"tool_name\":{}", tool["name"]))
        };
        let tools = list(&request.body["tools"]).iter().filter(is_loaded).map(|tool| field(tool, "name").to_owned());
        let has_rebuilt_start = request.contains("<throughline-kept kind=\"hook\" label=\"SessionStart");
        let mut sent = Self { tools: tools.collect(), has_rebuilt_start, ..Self::default() };
        for message in list(&request.body["messages"]) {
            let line = if message["role"] == "assistant" { Atom::Said } else { Atom::Told };
            for run in blocks(&message["content"]).chunk_by(|a, b| a["type"] == "text" && b["type"] == "text") {
                match field(&run[0], "type") {
                    "text" => sent.add_lines(&joined(run), line, world),
                    "thinking" => sent.add_lines(field(&run[0], "thinking"), line, world),
                    _ => sent.add_whole(&run[0], world),
                }
            }
        }
        sent
    }

    fn add_lines(&mut self, text: &str, line: fn(String) -> Atom, world: &World) {
        let text = self.without_notes(&OF_THE_PLUGIN.replace_all(text, ""));
        let text = comparable(&WRAPPER.replace_all(&text, "\n"), world);
        self.atoms.extend(text.lines().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).map(line));
    }

    fn add_whole(&mut self, block: &Value, world: &World) {
        match field(block, "type") {
            "tool_use" => {
                let input = comparable(&block["input"].to_string(), world);
                self.atoms.push(Atom::Call { tool: field(block, "name").to_owned(), input });
            }
            "tool_result" => {
                let (texts, others): (Vec<Value>, Vec<Value>) =
                    blocks(&block["content"]).into_iter().partition(|inner| inner["type"] == "text");
                // The client folds what it has to tell into the result before it.
                let whole = joined(&texts);
                let (result, told) = whole.split_once("<system-reminder>").unwrap_or((&whole, ""));
                self.add_lines(told, Atom::Told, world);
                let text = comparable(self.without_notes(result).trim(), world);
                let is_error = block["is_error"] == true;
                self.atoms.extend((!text.is_empty()).then_some(Atom::Result { text, is_error }));
                others.iter().for_each(|inner| self.add_whole(inner, world));
            }
            "image" => self.atoms.push(Atom::Image(field(&block["source"], "data").to_owned())),
            "tool_reference" => self.atoms.push(Atom::Told(field(block, "tool_name").to_owned())),
            other => panic!("the twin test does not know a block of type {other}"),
        }
    }

    fn without_notes(&mut self, text: &str) -> String {
        self.notes.extend(OUR_NOTE.find_iter(text).map(|note| note.as_str().to_owned()));
        OUR_NOTE.replace_all(text, "").into_owned()
    }
}

fn joined(texts: &[Value]) -> String {
    texts.iter().map(|block| field(block, "text")).collect::<Vec<_>>().join("\n")
}

pub fn comparable(text: &str, world: &World) -> String {
    let own_folder = world.project.parent().and_then(|root| root.file_name()?.to_str()).unwrap();
    BY_CHANCE.replace_all(&text.replace(own_folder, "world"), "…").into_owned()
}

/// Where the content is the API's JSON, also the texts and images in it.
pub fn content_of(item: &Value, world: &World) -> String {
    let content = field(item, "content");
    let blocks: Value = serde_json::from_str(content).unwrap_or_default();
    let texts = list(&blocks).iter().map(|block| field(block, "text"));
    comparable(&[content].into_iter().chain(texts).collect::<Vec<_>>().join("\n"), world) + "\n"
}
