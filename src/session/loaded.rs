//! A session with its whole conversation.

use anyhow::{Context, Result};

use super::find_exact;
use crate::app::App;
use crate::context::Conversation;
use crate::store::{IndexedFile, Link, LinkKind, Owner};
use crate::transcript::{Body, Boundary, Cursor, Entry, TranscriptFile, read_entries};

#[derive(Debug, Clone)]
pub struct Session {
    /// For a subagent, its parent's.
    pub id: String,
    pub project: String,
    pub file: TranscriptFile,
    pub conversation: Conversation,
    cursor: Cursor,
}

impl Session {
    /// The session with this id or unique prefix.
    pub fn open(app: &App, prefix: &str) -> Result<Self> {
        Self::load(app, &super::find(app, prefix)?)
    }

    /// A copy is read after the transcripts that it was made from, as if they were one file with a
    /// rewrite in between. So turns keep their numbers, and items their measured sizes.
    pub fn load(app: &App, indexed: &IndexedFile) -> Result<Self> {
        let links = if indexed.file.agent.is_none() { app.store.ancestry(&indexed.session)? } else { Vec::new() };
        let mut originals = Vec::new();
        for link in links.iter().take_while(|link| link.kind == LinkKind::Copy) {
            match find_exact(app, &link.parent)?.filter(|parent| parent.digest.cursor.offset >= link.parent_bytes) {
                Some(parent) => originals.push((parent.file, link)),
                None => break,
            }
        }
        let oldest = links.get(originals.len());
        let mut conversation = Conversation::after_turns(oldest.map_or(0, |link| link.turns_before));
        conversation.extend(oldest.filter(|link| link.kind == LinkKind::Copy).map(boundary));
        for (file, link) in originals.iter().rev() {
            read(file, &mut Cursor::default(), link.parent_bytes, &mut conversation)?;
            conversation.push(boundary(link));
        }
        Self::read_after(indexed, conversation)
    }

    /// The file by itself, for work on many sessions at once: it needs no store.
    pub fn load_alone(indexed: &IndexedFile) -> Result<Self> {
        Self::read_after(indexed, Conversation::default())
    }

    fn read_after(indexed: &IndexedFile, mut conversation: Conversation) -> Result<Self> {
        let mut cursor = Cursor::default();
        read(&indexed.file, &mut cursor, u64::MAX, &mut conversation)?;
        let project = indexed.digest.project.clone().unwrap_or_default();
        Ok(Self { id: indexed.session.clone(), project, file: indexed.file.clone(), conversation, cursor })
    }

    /// Reads only the new bytes, unless the file shrank or was replaced.
    pub fn update(&mut self, app: &App, indexed: &IndexedFile) -> Result<()> {
        if self.project.is_empty() || !read(&self.file, &mut self.cursor, u64::MAX, &mut self.conversation)? {
            *self = Self::load(app, indexed)?;
        }
        Ok(())
    }

    pub fn bytes_read(&self) -> u64 {
        self.cursor.offset
    }

    pub fn bad_lines(&self) -> u64 {
        self.cursor.bad_lines
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner { session: &self.id, project: &self.project }
    }
}

fn read(file: &TranscriptFile, cursor: &mut Cursor, end: u64, conversation: &mut Conversation) -> Result<bool> {
    read_entries(&file.path, file.thread(), cursor, end, |entry| conversation.push(entry))
        .with_context(|| format!("cannot read {}", file.path.display()))
}

fn boundary(link: &Link) -> Entry {
    Entry { uuid: None, parent: None, time: Some(link.time), offset: 0, body: Body::Boundary(Boundary::default()) }
}
