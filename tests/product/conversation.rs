//! A copy as the client would send it, read without the product's own reader.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use throughline_top::transcript::synthetic::Script;

use crate::sandbox::{Sandbox, script};

pub struct Sent {
    /// Each content block with its role.
    pub blocks: Vec<(String, Value)>,
}

impl Sent {
    /// Panics on anything that the API would refuse, or that would make the client compact on resume.
    pub fn of(sandbox: &Sandbox, session: &str) -> Self {
        let text = std::fs::read_to_string(sandbox.path_of(&script(session))).unwrap();
        let (mut blocks, mut parent) = (Vec::new(), Value::Null);
        let mut ids = BTreeSet::new();
        for record in text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            if record["uuid"].is_string() {
                assert_eq!(record["parentUuid"], parent, "a copy is one unbranched chain");
                assert_eq!(record["sessionId"], session);
                parent = record["uuid"].clone();
                assert!(ids.insert(parent.to_string()), "no two rows have one id");
            }
            let message = &record["message"];
            assert_eq!(message["usage"]["cache_read_input_tokens"].as_u64().unwrap_or(0), 0, "old usage is zeroed");
            let content =
                if record["type"] == "attachment" { &record["rendered"][0]["content"] } else { &message["content"] };
            let role = message["role"].as_str().unwrap_or("user").to_owned();
            match content {
                Value::String(text) => blocks.push((role, json!({"type": "text", "text": text}))),
                Value::Array(parts) => blocks.extend(parts.iter().map(|part| (role.clone(), part.clone()))),
                _ => {}
            }
        }
        let sent = Self { blocks };
        sent.assert_valid();
        sent
    }

    pub fn text(&self) -> String {
        fn strings(value: &Value) -> Vec<&str> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(parts) => parts.iter().flat_map(strings).collect(),
                Value::Object(fields) => fields.values().flat_map(strings).collect(),
                _ => Vec::new(),
            }
        }
        self.blocks.iter().flat_map(|(_, block)| strings(block)).collect::<Vec<_>>().join("\n")
    }

    pub fn of_type(&self, kind: &str) -> Vec<&Value> {
        self.blocks.iter().map(|(_, block)| block).filter(|block| block["type"] == kind).collect()
    }

    fn assert_valid(&self) {
        assert_eq!(self.blocks[0].0, "user", "the first message is the user's");
        assert!(self.of_type("thinking").is_empty(), "no thinking follows a change");
        assert!(self.of_type("text").iter().all(|block| !block["text"].as_str().unwrap().trim().is_empty()));
        let mut called = BTreeSet::new();
        for message in self.blocks.chunk_by(|first, second| first.0 == second.0) {
            let ids = |field: &str| -> BTreeSet<String> {
                message.iter().filter_map(|(_, block)| block[field].as_str().map(str::to_owned)).collect()
            };
            assert_eq!(ids("tool_use_id"), called, "every call has its result in the next message");
            called = ids("id");
        }
        assert!(called.is_empty());
    }
}

/// Runs a command that must write a copy, and returns the copy's id and what it would send.
pub fn rewrite(sandbox: &Sandbox, args: &[&str]) -> (String, Sent) {
    let outcome = sandbox.json(args);
    assert_eq!(outcome["route"], "copy", "{args:?}: {outcome}");
    let id = outcome["session"].as_str().unwrap().to_owned();
    let sent = Sent::of(sandbox, &id);
    (id, sent)
}

/// Goes on with a copy as a resumed client would.
pub fn resume(sandbox: &Sandbox, id: &str) -> Script {
    let mut script = script(id);
    let text = std::fs::read_to_string(sandbox.path_of(&script)).unwrap();
    let uuid = |line: &str| serde_json::from_str::<Value>(line).unwrap()["uuid"].as_str().map(str::to_owned);
    script.leaf = text.lines().rev().find_map(uuid);
    script.context = sandbox.session(id).conversation.next_tokens();
    script.time = throughline_top::model::clock::now();
    script
}

/// Adds what a resumed script has written, timed as just now, so that a later rewrite comes after it.
pub fn append_now(sandbox: &Sandbox, script: &mut Script) {
    std::thread::sleep(std::time::Duration::from_millis(2));
    let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
    let path = sandbox.path_of(script);
    let mut text = std::fs::read_to_string(&path).unwrap_or_default();
    for line in script.take().lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["timestamp"] = now.as_str().into();
        text += &format!("{record}\n");
    }
    crate::sandbox::write(&path, text);
}
