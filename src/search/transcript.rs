//! A transcript's new bytes as documents.

use std::io;
use std::ops::ControlFlow;

use super::tokens::{readable, tokenise};
use crate::context::{Conversation, Item, stub};
use crate::memory::Saved;
use crate::model::{Block, Kind, Millis};
use crate::store::search::{Document, Position, Source, Tokenised};
use crate::store::{Link, LinkKind};
use crate::transcript::{Body, Boundary, Cursor, Entry, Thread, TranscriptFile, read_entries};

/// A long file is handed over in pieces, so that its indexing shows progress and can be resumed.
const BATCH_BYTES: u64 = 4 << 20;

pub struct Job {
    pub source: Source,
    pub file: TranscriptFile,
    pub size: u64,
    pub position: Position,
    /// What the session goes on from.
    pub link: Option<Link>,
    /// Nothing from before this time is indexed.
    pub forgotten: Millis,
}

pub struct Batch {
    /// With no stamp, unless this is its last batch.
    pub source: Source,
    /// What the index must have read for these documents to follow.
    pub from: Position,
    /// The file was replaced, and what the index has of it must go first.
    pub restarted: bool,
    pub to: Position,
    pub bytes: u64,
    pub documents: Vec<(Document, Tokenised)>,
}

impl Job {
    pub fn new_bytes(&self) -> u64 {
        self.size.saturating_sub(self.position.cursor.offset)
    }

    /// Reading resumes at the start of the newest turn, which gives new items their turn and their call.
    pub fn run(&self, mut deliver: impl FnMut(Batch) -> ControlFlow<()>) -> io::Result<()> {
        let (path, known) = (&self.file.path, self.position.cursor);
        let edited = known.offset > 0 && self.size <= known.offset;
        let mut restarted = edited || !read_entries(path, Thread::Subagent, &mut { known }, 0, drop)?;
        let mut position = if restarted { Position::default() } else { self.position };
        let mut from = self.position;
        let mut cursor = position.last_turn.map_or(Ok(Cursor::default()), |(offset, _)| Cursor::at(path, offset))?;
        let (mut main, mut inline) = (self.conversation(position), Conversation::default());
        loop {
            let (start, mut documents) = (position.cursor.offset, Vec::new());
            let end = start + BATCH_BYTES;
            let same_file = read_entries(path, Thread::Subagent, &mut cursor, end, |entry| {
                let is_new = entry.offset >= start;
                let is_inline = self.file.agent.is_none() && matches!(&entry.body, Body::Message(row) if row.sidechain);
                let turn = main.turn_count();
                let conversation = if is_inline { &mut inline } else { &mut main };
                let seen = conversation.items.len();
                conversation.push(entry);
                let added = conversation.items[seen..].iter().filter(|_| is_new);
                documents.extend(added.filter_map(|item| self.document(item, turn, is_inline)));
            })?;
            if !same_file {
                return Ok(());
            }
            position = Position { cursor, last_turn: last_turn(&main).or(position.last_turn) };
            let is_last = cursor.offset < end;
            let stamp = if is_last { self.source.stamp.clone() } else { String::new() };
            let (source, bytes) = (Source { stamp, ..self.source.clone() }, cursor.offset.saturating_sub(start));
            if deliver(Batch { source, from, restarted, to: position, bytes, documents }).is_break() || is_last {
                return Ok(());
            }
            (from, restarted) = (position, false);
        }
    }

    /// What a copy repeats of its original counts as replayed, and is found in the original.
    fn conversation(&self, position: Position) -> Conversation {
        if let Some((_, turns_before)) = position.last_turn {
            return Conversation::after_turns(turns_before);
        }
        let mut conversation = Conversation::after_turns(self.link.as_ref().map_or(0, |link| link.turns_before));
        if let Some(Link { time, kind: LinkKind::Copy, .. }) = self.link {
            let body = Body::Boundary(Boundary::default());
            conversation.push(Entry { uuid: None, parent: None, time: Some(time), offset: 0, body });
        }
        conversation
    }

    fn document(&self, item: &Item, turn: u32, is_inline: bool) -> Option<(Document, Tokenised)> {
        let offset = item.row.as_ref()?.offset;
        // The client's summary may be written among the rows that it replays, but is news.
        let is_news = !item.replayed
            || (item.block.kind == Kind::Summary && self.link.as_ref().is_none_or(|link| item.time > link.time));
        let saved = Saved { turn: if is_inline || item.replayed { turn } else { item.turn }, ..Saved::new(item, 0) };
        is_news.then(|| document(&saved, offset, self.forgotten))?
    }
}

fn last_turn(conversation: &Conversation) -> Option<(u64, u32)> {
    let turn = conversation.turns.get(1..)?.last()?;
    Some((conversation.items_of(turn).next()?.row.as_ref()?.offset, turn.number - 1))
}

/// Instructions are left out, being the same in every session, as are our own notes, which only repeat.
pub fn is_searched(kind: Kind) -> bool {
    is_prose(kind) || kind.is_tool_io() || matches!(kind, Kind::Notice | Kind::Reminder | Kind::Hook)
}

pub fn is_prose(kind: Kind) -> bool {
    kind.is_users() || matches!(kind, Kind::Reply | Kind::Summary | Kind::Thinking)
}

/// Without this, every search by the model would find the searches before it.
fn is_our_own(block: &Block) -> bool {
    block.tool_name().contains("throughline-top") || block.is_rewrite_command() || stub::stands_for(block).is_some()
}

pub fn document(item: &Saved, offset: u64, forgotten: Millis) -> Option<(Document, Tokenised)> {
    let block = &item.block;
    if !is_searched(block.kind) || block.text().is_empty() || item.time < forgotten || is_our_own(block) {
        return None;
    }
    let text = readable(block);
    let (kind, label, bytes) = (block.kind, block.label.clone(), text.len() as u64);
    let document = Document { item: item.id, turn: item.turn, time: item.time, kind, label, offset, bytes };
    Some((document, tokenise(&text, is_prose(kind))))
}
