//! Reads the messages and content blocks of a request body.

use serde_json::{Value, json};

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string field, empty if it is missing.
pub fn field<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

/// Content is either a list of blocks or shorthand for one text block.
pub fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![text_block(text)],
        other => list(other).to_vec(),
    }
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The blocks of every message, in order.
pub fn message_blocks(body: &Value) -> impl Iterator<Item = Value> {
    list(&body["messages"]).iter().flat_map(|message| blocks(&message["content"]))
}

/// What the model reads of a block.
pub fn text_of(block: &Value) -> String {
    match field(block, "type") {
        "text" => field(block, "text").to_owned(),
        "thinking" => field(block, "thinking").to_owned(),
        "tool_use" => format!("{} {}", field(block, "name"), block["input"]),
        "tool_result" => blocks(&block["content"]).iter().map(text_of).collect(),
        _ => String::new(),
    }
}

/// Equal for blocks that are the same to the model, however their JSON is spelled.
pub fn fingerprint(block: &Value) -> blake3::Hash {
    let mut block = block.clone();
    if let Some(fields) = block.as_object_mut() {
        fields.remove("cache_control");
        fields.retain(|name, value| name != "is_error" || *value == true);
        if let Some(content) = fields.get_mut("content") {
            *content = blocks(content).iter().map(|inner| fingerprint(inner).to_string()).collect();
        }
    }
    block.sort_all_objects();
    blake3::hash(block.to_string().as_bytes())
}

/// Neighbouring messages of one role, which the API joins into one.
pub struct Utterance {
    pub from_user: bool,
    pub blocks: Vec<Value>,
}

impl Utterance {
    pub fn of_type(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.blocks.iter().filter(move |block| block["type"] == kind)
    }
}

/// The user's and the assistant's messages, without the system messages between them.
pub fn dialogue(body: &Value) -> Vec<Utterance> {
    let mut dialogue: Vec<Utterance> = Vec::new();
    for message in list(&body["messages"]).iter().filter(|message| message["role"] != "system") {
        let (from_user, blocks) = (message["role"] == "user", blocks(&message["content"]));
        match dialogue.last_mut() {
            Some(last) if last.from_user == from_user => last.blocks.extend(blocks),
            _ => dialogue.push(Utterance { from_user, blocks }),
        }
    }
    dialogue
}

/// The last text of a user's message, reminders aside.
pub fn prompt_of(utterance: &Utterance) -> Option<&str> {
    let texts = utterance.of_type("text").map(|block| field(block, "text"));
    texts.filter(|text| !text.starts_with("<system-reminder>")).last()
}

/// An id in the API's style, such as `toolu_…`.
pub fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{}", &uuid::Uuid::new_v4().simple().to_string()[..24])
}
