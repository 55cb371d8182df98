//! The deep reading of a transcript: one entry for each record that bears on the conversation.

use std::io;
use std::path::Path;
use std::sync::mpsc;

use serde_json::Value;

use super::lines::{Cursor, Tail, to_json_text};
use super::usage::Billed;
use super::wire::{Record, decode};
use super::{attachment, message, shape};
use crate::model::{Block, Charge, Kind, Millis};

/// Whose conversation a file holds. Old clients also write subagents into the main file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Thread {
    Main,
    Subagent,
}

impl Thread {
    pub(super) fn owns(self, record: &Record) -> bool {
        self == Self::Subagent || !record.is_sidechain.0
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub uuid: Option<String>,
    pub parent: Option<String>,
    pub time: Option<Millis>,
    /// Where the record starts in its file.
    pub offset: u64,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    Message(Message),
    Boundary(Boundary),
    /// The client cleared the results of these calls.
    Microcompaction(Vec<String>),
    Shape(Shape),
    /// The definitions of deferred tools that a result has loaded.
    Schemas(Vec<Block>),
    /// Sends nothing, but other records may name it as their parent.
    Link,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    Attachment,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
    /// An attachment that the client sends again by itself when a rewrite leaves it out.
    pub restated: bool,
    /// A subagent's row, which old clients write into the main file.
    pub sidechain: bool,
    /// `message.id`, shared by all rows of one response.
    pub response_id: Option<String>,
    /// Absent on rows that no model was paid for.
    pub response: Option<Response>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Response {
    pub model: String,
    pub charge: Charge,
    /// The reply ran into `max_tokens`.
    pub cut_off: bool,
    pub cache_miss_reason: Option<String>,
}

/// Where a compaction or a rewrite replaced the conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Boundary {
    pub automatic: bool,
    /// The first and last row kept from before, and the row that they now follow.
    pub preserved: Option<[String; 3]>,
    /// The row that the replaced conversation ended with. After a rewind, it is not the file's last.
    pub last_row: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shape {
    pub blocks: Vec<Block>,
    /// Tools that are sent along, but stay out of the context until a result refers to them.
    pub deferred: Vec<Block>,
    /// Recorded from the request itself, and so better than a snapshot.
    pub as_sent: bool,
}

/// Reads the entries between `cursor` and `end`, and moves the cursor. Returns false, having read
/// nothing, if the file shrank or was replaced.
pub fn read_entries(
    path: &Path,
    thread: Thread,
    cursor: &mut Cursor,
    end: u64,
    mut each: impl FnMut(Entry),
) -> io::Result<bool> {
    let tail = Tail::open(path, *cursor)?;
    if tail.restarted {
        return Ok(false);
    }
    let mut responses = cursor.responses;
    *cursor = tail.read(end, |offset, line| {
        let text = to_json_text(line);
        let Ok(record) = serde_json::from_str::<Record>(&text) else { return false };
        let billed = thread.owns(&record).then(|| responses.read(&record, 0)).flatten();
        if let Some(entry) = billed_entry(&record, billed, thread, offset) {
            each(entry);
        }
        true
    })?;
    cursor.responses = responses;
    Ok(true)
}

/// As [`read_entries`]. A long stretch is parsed on a thread of its own while `each` works.
pub fn read_entries_ahead(
    path: &Path,
    thread: Thread,
    cursor: &mut Cursor,
    end: u64,
    each: impl FnMut(Entry),
) -> io::Result<bool> {
    const WORTH_A_THREAD: u64 = 16 << 20;
    const BATCH_ENTRIES: usize = 256;
    if path.metadata()?.len().min(end).saturating_sub(cursor.offset) < WORTH_A_THREAD {
        return read_entries(path, thread, cursor, end, each);
    }
    let (sender, batches) = mpsc::sync_channel(8);
    let parse = move || {
        let mut batch = Vec::new();
        let mut is_heard = true;
        let same_file = read_entries(path, thread, cursor, end, |entry| {
            batch.push(entry);
            if batch.len() == BATCH_ENTRIES {
                is_heard &= sender.send(std::mem::take(&mut batch)).is_ok();
            }
        })?;
        Ok(same_file && is_heard && sender.send(batch).is_ok())
    };
    std::thread::scope(|threads| {
        let parser = threads.spawn(parse);
        batches.into_iter().flatten().for_each(each);
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// One record by itself, without what its response cost.
pub(super) fn to_entry(record: &Record, thread: Thread, offset: u64) -> Option<Entry> {
    billed_entry(record, None, thread, offset)
}

fn billed_entry(record: &Record, billed: Option<Billed>, thread: Thread, offset: u64) -> Option<Entry> {
    if !thread.owns(record) {
        return None;
    }
    let body = body(record, billed).or_else(|| record.uuid.get().map(|_| Body::Link))?;
    Some(Entry { uuid: record.uuid.owned(), parent: record.parent_uuid.owned(), time: record.time(), offset, body })
}

fn body(record: &Record, billed: Option<Billed>) -> Option<Body> {
    let unbilled = |role, restated, blocks: Vec<Block>| {
        (!blocks.is_empty()).then_some(Body::Message(Message {
            role,
            blocks,
            restated,
            sidechain: record.is_sidechain.0,
            response_id: None,
            response: None,
        }))
    };
    match (record.kind.or_empty(), record.subtype.or_empty()) {
        ("user", _) => unbilled(Role::User, false, message::user_blocks(record)),
        ("assistant", _) if !record.is_api_error_message.0 => Some(Body::Message(Message {
            role: Role::Assistant,
            blocks: message::assistant_blocks(record),
            restated: false,
            sidechain: record.is_sidechain.0,
            response_id: record.message.get()?.id.owned(),
            response: billed.and_then(|billed| response(record, &billed)),
        })),
        ("attachment", _) => {
            let attachment: Value = decode(record.attachment?)?;
            if attachment["type"] == "prompt_snapshot" {
                return shape::from_snapshot(&attachment).map(Body::Shape);
            }
            if attachment["type"] == "deferred_tools_record" {
                return Some(Body::Schemas(shape::loaded_tools(&attachment)));
            }
            unbilled(Role::Attachment, attachment::is_restated(&attachment), attachment::blocks(record, &attachment))
        }
        ("api-request-shape", _) => shape::as_sent(&decode(record.shape?)?).map(Body::Shape),
        ("system", "compact_boundary") => Some(Body::Boundary(boundary(record))),
        ("system", "local_command") if attachment::records_all_it_sends(record.version.or_empty()) => {
            let text: String = decode(record.content?)?;
            unbilled(Role::Attachment, false, vec![Block::prose(Kind::Notice, &text)])
        }
        ("system", "microcompact_boundary") => {
            let cleared = &record.microcompact_metadata.get()?.compacted_tool_ids.0;
            Some(Body::Microcompaction(cleared.iter().filter_map(|id| id.owned()).collect()))
        }
        _ => None,
    }
}

fn response(record: &Record, billed: &Billed) -> Option<Response> {
    let message = record.message.get()?;
    let miss = message.diagnostics.get().and_then(|diagnostics| diagnostics.cache_miss_reason.get());
    Some(Response {
        model: billed.model.to_owned(),
        charge: billed.main,
        cut_off: message.stop_reason.is("max_tokens"),
        cache_miss_reason: miss.and_then(|reason| reason.kind.owned()),
    })
}

fn boundary(record: &Record) -> Boundary {
    let Some(metadata) = record.compact_metadata.get() else { return Boundary::default() };
    let preserved = metadata.preserved_segment.get().and_then(|segment| {
        Some([segment.head_uuid.owned()?, segment.tail_uuid.owned()?, segment.anchor_uuid.owned()?])
    });
    let last_row = record.logical_parent_uuid.owned().filter(|_| preserved.is_none());
    Boundary { automatic: metadata.trigger.is("auto"), preserved, last_row }
}
