//! The mock refuses, counts and caches as the real API does. Other tests are only as strict as it is.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::rig::api::Api;
use crate::rig::cache::Cache;
use crate::rig::content::text_block;
use crate::rig::script::Step;
use crate::rig::{rules, tokens};

/// A prompt and three tool calls. Messages 1, 3 and 5 hold thinking and a call; 2, 4 and 6 a result.
fn conversation() -> Value {
    let mut body = json!({"model": "claude-opus-5-6", "messages": [{"role": "user", "content": "go"}]});
    for _ in 0..3 {
        let content = Step::bash("true").content(&body);
        let result = json!({"type": "tool_result", "tool_use_id": content[1]["id"], "content": "12345678"});
        body["messages"]
            .as_array_mut()
            .unwrap()
            .extend([json!({"role": "assistant", "content": content}), json!({"role": "user", "content": [result]})]);
    }
    body
}

fn verdict(edit: impl FnOnce(&mut Vec<Value>)) -> Result<(), String> {
    let mut body = conversation();
    edit(body["messages"].as_array_mut().unwrap());
    rules::check(&body, 1_000)
}

#[track_caller]
fn assert_refused(reason: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    let refusal = verdict(edit).expect_err(reason);
    assert!(refusal.contains(reason), "expected {reason:?}, got {refusal:?}");
}

fn content(message: &mut Value) -> &mut Vec<Value> {
    message["content"].as_array_mut().unwrap()
}

fn drop_thinking(messages: &mut [Value], indices: &[usize]) {
    for &index in indices {
        content(&mut messages[index]).remove(0);
    }
}

#[test]
fn malformed_conversations_are_refused() {
    assert_eq!(verdict(|_| {}), Ok(()));
    assert_refused("first message", |messages| drop(messages.remove(0)));
    assert_refused("has no `tool_result`", |messages| drop(messages.pop()));
    assert_refused("has no `tool_use`", |messages| drop(messages.remove(5)));
    assert_refused("must come before", |messages| content(&mut messages[6]).insert(0, text_block("hi")));
    assert_refused("unique", |messages| messages.extend_from_within(5..));
    assert_refused("text content blocks", |messages| messages[0]["content"] = json!(" "));
    assert_refused("content must be non-empty", |messages| messages[0]["content"] = json!([]));
    assert_refused("too long", |messages| messages[0]["content"] = json!("four".repeat(1_000)));
}

#[test]
fn thinking_is_bound_to_what_precedes_it() {
    let stub = |messages: &mut Vec<Value>| messages[2]["content"][0]["content"] = json!("stub");
    assert_refused("different conversation", stub);
    assert_refused("different conversation", |messages| messages[1]["content"][1]["input"] = json!({}));
    assert_refused("gap", |messages| drop_thinking(messages, &[3]));
    assert_eq!(verdict(|messages| drop_thinking(messages, &[1])), Ok(()));
    let evicted = verdict(|messages| {
        stub(messages);
        drop_thinking(messages, &[1, 3, 5]);
    });
    assert_eq!(evicted, Ok(()));
}

#[test]
fn the_cache_serves_the_longest_unchanged_prefix() {
    let mut body = conversation();
    body["system"] = json!([{"type": "text", "text": "four".repeat(100), "cache_control": {"ttl": "1h"}}]);
    body["messages"][4]["content"][0]["cache_control"] = json!({"type": "ephemeral"});
    let parts = tokens::composition(&body);
    assert_eq!((parts.system, parts.text, parts.tool_results), (100, 1, 6));

    let mut cache = Cache::default();
    let cold = cache.charge(&body);
    assert_eq!((cold.cache_read, cold.cache_write_1h, cold.context()), (0, 100, parts.total()));
    assert!(cold.cache_write_5m > 0 && cold.input > 0, "{cold:?}");

    let warm = cache.charge(&body);
    assert_eq!((warm.cache_read, warm.cache_write()), (cold.cache_write(), 0));

    body["messages"][0]["content"] = json!("no");
    let edited = cache.charge(&body);
    assert_eq!((edited.cache_read, edited.cache_write()), (100, cold.cache_write_5m));
}

fn post(api: &Api, path: &str, body: &Value) -> (String, Value) {
    let mut socket = TcpStream::connect(api.url().trim_start_matches("http://")).unwrap();
    let body = body.to_string();
    let head = format!("POST {path} HTTP/1.1\r\nhost: mock\r\nconnection: close\r\ncontent-length: {}", body.len());
    write!(socket, "{head}\r\n\r\n{body}").unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().to_owned(), serde_json::from_str(body).unwrap())
}

#[test]
fn the_server_counts_answers_without_streaming_and_refuses() {
    let (api, body) = (Api::start(), conversation());
    let (_, counted) = post(&api, "/v1/messages/count_tokens", &body);
    let (status, message) = post(&api, "/v1/messages", &body);
    assert_eq!(status, "200");
    assert_eq!(counted["input_tokens"], tokens::composition(&body).total());
    assert_eq!(counted["input_tokens"], message["usage"]["input_tokens"]);
    assert_eq!(post(&api, "/v1/messages", &json!({"messages": []})).0, "400");
    let refused: Vec<_> = api.requests().iter().map(|request| request.refusal.is_some()).collect();
    assert_eq!(refused, [false, true]);
}
