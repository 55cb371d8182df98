//! The requests that the real API refuses with status 400.

use std::collections::BTreeSet;

use serde_json::Value;

use super::content::{Utterance, blocks, dialogue, field, list};
use super::{thinking, tokens};

/// Models with a 200K window unless the request asks for 1M. Later ones have 1M.
const SMALL_WINDOW: [&str; 7] = ["haiku-3", "haiku-4", "sonnet-4", "opus-4-1", "opus-4-2025", "opus-4-5", "opus-4-6"];

/// `betas` is the `anthropic-beta` header.
pub fn window(model: &str, betas: &str) -> u64 {
    let small = SMALL_WINDOW.iter().any(|name| model.contains(name));
    if small && !betas.contains("context-1m") { 200_000 } else { 1_000_000 }
}

pub fn check(body: &Value, window: u64) -> Result<(), String> {
    let dialogue = dialogue(body);
    if !dialogue.first().is_some_and(|first| first.from_user) {
        return Err("the first message must use the `user` role".into());
    }
    nothing_is_empty(body)?;
    call_ids_are_unique(&dialogue)?;
    calls_pair_with_results(&dialogue)?;
    thinking::verify(body)?;
    // The client recognises this wording, and compacts in answer to it.
    match tokens::composition(body).total() {
        total if total > window => Err(format!("prompt is too long: {total} tokens > {window} maximum")),
        _ => Ok(()),
    }
}

fn nothing_is_empty(body: &Value) -> Result<(), String> {
    for (index, message) in list(&body["messages"]).iter().enumerate() {
        let blocks = blocks(&message["content"]);
        if blocks.is_empty() && message["role"] != "system" {
            return Err(format!("messages.{index}: content must be non-empty"));
        }
        let nested = blocks.iter().flat_map(|block| list(&block["content"]));
        let blank = |block: &Value| block["type"] == "text" && field(block, "text").trim().is_empty();
        if blocks.iter().chain(nested).any(blank) {
            return Err(format!("messages.{index}: text content blocks must be non-empty"));
        }
    }
    Ok(())
}

fn call_ids_are_unique(dialogue: &[Utterance]) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    let calls = dialogue.iter().flat_map(|utterance| utterance.of_type("tool_use"));
    match calls.map(|call| field(call, "id")).find(|id| !seen.insert(*id)) {
        Some(id) => Err(format!("`tool_use` ids must be unique: {id}")),
        None => Ok(()),
    }
}

fn calls_pair_with_results(dialogue: &[Utterance]) -> Result<(), String> {
    let mut open = BTreeSet::new();
    for utterance in dialogue {
        for (position, result) in utterance.of_type("tool_result").enumerate() {
            let id = field(result, "tool_use_id");
            if !open.remove(id) {
                return Err(format!("`tool_result` {id} has no `tool_use` in the previous message"));
            }
            if utterance.blocks[position]["type"] != "tool_result" {
                return Err(format!("`tool_result` {id} must come before any other content"));
            }
        }
        if !open.is_empty() {
            break;
        }
        open = utterance.of_type("tool_use").map(|call| field(call, "id")).collect();
    }
    match open.first() {
        Some(id) => Err(format!("`tool_use` {id} has no `tool_result` in the next message")),
        None => Ok(()),
    }
}
