//! Made-up transcripts in the client's format, for the demo, the tests and the benchmarks.

use std::path::{Path, PathBuf};

use chrono::{DateTime, SecondsFormat};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::Millis;

/// Writes a session step by step. Its usage figures follow from what it has written, at
/// [`Script::BYTES_PER_TOKEN`], as a real session's do.
#[derive(Debug, Clone)]
pub struct Script {
    pub session: String,
    pub project: String,
    pub branch: String,
    pub model: String,
    pub time: Millis,
    /// The record that the next one follows. Set it to an earlier one to rewind.
    pub leaf: Option<String>,
    /// The size of the next request.
    pub context: u64,
    /// How much of it is cached. Set it to zero for a cold cache.
    pub cached: u64,
    pub sidechain: bool,
    serial: u64,
    lines: String,
}

impl Script {
    pub const BYTES_PER_TOKEN: f64 = 2.4;
    pub const OVERHEAD: u64 = 16_000;

    pub fn new(session: &str, project: &str, model: &str, time: Millis) -> Self {
        Self {
            session: session.to_owned(),
            project: project.to_owned(),
            branch: "main".to_owned(),
            model: model.to_owned(),
            time,
            leaf: None,
            context: Self::OVERHEAD,
            cached: 0,
            sidechain: false,
            serial: 0,
            lines: String::new(),
        }
    }

    /// The lines written since the last call.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    /// The client's folder name for the project.
    pub fn slug(&self) -> String {
        self.project.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    }

    /// Where the client would keep it, in the config folder `root`.
    pub fn path_under(&self, root: &Path) -> PathBuf {
        root.join("projects").join(self.slug()).join(format!("{}.jsonl", self.session))
    }

    /// What the process `pid` would write to the register of clients while it runs this session.
    pub fn registration(&self, pid: u32, is_working: bool) -> String {
        let status = if is_working { "busy" } else { "idle" };
        json!({"pid": pid, "sessionId": self.session, "cwd": self.project, "status": status}).to_string()
    }

    /// The same, from now on at a permission prompt.
    pub fn waiting_registration(&self, pid: u32) -> String {
        json!({"pid": pid, "sessionId": self.session, "cwd": self.project, "status": "waiting",
            "waitingFor": "permission prompt", "statusUpdatedAt": self.time})
        .to_string()
    }

    /// The note that the client keeps beside a subagent's transcript.
    pub fn agent_note(agent_type: &str, task: &str) -> String {
        json!({"agentType": agent_type, "description": task}).to_string()
    }

    /// A call that has no result yet.
    pub fn begin_call(&mut self, tool: &str, input: Value) -> &mut Self {
        let (id, output) = (format!("toolu_{}", self.next_id().simple()), 30 + tokens(&input.to_string()));
        self.respond(vec![json!({"type": "tool_use", "id": id, "name": tool, "input": input})], output, "tool_use")
    }

