//! A conversation written as a new session beside the original, which stays untouched.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::state;
use crate::app::App;
use crate::context::{Conversation, Item};
use crate::model::{ItemId, Millis};
use crate::session::Session;
use crate::transcript::{NewTranscript, Piece};

const DRAFT_PREFIX: &str = ".throughline-draft-";
const DRAFT_LIFETIME: Duration = Duration::from_secs(600);

/// Writes `pieces` as the session `id`. It appears whole, with all that the client keeps beside it, or not at all.
pub fn write(app: &App, session: &Session, pieces: &[Piece], id: &str, time: Millis) -> Result<()> {
    let path = path_of(&session.file.path, id);
    let title = app.store.file(&session.file.path)?.map(|(indexed, _)| indexed.digest.title);
    let transcript = NewTranscript {
        original: &session.file.path,
        end: session.bytes_read(),
        pieces,
        session: id,
        time,
        typed_as: typed_as(&session.conversation, pieces),
        title: title.as_deref().unwrap_or_default(),
        version: app.store.lineage(&session.id)?.copy_links().len() + 2,
    };
    let write = || -> Result<()> {
        let folder = path.parent().context("the transcript has no folder")?;
        remove_abandoned_drafts(folder);
        let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?;
        transcript.write(BufWriter::new(draft.as_file()))?;
        draft.as_file().sync_all()?;
        state::bring_along(&session.file, &session.id, id)?;
        Ok(draft.persist_noclobber(&path).map(drop)?)
    };
    write()
        .inspect_err(|_| state::remove(&session.file, id))
        .with_context(|| format!("cannot write the copy {}", path.display()))
}

/// Takes back a copy of `original` that no client has opened.
pub fn discard(original: &crate::transcript::TranscriptFile, id: &str) -> Result<()> {
    fs::remove_file(path_of(&original.path, id))?;
    state::remove(original, id);
    Ok(())
}

fn path_of(original: &Path, id: &str) -> PathBuf {
    original.with_file_name(format!("{id}.jsonl"))
}

/// By place in `pieces`, the id of the row in which each prompt was typed. A rewrite in place gives every
/// row a new one, and a prompt that comes back from the store has none.
fn typed_as(conversation: &Conversation, pieces: &[Piece]) -> HashMap<usize, String> {
    let mut by_id: HashMap<ItemId, &str> = HashMap::new();
    let mut by_row: HashMap<&str, &str> = HashMap::new();
    let mut by_text: HashMap<&str, Vec<&str>> = HashMap::new();
    for item in conversation.items.iter().filter(|item| item.block.kind.opens_turn()) {
        let Some(uuid) = row_id(item) else { continue };
        let first = *by_id.entry(item.id).or_insert(uuid);
        by_row.entry(uuid).or_insert(first);
        if first == uuid && conversation.turn(item.turn).is_none_or(|turn| !turn.rewound) {
            by_text.entry(item.block.text()).or_default().push(uuid);
        }
    }

    let prompts = || pieces.iter().enumerate().filter(|(_, piece)| piece.block.kind.opens_turn());
    let mut typed_as = HashMap::new();
    let mut taken = HashSet::new();
    let own_rows = prompts().map(|(place, piece)| {
        let first = piece.row.as_ref().and_then(|row| by_row.get(row.uuid.as_deref()?));
        (place, first.map(std::slice::from_ref).unwrap_or_default())
    });
    let new_rows = prompts().filter(|(_, piece)| piece.row.is_none());
    let new_rows =
        new_rows.map(|(place, piece)| (place, by_text.get(piece.block.text()).map_or(&[][..], Vec::as_slice)));
    for (place, candidates) in own_rows.chain(new_rows) {
        if let Some(uuid) = candidates.iter().find(|uuid| !taken.contains(*uuid)) {
            taken.insert(*uuid);
            typed_as.insert(place, (*uuid).to_owned());
        }
    }
    typed_as
}

fn row_id(item: &Item) -> Option<&str> {
    item.row.as_ref()?.uuid.as_deref()
}

/// A killed process leaves its draft behind.
fn remove_abandoned_drafts(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)) {
        if super::age(&draft.path()) > Some(DRAFT_LIFETIME) {
            super::remove(&draft.path());
        }
    }
}

/// The client finds a session only from its project's folder.
pub fn resume_command(project: &str, session: &str) -> String {
    // Only a NUL cannot be quoted, and no folder's name has one.
    let resume = shlex::try_join(["claude", "--resume", session]).unwrap_or_default();
    match shlex::try_quote(project) {
        Ok(folder) if !project.is_empty() => format!("cd {folder} && {resume}"),
        _ => resume,
    }
}
