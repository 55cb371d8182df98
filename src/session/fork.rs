//! Finding the session that a fork was made from, where we had changed it.
//!
//! Such a fork holds pointers and turn numbers that belong to its origin, and changes that can be undone.
//! The client does not always say what that was, so it is known by the rows that both have.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Result;

use super::loaded::read;
use super::{Session, find_exact};
use crate::app::App;
use crate::context::{Conversation, MarkKind};
use crate::model::clock::MINUTE;
use crate::model::{Block, Kind, Millis};
use crate::store::{IndexedFile, Link, LinkKind};
use crate::transcript::{Body, Cursor, Entry, TranscriptFile};

/// What a fork has in common with another transcript.
#[derive(Default)]
struct Overlap {
    rows: usize,
    /// Where the last of those rows ends in the other transcript.
    end: u64,
    newest: Millis,
}

/// Returns whether `session` turned out to be a fork, and now has a link.
pub(super) fn link_to_origin(app: &App, session: &Session) -> Result<bool> {
    let Some(span) = when_changed(&session.conversation) else { return Ok(false) };
    let candidates = app.store.sessions_changed(span)?;
    if candidates.is_empty() || candidates.contains(&session.id) {
        return Ok(false);
    }

    let mut own_rows = HashMap::new();
    read(&session.file, &mut Cursor::default(), u64::MAX, |entry| {
        own_rows.extend(entry.uuid.clone().map(|uuid| (uuid, blocks(entry))));
    })?;
    let mut overlaps = Vec::new();
    for id in candidates {
        let descends = app.store.lineage(&id)?.sessions().contains(&session.id);
        if let Some(candidate) = find_exact(app, &id)?.filter(|_| !descends) {
            overlaps.push((overlap(&candidate.file, &own_rows)?, candidate));
        }
    }
    match overlaps.into_iter().filter(|(overlap, _)| overlap.rows > 0).max_by_key(|(overlap, _)| overlap.rows) {
        Some((overlap, origin)) => add_link(app, session, &origin, &overlap).map(|()| true),
        None => Ok(false),
    }
}

/// When we made the newest change that shows in a conversation, if one does.
fn when_changed(conversation: &Conversation) -> Option<RangeInclusive<Millis>> {
    if let Some(rewrite) = conversation.marks.iter().rfind(|mark| mark.kind == MarkKind::Rewrite) {
        return Some(rewrite.time - MINUTE..=rewrite.time);
    }
    // A copy or a hand-off came with the last row that it wrote, or after it, and before the first request.
    let first_request = conversation.requests.first().map_or(Millis::MAX, |request| request.time());
    let opening = conversation.items.iter().take_while(|item| item.time < first_request || item.row.is_none());
    let inherited = opening.filter(|item| item.block.kind.is_assistants() || item.block.kind == Kind::Memory);
    Some(inherited.map(|item| item.time).max()? - MINUTE..=first_request)
}

/// Copies of one conversation share their rows' ids, so the content must be the same too.
fn overlap(file: &TranscriptFile, own_rows: &HashMap<String, Vec<Block>>) -> Result<Overlap> {
    let (mut overlap, mut cursor) = (Overlap::default(), Cursor::default());
    let mut follows_shared = false;
    read(file, &mut cursor, u64::MAX, |entry| {
        if follows_shared {
            overlap.end = entry.offset;
        }
        let (own, time) = (entry.uuid.as_ref().and_then(|uuid| own_rows.get(uuid)), entry.time);
        follows_shared = own.is_some_and(|own| *own == blocks(entry));
        if follows_shared {
            overlap.rows += 1;
            overlap.newest = overlap.newest.max(time.unwrap_or_default());
        }
    })?;
    if follows_shared {
        overlap.end = cursor.offset;
    }
    Ok(overlap)
}

fn add_link(app: &App, fork: &Session, origin: &IndexedFile, overlap: &Overlap) -> Result<()> {
    let began = app.store.lineage(&origin.session)?.origin().map_or(0, |link| link.time);
    let time = overlap.newest.max(began) + 1;
    // The turns whose requests the fork repeats are its own.
    let own_from = fork.conversation.turns.first().map_or(time, |turn| turn.time.min(time));
    let earlier = Session::load(app, origin)?.conversation;
    let last_inherited = earlier.turns.iter().rfind(|turn| turn.time < own_from);
    let link = Link {
        child: fork.id.clone(),
        parent: origin.session.clone(),
        kind: LinkKind::Fork,
        time,
        parent_bytes: overlap.end,
        turns_before: last_inherited.map_or(earlier.turns_before, |turn| turn.number),
    };
    app.store.atomically(|| app.store.add_link(&link))
}

fn blocks(entry: Entry) -> Vec<Block> {
    match entry.body {
        Body::Message(message) => message.blocks,
        _ => Vec::new(),
    }
}
