//! Writing a conversation as a new transcript that the client can resume.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use uuid::Uuid;

use super::entry::to_entry;
use super::fields::Fields;
use super::lines::{Cursor, Tail, to_json_text};
use super::mode::Mode;
use super::title::Title;
use super::wire::Record;
use super::{Body, Piece, Role, Thread};
use crate::model::Millis;

/// A transcript to be written.
pub struct NewTranscript<'a> {
    pub original: &'a Path,
    /// How much of the original it is made from.
    pub end: u64,
    pub pieces: &'a [Piece],
    pub session: &'a str,
    pub time: Millis,
    /// By place in `pieces`, the id that a prompt had when it was typed. The client keeps the state of the
    /// files under that id, and `/rewind` restores no code for any other.
    pub typed_as: HashMap<usize, String>,
    /// The title, where the original has no record of one.
    pub title: &'a str,
    /// Tells it from the other copies in the client's list. The original is the first.
    pub version: usize,
}

/// Where a row stands: in an earlier transcript or else in the original, and at which offset.
type Place = (Option<Arc<Path>>, u64);

/// What a copy takes from its original.
#[derive(Default)]
struct Source {
    rows: HashMap<Place, Fields>,
    /// The records that are no messages, with their offsets. The client needs them to resume.
    state: Vec<(u64, Fields)>,
    /// The folder that the session began in, which the model's own `cd` does not change.
    folder: Option<String>,
    client_version: Option<String>,
    title: Title,
}

impl NewTranscript<'_> {
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut source = self.read_original()?;
        let mut chain = Chain {
            out,
            session: self.session,
            parent: Value::Null,
            written: HashSet::new(),
            first_folder: source.folder.clone(),
        };
        let mut state = std::mem::take(&mut source.state).into_iter().peekable();
        let mut response = Uuid::new_v4();
        let mut place = 0;
        for run in Piece::rows(self.pieces) {
            let offset = run[0].row.as_ref().filter(|row| row.file.is_none()).map_or(0, |row| row.offset);
            while let Some((_, record)) = state.next_if(|(earlier, _)| *earlier < offset) {
                chain.write(record)?;
            }
            if !run[0].block.kind.is_assistants() {
                response = Uuid::new_v4();
            }
            let mut record = source.record_for(run, response, self.time);
            if let Some(uuid) = (place..place + run.len()).find_map(|place| self.typed_as.get(&place)) {
                record.set("uuid", uuid);
            }
            chain.write(record)?;
            place += run.len();
        }
        state.try_for_each(|(_, record)| chain.write(record))?;
        chain.write(source.title.record(self.title, self.version))?;
        chain.out.flush()
    }

    fn read_original(&self) -> io::Result<Source> {
        let rows = self.pieces.iter().filter_map(|piece| piece.row.as_ref());
        let wanted: HashSet<Place> = rows.map(|row| (row.file.clone(), row.offset)).collect();
        let (mut source, mut mode) = (Source::default(), Mode::default());
        Tail::open(self.original, Cursor::default())?.read(self.end, |offset, line| {
            let text = to_json_text(line);
            let Ok(record) = serde_json::from_str::<Record>(&text) else { return false };
            source.folder = source.folder.take().or_else(|| record.cwd.owned());
            mode.follow(&record);
            source.client_version = record.version.owned().or(source.client_version.take());
            if wanted.contains(&(None, offset)) {
                source.rows.extend(Fields::parse(&text).map(|fields| ((None, offset), fields)));
            } else if !source.title.take_from(&record) {
                source.keep_if_state(&record, &text, offset);
            }
            true
        })?;
        source.state.iter_mut().for_each(|(_, record)| mode.correct(record));
        source.drop_repeated_state();
        source.keep_backups(&self.pieces.iter().filter_map(|piece| piece.row.as_ref()?.uuid.as_deref()).collect());
        for file in wanted.iter().filter_map(|(file, _)| file.as_ref()).collect::<HashSet<_>>() {
            Tail::open(file, Cursor::default())?.read(u64::MAX, |offset, line| {
                let place = (Some(file.clone()), offset);
                if wanted.contains(&place) {
                    source.rows.extend(Fields::parse(&to_json_text(line)).map(|fields| (place, fields)));
                }
                true
            })?;
        }
        Ok(source)
    }
}

