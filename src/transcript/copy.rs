//! Writing a conversation as a new transcript that the client can resume.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use chrono::{DateTime, SecondsFormat};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::Piece;
use super::entry::to_entry;
use super::lines::{Cursor, Tail, to_json_text};
use super::wire::Record;
use super::{Body, Role, Thread, carry};
use crate::model::{Block, Kind, Millis};

type Fields = Map<String, Value>;

/// Records that repeat message text, or that only make sense in the original file.
fn is_left_behind(record: &Record) -> bool {
    record.is_sidechain.0
        || matches!(
            record.kind.or_empty(),
            "api-request" | "api-request-blob" | "progress" | "queue-operation" | "last-prompt"
        )
}

/// Writes `pieces` as session `session`, keeping every record of `original` up to `end` that is not a
/// message: the client needs its state records to resume.
pub fn write_copy(
    original: &Path,
    end: u64,
    pieces: &[Piece],
    session: &str,
    now: Millis,
    out: impl Write,
) -> io::Result<()> {
    let mut rows: HashMap<u64, Option<Fields>> =
        pieces.iter().filter_map(|piece| Some((piece.row.as_ref()?.offset, None))).collect();
    let mut state: Vec<(u64, Fields)> = Vec::new();
    let mut common = Fields::new();
    Tail::open(original, Cursor::default())?.read(end, |offset, line| {
        let text = to_json_text(line);
        let Ok(record) = serde_json::from_str::<Record>(&text) else { return false };
        let fields = || serde_json::from_str::<Fields>(&text).ok();
        for (key, value) in [("cwd", &record.cwd), ("version", &record.version)] {
            common.extend(value.get().map(|value| (key.to_owned(), value.into())));
        }
        if let Some(row) = rows.get_mut(&offset) {
            *row = fields();
        } else if !is_left_behind(&record) {
            match to_entry(&record, Thread::Main, offset).map(|entry| entry.body) {
                Some(Body::Boundary(_)) => state.retain(|(_, fields)| !fields.contains_key("uuid")),
                Some(Body::Message(_) | Body::Microcompaction(_)) => {}
                _ => state.extend(fields().map(|fields| (offset, fields))),
            }
        }
        true
    })?;

    let mut writer = Chain { out, session, parent: Value::Null };
    let mut state = state.into_iter().peekable();
    let mut new_response = Uuid::new_v4();
    for run in Piece::rows(pieces) {
        let row = run[0].row.as_ref();
        while let Some((_, fields)) = state.next_if(|(offset, _)| row.is_some_and(|row| *offset < row.offset)) {
            writer.write(fields)?;
        }
        if !run[0].block.kind.is_assistants() {
            new_response = Uuid::new_v4();
        }
        let record = match row.and_then(|row| Some((row, rows.remove(&row.offset)??))) {
            Some((_, fields)) if Piece::is_intact(run) => fields,
            Some((row, fields)) if row.role != Role::Attachment => with_content(fields, run),
            _ => with_content(new_record(run[0].block.kind, &common, new_response, now), run),
        };
        writer.write(record)?;
    }
    state.try_for_each(|(_, fields)| writer.write(fields))?;
    writer.out.flush()
}

/// Links the records that it writes into one unbranched chain.
struct Chain<'a, W> {
    out: W,
    session: &'a str,
    parent: Value,
}

impl<W: Write> Chain<'_, W> {
    fn write(&mut self, mut record: Fields) -> io::Result<()> {
        if let Some(uuid) = record.get("uuid").cloned() {
            record.insert("parentUuid".into(), std::mem::replace(&mut self.parent, uuid));
            record.insert("sessionId".into(), self.session.into());
        }
        for key in ["sessionId", "session_id"] {
            record.entry(key).and_modify(|id| *id = self.session.into());
        }
        // With its old usage the client would believe the copy full, and usage tools would count it twice.
        if let Some(usage) = record.get_mut("message").and_then(|message| message.get_mut("usage")) {
            *usage = zero_usage();
            record.shift_remove("requestId");
        }
        serde_json::to_writer(&mut self.out, &record)?;
        self.out.write_all(b"\n")
    }
}

fn zero_usage() -> Value {
    json!({"input_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 0})
}

fn new_record(kind: Kind, common: &Fields, response: Uuid, now: Millis) -> Fields {
    let message = if kind.is_assistants() {
        json!({"id": response.to_string(), "type": "message", "role": "assistant", "model": "<synthetic>",
               "stop_reason": "end_turn", "usage": zero_usage()})
    } else {
        json!({"role": "user"})
    };
    let time = DateTime::from_timestamp_millis(now).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Millis, true);
    let mut record = common.clone();
    record.extend([
        ("type".to_owned(), message["role"].clone()),
        ("isSidechain".to_owned(), false.into()),
        ("message".to_owned(), message),
        ("uuid".to_owned(), Uuid::new_v4().to_string().into()),
        ("timestamp".to_owned(), time.into()),
    ]);
    record
}

fn with_content(mut record: Fields, run: &[Piece]) -> Fields {
    record.shift_remove("toolUseResult");
    if let Some(Value::Object(message)) = record.get_mut("message") {
        message.insert("content".into(), run.iter().map(|piece| api_block(&piece.block)).collect());
    }
    record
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
