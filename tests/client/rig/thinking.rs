//! Thinking signatures, bound to all tool I/O before them and to the previous thinking block.
//!
//! So thinking may be dropped from either end or altogether, but not from the middle. Signatures
//! that the mock did not issue, as in a recorded transcript, go unchecked.

use serde_json::{Value, json};

use super::content::{field, fingerprint, message_blocks};

const ISSUER: &str = "mock";

/// What precedes a point in the conversation.
#[derive(Default)]
struct History {
    tool_io: blake3::Hasher,
    last_signature: Option<String>,
}

impl History {
    fn add(&mut self, block: &Value) {
        match field(block, "type") {
            "tool_use" | "tool_result" => {
                self.tool_io.update(fingerprint(block).as_bytes());
            }
            "thinking" => self.last_signature = Some(field(block, "signature").to_owned()),
            _ => {}
        }
    }

    /// The first part of a signature.
    fn binding(&self, thinking: &str) -> String {
        let hash = self.tool_io.clone().update(thinking.as_bytes()).finalize();
        format!("{ISSUER}{}", &hash.to_hex()[..32])
    }

    /// The second part, if there is earlier thinking.
    fn link(&self) -> Option<String> {
        let hash = blake3::hash(self.last_signature.as_ref()?.as_bytes());
        Some(hash.to_hex()[..16].to_owned())
    }
}

/// A thinking block that opens the response to `body`.
pub fn signed_block(body: &Value, thinking: &str) -> Value {
    let mut history = History::default();
    message_blocks(body).for_each(|block| history.add(&block));
    let signature = history.binding(thinking) + &history.link().unwrap_or_default();
    json!({"type": "thinking", "thinking": thinking, "signature": signature})
}

pub fn verify(body: &Value) -> Result<(), String> {
    let invalid = |why| format!("Invalid `signature` in `thinking` block: {why}");
    let mut history = History::default();
    for block in message_blocks(body) {
        let signature = field(&block, "signature");
        if block["type"] == "thinking" && signature.is_empty() {
            return Err(invalid("it is missing"));
        }
        if signature.starts_with(ISSUER) {
            let link = signature.strip_prefix(&history.binding(field(&block, "thinking")));
            let link = link.ok_or_else(|| invalid("it is bound to a different conversation"))?;
            if history.link().is_some_and(|expected| expected != link) {
                return Err(invalid("there is a gap in the thinking before it"));
            }
        }
        history.add(&block);
    }
    Ok(())
}
