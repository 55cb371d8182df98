//! The fixed part of every request, where the client records it: the system prompt and the tools.

use serde_json::Value;

use super::Shape;
use crate::model::{Block, Kind};

/// From an `api-request-shape` record.
pub(super) fn as_sent(shape: &Value) -> Option<Shape> {
    let system = list(&shape["system"]).filter_map(|block| block["text"].as_str());
    build(system, list(&shape["tools"]), true)
}

/// From a `prompt_snapshot` attachment. Its first copy in a session has no tools yet, and is passed over.
pub(super) fn from_snapshot(snapshot: &Value) -> Option<Shape> {
    let system = [&snapshot["cliPrefix"]].into_iter().chain(list(&snapshot["systemPrompt"])).filter_map(Value::as_str);
    build(system, list(&snapshot["tools"]).map(|tool| tool.get("schema").unwrap_or(tool)), false)
}

/// From a `deferred_tools_record` attachment.
pub(super) fn loaded_tools(record: &Value) -> Vec<Block> {
    list(&record["entries"]).map(schema).collect()
}

/// Only what the model reads, so that a moved cache mark does not make it another tool.
fn schema(tool: &Value) -> Block {
    let fields = ["name", "description", "input_schema"].into_iter();
    let read: Value = fields.filter_map(|field| Some((field, tool.get(field)?.clone()))).collect();
    Block::tool_schema(tool["name"].as_str().unwrap_or("tool"), read.to_string())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn build<'a>(
    system: impl Iterator<Item = &'a str>,
    tools: impl Iterator<Item = &'a Value>,
    as_sent: bool,
) -> Option<Shape> {
    let mut blocks = vec![Block::new(Kind::SystemPrompt, "system prompt", system.collect::<Vec<_>>().join("\n"))];
    let (deferred, loaded): (Vec<_>, Vec<_>) = tools.partition(|tool| tool["defer_loading"] == true);
    blocks.extend(loaded.into_iter().map(schema));
    let deferred = deferred.into_iter().map(schema).collect();
    (blocks.len() > 1).then_some(Shape { blocks, deferred, as_sent })
}
