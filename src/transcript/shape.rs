//! The fixed part of every request, where the client records it: the system prompt and the tools.

use serde_json::Value;

use super::block::mcp_server;
use super::{Block, Kind, Shape, one_line};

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

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn build<'a>(
    system: impl Iterator<Item = &'a str>,
    tools: impl Iterator<Item = &'a Value>,
    as_sent: bool,
) -> Option<Shape> {
    let mut blocks = vec![Block::new(Kind::SystemPrompt, "system prompt", system.collect::<Vec<_>>().join("\n"))];
    blocks.extend(tools.map(|tool| {
        let name = tool["name"].as_str().unwrap_or("tool");
        let kind = if mcp_server(name).is_some() { Kind::McpTool } else { Kind::BuiltinTool };
        Block::new(kind, one_line(name, 200), tool.to_string())
    }));
    (blocks.len() > 1).then_some(Shape { blocks, as_sent })
}
