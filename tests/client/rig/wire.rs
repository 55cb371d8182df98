//! The Messages API's HTTP: JSON answers, errors and event streams.

use std::io::Write;

use serde_json::{Value, json};

use super::content::{field, fresh_id, list};

pub struct Answer {
    status: u16,
    content_type: &'static str,
    body: String,
}

impl Answer {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: body.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        let kind = if status < 500 { "invalid_request_error" } else { "api_error" };
        Self::json(status, &json!({"type": "error", "error": {"type": kind, "message": message}}))
    }

    pub fn stream(message: &Value) -> Self {
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", field(event, "type"));
        let body = events(message).iter().map(frame).collect();
        Self { status: 200, content_type: "text/event-stream", body }
    }

    /// Written by hand because tiny_http won't send `connection: close`, and an idle connection
    /// would keep one of its threads. `x-should-retry` spares tests the client's long back-off.
    pub fn send(self, to: tiny_http::Request) {
        let Self { status, content_type, body } = self;
        let (id, length) = (fresh_id("req"), body.len());
        let response = format!(
            "HTTP/1.1 {status} Mock\r\ncontent-type: {content_type}\r\ncontent-length: {length}\r\n\
             request-id: {id}\r\nx-should-retry: false\r\nconnection: close\r\n\r\n{body}"
        );
        let mut socket = to.into_writer();
        // The client may have gone, which is its right.
        let _ = socket.write_all(response.as_bytes()).and_then(|()| socket.flush());
    }
}

fn events(message: &Value) -> Vec<Value> {
    let mut opening = message.clone();
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    opening["usage"]["output_tokens"] = json!(1);
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in list(&message["content"]).iter().enumerate() {
        let (start, deltas) = split(block);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        for delta in deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": message["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// A block with its streamed fields emptied, and the deltas that fill them.
fn split(block: &Value) -> (Value, Vec<Value>) {
    let mut start = block.clone();
    let mut deltas = Vec::new();
    for name in ["text", "thinking", "signature"] {
        if let Some(value) = block.get(name) {
            start[name] = json!("");
            deltas.push(json!({"type": format!("{name}_delta"), name: value}));
        }
    }
    if let Some(input) = block.get("input") {
        start["input"] = json!({});
        deltas.push(json!({"type": "input_json_delta", "partial_json": input.to_string()}));
    }
    (start, deltas)
}
