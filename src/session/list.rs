//! Which sessions a list shows. It reads the index as it is, but for the transcripts of running clients.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use super::{Clients, Summary, find_known, newest_copy};
use crate::app::App;
use crate::store::IndexedFile;
use crate::transcript::Digest;

/// Up to `limit` of the most recently active sessions that match `filter`.
pub fn recent(app: &App, filter: &str, limit: usize) -> Result<Vec<IndexedFile>> {
    // Some transcripts hold no conversation, and don't count.
    let candidates = if filter.is_empty() { limit.saturating_mul(3) } else { usize::MAX };
    let mut files = Vec::new();
    for indexed in app.store.recent_sessions(&app.paths.claude_dirs, candidates)? {
        if files.len() < limit
            && matches(filter, &indexed.digest, [&indexed.session])
            && (indexed.digest.has_spoken() || app.store.lineage(&indexed.session)?.origin().is_some())
        {
            files.push(indexed);
        }
    }
    Ok(files)
}

/// Whether each word of `filter` is in the project, the branch, the title, the model or one of the ids.
pub fn matches<'a>(filter: &str, digest: &'a Digest, ids: impl IntoIterator<Item = &'a String> + Clone) -> bool {
    filter.split_whitespace().map(str::to_lowercase).all(|word| {
        let mut fields = digest
            .project
            .iter()
            .chain([&digest.title])
            .chain(&digest.worktree)
            .chain(&digest.branch)
            .chain(&digest.model)
            .chain(ids.clone());
        fields.any(|field| field.to_lowercase().contains(&word))
    })
}

/// The live sessions, then those of `recent`. An original and its copy are one line.
pub fn list(app: &App, clients: &Clients, recent: Vec<IndexedFile>) -> Result<Vec<Summary>> {
    // An unreadable transcript is counted by the scan.
    let running = clients.running.iter().filter_map(|client| find_known(app, &client.session).ok().flatten());
    let (mut seen, mut sessions) = (HashSet::new(), Vec::new());
    for indexed in running.chain(recent) {
        // One with no request may be a stub that a move left behind.
        let indexed = match indexed.digest.last_request {
            None => find_known(app, &indexed.session)?.unwrap_or(indexed),
            Some(_) => indexed,
        };
        let indexed = if clients.of(&indexed.session).is_some() { indexed } else { newest_copy(app, indexed)? };
        if seen.insert(indexed.session.clone()) {
            sessions.push(Summary::new(app, indexed, clients)?);
        }
    }
    // A running original stays in the list until its client moves on, and stands for its unused copy.
    let is_running = |id: &str| clients.of(id).is_some();
    let is_waiting_copy = |session: &Summary| {
        !is_running(session.id())
            && session.indexed.digest.last_request.is_none()
            && session.lineage.originals().any(|id| is_running(id))
    };
    sessions.retain(|session| {
        !is_waiting_copy(session)
            && (session.digest.last_request.is_some() || session.is_live() || session.lineage.is_copy())
    });
    sessions.sort_by_key(|session| (!session.is_live(), Reverse(session.digest.last_activity)));
    Ok(sessions)
}