    pub fn title(&mut self, title: &str) -> &mut Self {
        self.line(&json!({"type": "ai-title", "aiTitle": title, "sessionId": self.session}))
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.context += tokens(text);
        self.record(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.respond(vec![json!({"type": "text", "text": text})], tokens(text), "end_turn")
    }

    pub fn call(&mut self, tool: &str, input: Value, result: &str) -> &mut Self {
        self.calls(0, &[(tool, input, result.into())])
    }

    /// One response with hidden thinking of the given size and parallel calls, then their results. A
    /// result is a string or a list of API blocks.
    pub fn calls(&mut self, thinking: u64, calls: &[(&str, Value, Value)]) -> &mut Self {
        let ids: Vec<String> = calls.iter().map(|_| format!("toolu_{}", self.next_id().simple())).collect();
        let mut blocks = Vec::new();
        if thinking > 0 {
            let signature: String =
                self.next_id().simple().to_string().chars().cycle().take(thinking as usize * 37 / 10).collect();
            blocks.push(json!({"type": "thinking", "thinking": "", "signature": signature}));
        }
        let mut output = thinking;
        for (id, (tool, input, _)) in ids.iter().zip(calls) {
            output += 30 + tokens(&input.to_string());
            blocks.push(json!({"type": "tool_use", "id": id, "name": tool, "input": input}));
        }
        self.respond(blocks, output, "tool_use");
        for (id, (_, _, result)) in ids.iter().zip(calls) {
            self.context += 10 + result.as_str().map_or(800, tokens);
            let content = json!([{"tool_use_id": id, "type": "tool_result", "content": result}]);
            self.record(
                json!({"type": "user", "message": {"role": "user", "content": content}, "toolUseResult": result}),
            );
        }
        self
    }

    /// An attachment record, with the text that was sent for it.
    pub fn attach(&mut self, attachment: Value, sent: &str) -> &mut Self {
        self.context += tokens(sent);
        self.record(json!({"type": "attachment", "attachment": attachment, "rendered": [{"content": sent}]}))
    }

    pub fn claude_md(&mut self, path: &str, text: &str) -> &mut Self {
        self.attach(json!({"type": "nested_memory", "path": path}), &format!("Contents of {path}:\n\n{text}"))
    }

    pub fn interject(&mut self, text: &str) -> &mut Self {
        self.attach(json!({"type": "queued_command", "prompt": text, "commandMode": "prompt"}), text)
    }

    /// Records the system prompt and tools, given as name and description. Call it first.
    pub fn shape(&mut self, system: &str, tools: &[(&str, &str)]) -> &mut Self {
        let tools: Vec<Value> = tools.iter().map(|(name, text)| json!({"name": name, "description": text})).collect();
        self.context = tokens(system) + tools.iter().map(|tool| tokens(&tool.to_string())).sum::<u64>();
        self.line(&json!({"type": "api-request-shape", "shape": {"system": [{"type": "text", "text": system}], "tools": tools}}))
    }

    /// The client's own, lossy compaction.
    pub fn compact(&mut self, automatic: bool, summary: &str) -> &mut Self {
        let metadata = json!({"trigger": if automatic { "auto" } else { "manual" }, "preTokens": self.context});
        (self.leaf, self.context, self.cached) = (None, Self::OVERHEAD + tokens(summary), 0);
        self.record(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata}));
        self.record(json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": summary}}))
    }

    /// Any record of the conversation, given the fields that they all share.
    pub fn record(&mut self, own_fields: Value) -> &mut Self {
        self.time += 1_500;
        let uuid = self.next_id().to_string();
        let time =
            DateTime::from_timestamp_millis(self.time).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Millis, true);
        let mut record = json!({"parentUuid": self.leaf.replace(uuid.clone()), "isSidechain": self.sidechain});
        let shared = json!({"uuid": uuid, "timestamp": time, "cwd": self.project, "gitBranch": self.branch,
            "sessionId": self.session, "version": "2.1.358"});
        for (key, value) in [own_fields, shared].iter().filter_map(Value::as_object).flatten() {
            record[key] = value.clone();
        }
        self.line(&record)
    }

    fn respond(&mut self, blocks: Vec<Value>, output: u64, stop_reason: &str) -> &mut Self {
        let id = format!("msg_{}", self.next_id().simple());
        let input = self.context.min(3);
        let read = self.cached.min(self.context - input);
        let written = self.context - input - read;
        let usage = json!({"input_tokens": input, "cache_creation_input_tokens": written, "cache_read_input_tokens": read,
            "output_tokens": output, "cache_creation": {"ephemeral_1h_input_tokens": written, "ephemeral_5m_input_tokens": 0}});
        for block in blocks {
            let message = json!({"id": id, "role": "assistant", "model": self.model, "content": [block],
                "stop_reason": stop_reason, "usage": usage});
            self.record(json!({"type": "assistant", "message": message}));
        }
        self.cached = self.context - input;
        self.context += output;
        self
    }

    fn line(&mut self, record: &Value) -> &mut Self {
        self.lines.push_str(&record.to_string());
        self.lines.push('\n');
        self
    }

    fn next_id(&mut self) -> Uuid {
        self.serial += 1;
        let seed = format!("{}/{}/{}/{}", self.session, self.sidechain, self.time, self.serial);
        Uuid::new_v5(&Uuid::NAMESPACE_OID, seed.as_bytes())
    }
}

fn tokens(text: &str) -> u64 {
    (text.len() as f64 / Script::BYTES_PER_TOKEN).ceil() as u64
}
