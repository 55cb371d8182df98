//! The mock's token count: four bytes of text to a token, and a flat figure for an image.

use serde_json::Value;

use super::content::{blocks, field, list, message_blocks, text_of};

const BYTES_PER_TOKEN: usize = 4;
const IMAGE_TOKENS: u64 = 1_000;
/// Recorded thinking is usually stored without its text, and its signature grows with it.
const SIGNATURE_BYTES_PER_TOKEN: f64 = 3.7;

/// The true size of each part of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Composition {
    pub system: u64,
    pub builtin_tools: u64,
    pub mcp_tools: u64,
    /// Prompts, replies, reminders and pasted images.
    pub text: u64,
    pub thinking: u64,
    pub tool_inputs: u64,
    pub tool_results: u64,
}

impl Composition {
    pub fn tool_io(&self) -> u64 {
        self.tool_inputs + self.tool_results
    }

    /// Everything but the system prompt and tool schemas.
    pub fn messages(&self) -> u64 {
        self.text + self.thinking + self.tool_io()
    }

    pub fn total(&self) -> u64 {
        self.system + self.builtin_tools + self.mcp_tools + self.messages()
    }
}

pub enum Section {
    Tools,
    System,
    Messages,
}

/// All that the model reads, in the order in which it is cached.
pub fn prompt(body: &Value) -> Vec<(Section, Value)> {
    let tools = list(&body["tools"]).iter().filter(|tool| tool["defer_loading"] != true);
    let mut system = blocks(&body["system"]);
    system.retain(|block| !field(block, "text").starts_with("x-anthropic-billing-header"));
    let mut prompt: Vec<_> = tools.map(|tool| (Section::Tools, tool.clone())).collect();
    prompt.extend(system.into_iter().map(|block| (Section::System, block)));
    for block in message_blocks(body) {
        // A deferred tool's schema enters the context where a result refers to it.
        for name in list(&block["content"]).iter().filter_map(|inner| inner.get("tool_name")) {
            let loaded = list(&body["tools"]).iter().find(|tool| tool["name"] == *name);
            prompt.extend(loaded.map(|tool| (Section::Tools, tool.clone())));
        }
        prompt.push((Section::Messages, block));
    }
    prompt
}

pub fn composition(body: &Value) -> Composition {
    let mut parts = Composition::default();
    for (section, block) in prompt(body) {
        *match (section, field(&block, "type")) {
            (Section::Tools, _) if field(&block, "name").starts_with("mcp__") => &mut parts.mcp_tools,
            (Section::Tools, _) => &mut parts.builtin_tools,
            (Section::System, _) => &mut parts.system,
            (Section::Messages, "thinking") => &mut parts.thinking,
            (Section::Messages, "tool_use") => &mut parts.tool_inputs,
            (Section::Messages, "tool_result") => &mut parts.tool_results,
            (Section::Messages, _) => &mut parts.text,
        } += count(&block);
    }
    parts
}

/// The tokens in a content block or a tool definition.
pub fn count(block: &Value) -> u64 {
    let of_text = |text: String| text.len().div_ceil(BYTES_PER_TOKEN) as u64;
    if let Some(schema) = block.get("input_schema") {
        return of_text(format!("{}{}{schema}", block["name"], block["description"]));
    }
    match field(block, "type") {
        "image" | "document" => IMAGE_TOKENS,
        "tool_result" => blocks(&block["content"]).iter().map(count).sum(),
        "thinking" if field(block, "thinking").is_empty() => {
            (field(block, "signature").len() as f64 / SIGNATURE_BYTES_PER_TOKEN) as u64
        }
        _ => of_text(text_of(block)),
    }
}
