//! What the mock keeps of a request.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use serde_json::Value;

use super::cache::Usage;
use super::content::{dialogue, field, list, message_blocks, prompt_of, text_of};
use super::tokens::{self, Composition};

/// Header names are in lower case.
pub type Headers = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Conversation,
    Subagent,
    /// The client's own lossy summary.
    Compaction,
    /// The client naming the session.
    Title,
    /// Any other request without tools: `$.model.complete`, or `claude -p --tools ""`.
    Side,
}

impl Kind {
    pub fn of(body: &Value, headers: &Headers) -> Self {
        let dialogue = dialogue(body);
        let instruction = dialogue.last().and_then(prompt_of).unwrap_or_default();
        let schema = &body["output_config"]["format"]["schema"];
        if instruction.contains("Your task is to create a detailed summary") {
            Self::Compaction
        } else if schema["properties"].get("title").is_some() {
            Self::Title
        } else if list(&body["tools"]).is_empty() {
            Self::Side
        } else if headers.contains_key("x-claude-code-agent-id") {
            Self::Subagent
        } else {
            Self::Conversation
        }
    }
}

pub struct Request {
    pub kind: Kind,
    pub received: Instant,
    pub body: Value,
    pub headers: Headers,
    /// Why the API's rules refused it. A failure that a test asked for is not a refusal.
    pub refusal: Option<String>,
    /// Zero without a response.
    pub usage: Usage,
    /// The response message, or null.
    pub response: Value,
}

impl Request {
    pub fn model(&self) -> &str {
        field(&self.body, "model")
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn session(&self) -> &str {
        self.header("x-claude-code-session-id")
    }

    pub fn ends_turn(&self) -> bool {
        self.kind == Kind::Conversation && self.response["stop_reason"] == "end_turn"
    }

    pub fn composition(&self) -> Composition {
        tokens::composition(&self.body)
    }

    /// All that the model reads in the messages: text, thinking, tool inputs and results.
    pub fn text(&self) -> String {
        message_blocks(&self.body).map(|block| text_of(&block) + "\n").collect()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text().contains(text)
    }

    /// The message blocks of one type, such as `tool_use`.
    pub fn blocks(&self, kind: &str) -> Vec<Value> {
        message_blocks(&self.body).filter(|block| block["type"] == kind).collect()
    }

    pub fn tool_results(&self) -> Vec<String> {
        self.blocks("tool_result").iter().map(text_of).collect()
    }
}

/// Leaves out the body, which can be megabytes.
impl fmt::Debug for Request {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, model, tokens) = (self.kind, self.model(), self.composition().total());
        write!(out, "{kind:?} request to {model}, {tokens} tokens, refusal: {:?}", self.refusal)
    }
}
