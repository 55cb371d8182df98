//! A record that is to be written again. What is not changed stays as it was, unparsed.

use std::fmt;

use chrono::{DateTime, SecondsFormat};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Effect, Piece, carry};
use crate::model::{Block, Kind, Millis};

/// In their order, on which the client's quick scan of a large file relies.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Fields(IndexMap<String, Box<RawValue>>);

impl Fields {
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// A new message without content. The rows of one `response` are sent together.
    pub fn message(kind: Kind, response: Uuid, time: Millis) -> Self {
        let message = if kind.is_assistants() {
            json!({"id": response.to_string(), "type": "message", "role": "assistant", "model": "<synthetic>",
                   "stop_reason": "end_turn", "usage": zero_usage()})
        } else {
            json!({"role": "user"})
        };
        let time = DateTime::from_timestamp_millis(time).unwrap_or_default();
        let mut record = Self::default();
        record.set("parentUuid", Value::Null);
        record.set("isSidechain", false);
        record.set("type", &message["role"]);
        record.set("message", message);
        record.set("uuid", Uuid::new_v4().to_string());
        record.set("timestamp", time.to_rfc3339_opts(SecondsFormat::Millis, true));
        record
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.0.extend(to_raw_value(&value).map(|value| (key.to_owned(), value)));
    }

    pub fn with_content(mut self, run: &[Piece]) -> Self {
        // It is never sent. The client draws a diff from it, and has a second copy of any other output in it.
        if run.iter().all(|piece| piece.block.effect() != Effect::ChangesFile) {
            self.0.shift_remove("toolUseResult");
        }
        if let Some(mut message) = self.get::<Self>("message") {
            message.set("content", run.iter().map(|piece| api_block(&piece.block)).collect::<Value>());
            self.set("message", message);
        }
        self
    }

    /// With its old usage the client would believe a copy full, and usage tools would count it twice.
    pub fn clear_usage(&mut self) {
        if self.get::<String>("type").is_some_and(|kind| kind == "assistant")
            && let Some(mut message) = self.get::<Self>("message").filter(|message| message.has("usage"))
        {
            message.set("usage", zero_usage());
            self.set("message", message);
            self.0.shift_remove("requestId");
        }
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// The mark tells these zeros from those of a gateway that reports no usage.
fn zero_usage() -> Value {
    json!({"input_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 0,
           "copied": true})
}

fn api_block(block: &Block) -> Value {
    let exact = block.content.exact.as_deref().and_then(|json| serde_json::from_str::<Value>(json).ok());
    match (block.kind, &block.tool) {
        (Kind::ToolInput, Some(tool)) => {
            let input: Value = serde_json::from_str(block.text()).unwrap_or_else(|_| json!({"input": block.text()}));
            json!({"type": "tool_use", "id": tool.use_id, "name": tool.name, "input": input})
        }
        (Kind::ToolResult, Some(tool)) => {
            let content = exact.unwrap_or_else(|| block.text().into());
            json!({"type": "tool_result", "tool_use_id": tool.use_id, "content": content, "is_error": tool.is_error})
        }
        _ => exact.unwrap_or_else(|| json!({"type": "text", "text": block.row_text()})),
    }
}

impl Block {
    /// The text that stands for this block in a row that we build, such that it reads back as its kind.
    pub fn row_text(&self) -> String {
        match self.kind {
            Kind::Prompt | Kind::Command | Kind::Reply => self.text().to_owned(),
            Kind::Memory if self.text().starts_with("<throughline-memory>") => self.text().to_owned(),
            _ => carry(self),
        }
    }
}
