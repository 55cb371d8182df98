//! A session with its whole conversation.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::{find_exact, fork, instructions};
use crate::app::App;
use crate::context::{Conversation, Feed};
use crate::model::{ContextId, ItemId};
use crate::store::{IndexedFile, Lineage, Link, LinkKind, Owner};
use crate::transcript::{Cursor, Entry, TranscriptFile, read_entries_ahead};

#[derive(Debug, Clone)]
pub struct Session {
    /// For a subagent, its parent's.
    pub id: String,
    pub project: String,
    /// Where the client runs it, and so where it is resumed from.
    pub folder: String,
    pub file: TranscriptFile,
    pub conversation: Conversation,
    /// Items that the running client can only keep as they are, such as an image typed in mid-turn.
    pub bound: HashSet<ItemId>,
    cursor: Cursor,
    /// Rows that were named as parents but not yet written.
    awaited: Vec<String>,
}

impl Session {
    /// The session with this id or unique prefix, or the copy in which its work goes on.
    pub fn open(app: &App, prefix: &str) -> Result<Self> {
        Self::load(app, &super::newest_copy(app, super::find(app, prefix)?)?)
    }

    /// A copy or a fork is read after the transcripts that it was made from, as if they were one file. So turns
    /// keep their numbers, and items their measured sizes.
    pub fn load(app: &App, indexed: &IndexedFile) -> Result<Self> {
        let lineage = app.store.lineage_of(&indexed.context())?;
        let session = Self::load_along(app, indexed, &lineage, u64::MAX)?;
        if lineage.origin().is_some() || indexed.context().is_subagent() {
            return Ok(session);
        }
        match fork::link_to_origin(app, &session) {
            Ok(true) => Self::load_along(app, indexed, &app.store.lineage(&session.id)?, u64::MAX),
            Ok(false) => Ok(session),
            Err(error) => {
                tracing::warn!(%error, "cannot link a fork to its origin");
                Ok(session)
            }
        }
    }

    /// As it was when its transcript had the length `end`.
    pub fn load_until(app: &App, indexed: &IndexedFile, end: u64) -> Result<Self> {
        Self::load_along(app, indexed, &app.store.lineage_of(&indexed.context())?, end)
    }

    fn load_along(app: &App, indexed: &IndexedFile, lineage: &Lineage, end: u64) -> Result<Self> {
        let mut originals = Vec::new();
        for link in lineage.conversation_links() {
            match find_exact(app, &link.parent)?.filter(|parent| parent.digest.cursor.offset >= link.parent_bytes) {
                Some(parent) => originals.push((parent.file, link)),
                None => break,
            }
        }
        let oldest = lineage.links.get(originals.len());
        let mut conversation = Conversation::after_turns(oldest.map_or(0, |link| link.turns_before));
        conversation.expect_instructions(instructions::on_disk(indexed));
        let cross = |conversation: &mut Conversation, link: Option<&Link>| {
            if let Some(copy) = link.filter(|link| link.kind == LinkKind::Copy) {
                conversation.begin_copy(copy.time);
            }
        };
        cross(&mut conversation, oldest);
        for (file, link) in originals.iter().rev() {
            conversation.begin_file(Some(&file.path));
            let mut feed = Feed::new(&mut conversation);
            read(file, &mut Cursor::default(), link.parent_bytes, |entry| feed.push(entry))?;
            feed.finish();
            if let Some(row) = app.store.last_row_copied(&link.child)? {
                conversation.rewind_to(&row);
            }
            cross(&mut conversation, Some(link));
        }
        conversation.begin_file(None);
        Self::read_after(indexed, conversation, end)
    }

    /// The file by itself, for work on many sessions at once: it needs no store.
    pub fn load_alone(indexed: &IndexedFile) -> Result<Self> {
        let mut conversation = Conversation::default();
        conversation.expect_instructions(instructions::on_disk(indexed));
        Self::read_after(indexed, conversation, u64::MAX)
    }

    fn read_after(indexed: &IndexedFile, conversation: Conversation, end: u64) -> Result<Self> {
        let mut session = Self {
            id: indexed.session.clone(),
            project: indexed.digest.project.clone().unwrap_or_default(),
            folder: indexed.digest.folder.clone().unwrap_or_default(),
            file: indexed.file.clone(),
            conversation,
            bound: HashSet::new(),
            cursor: Cursor::default(),
            awaited: Vec::new(),
        };
        session.read_on(end)?;
        Ok(session)
    }

    /// Reads only the new bytes, unless the file shrank or was replaced, or a parent came after its child.
    pub fn update(&mut self, app: &App, indexed: &IndexedFile) -> Result<()> {
        let has_moved =
            self.file != indexed.file || indexed.digest.folder.as_ref().is_some_and(|folder| *folder != self.folder);
        if has_moved || !self.read_on(u64::MAX)? {
            *self = Self::load(app, indexed)?;
        }
        Ok(())
    }

    /// Returns false if what was read before no longer holds.
    fn read_on(&mut self, end: u64) -> Result<bool> {
        let mut feed = Feed::new(&mut self.conversation);
        let mut in_order = true;
        let same_file = read(&self.file, &mut self.cursor, end, |entry| {
            in_order &= entry.uuid.as_ref().is_none_or(|uuid| !self.awaited.contains(uuid));
            feed.push(entry);
        });
        self.awaited.extend(feed.finish());
        Ok(same_file? && in_order)
    }

    pub fn bytes_read(&self) -> u64 {
        self.cursor.offset
    }

    pub fn bad_lines(&self) -> u64 {
        self.cursor.bad_lines
    }

    pub fn context(&self) -> ContextId {
        ContextId { session: self.id.clone(), agent: self.file.agent.clone() }
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner { session: &self.id, agent: self.file.agent.as_deref(), project: &self.project }
    }
}

pub(super) fn read(file: &TranscriptFile, cursor: &mut Cursor, end: u64, each: impl FnMut(Entry)) -> Result<bool> {
    read_entries_ahead(&file.path, file.thread(), cursor, end, each)
        .with_context(|| format!("cannot read {}", file.path.display()))
}