impl Source {
    fn keep_if_state(&mut self, record: &Record, text: &str, offset: u64) {
        if is_left_behind(record) {
            return;
        }
        match to_entry(record, Thread::Main, offset).map(|entry| entry.body) {
            Some(Body::Boundary(_)) => self.state.retain(|(_, fields)| !fields.has("uuid")),
            Some(Body::Message(_) | Body::Microcompaction(_)) => {}
            // Nested past our limit, it may be past the client's too.
            _ if serde_json::from_str::<Value>(text).is_err() => {}
            _ => self.state.extend(Fields::parse(text).map(|fields| (offset, fields))),
        }
    }

    /// The client writes its modes again every few rows, and they would pile up along a line of copies.
    fn drop_repeated_state(&mut self) {
        let modes = self.state.iter().filter(|(_, fields)| !fields.has("uuid"));
        let last_places: HashMap<String, u64> = modes.map(|(offset, fields)| (fields.to_string(), *offset)).collect();
        let newest: HashSet<u64> = last_places.into_values().collect();
        self.state.retain(|(offset, fields)| fields.has("uuid") || newest.contains(offset));
    }

    /// A file's backup is noted under the call that changed it. Without that row the client would not restore the
    /// file, so the note goes under the turn's prompt.
    fn keep_backups(&mut self, rows: &HashSet<&str>) {
        for (_, record) in &mut self.state {
            if let Some(prompt) = record.get::<String>("snapshotMessageId")
                && record.get::<String>("messageId").is_some_and(|call| !rows.contains(call.as_str()))
            {
                record.set("messageId", prompt);
            }
        }
    }

    fn record_for(&mut self, run: &[Piece], response: Uuid, time: Millis) -> Fields {
        let own =
            run[0].row.as_ref().and_then(|row| Some((row.role, self.rows.remove(&(row.file.clone(), row.offset))?)));
        match own {
            Some((_, record)) if Piece::is_intact(run) => record,
            Some((Role::User | Role::Assistant, record)) => record.with_content(run),
            _ => {
                let mut record = Fields::message(run[0].block.kind, response, time);
                for (key, value) in [("cwd", &self.folder), ("version", &self.client_version)] {
                    value.iter().for_each(|value| record.set(key, value));
                }
                record.with_content(run)
            }
        }
    }
}

/// Messages, records that repeat their text, and those that make sense only in the original file.
fn is_left_behind(record: &Record) -> bool {
    match record.kind.or_empty() {
        "user" | "api-request" | "api-request-blob" | "progress" | "queue-operation" | "last-prompt" => true,
        "assistant" => !record.is_api_error_message.0,
        _ => record.is_sidechain.0,
    }
}

/// Links the records that it writes into one unbranched chain.
struct Chain<'a, W> {
    out: W,
    session: &'a str,
    parent: Value,
    written: HashSet<String>,
    /// For the first record that names a folder, since that one decides the project.
    first_folder: Option<String>,
}

impl<W: Write> Chain<'_, W> {
    fn write(&mut self, mut record: Fields) -> io::Result<()> {
        // Two parts of one row can come from two copies. Under one id, the client would drop all before them.
        if record.get("uuid").is_some_and(|uuid| !self.written.insert(uuid)) {
            record.set("uuid", Uuid::new_v4().to_string());
        }
        if let Some(uuid) = record.get::<Value>("uuid") {
            record.set("parentUuid", std::mem::replace(&mut self.parent, uuid));
            record.set("sessionId", self.session);
        }
        for key in ["sessionId", "session_id"] {
            if record.has(key) {
                record.set(key, self.session);
            }
        }
        if let Some(folder) = self.first_folder.take_if(|_| record.has("cwd")) {
            record.set("cwd", folder);
        }
        record.clear_usage();
        writeln!(self.out, "{record}")
    }
}
