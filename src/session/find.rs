//! From what the user or the client calls a session to its transcript.

use std::path::Path;

use anyhow::{Result, bail};

use crate::app::{App, real_path};
use crate::format;
use crate::monitor::ingest;
use crate::store::IndexedFile;
use crate::transcript::{is_safe_id, locate, subagents_of};

/// The session with this id or unique prefix, read up to date. Does not scan the other transcripts.
pub fn find(app: &App, prefix: &str) -> Result<IndexedFile> {
    if let Some(session) = find_exact(app, prefix)? {
        return Ok(session);
    }
    let mut files = locate(&app.paths.claude_dirs, prefix);
    files.retain(|_| !prefix.is_empty());
    let mut ids: Vec<String> = files.into_iter().filter_map(|file| file.session).collect();
    ids.sort();
    ids.dedup();
    let shown = format::inert(prefix);
    match ids.as_slice() {
        [id] if let Some(session) = find_exact(app, id)? => Ok(session),
        [] | [_] => bail!("no session starts with \"{shown}\"; `throughline-top sessions --all` lists them"),
        [first, second, ..] => {
            bail!("\"{shown}\" matches {} sessions, such as {first} and {second}; give more of the id", ids.len())
        }
    }
}

/// As [`find`], but also for a session that only the store still knows.
pub fn find_id(app: &App, prefix: &str) -> Result<String> {
    find(app, prefix).map(|indexed| indexed.session).or_else(|error| {
        match app.store.stored_sessions(prefix)?.as_slice() {
            [id] if !prefix.is_empty() && locate(&app.paths.claude_dirs, prefix).is_empty() => Ok(id.clone()),
            _ => Err(error),
        }
    })
}

/// The project in `folder`, or in the current one, as transcripts name it.
pub fn project_at(folder: Option<&Path>) -> Result<String> {
    Ok(real_path(folder.unwrap_or(Path::new(".")))?.to_string_lossy().into_owned())
}

/// The session whose shell this is, or else the newest in the current folder's project.
pub fn current(app: &App) -> Result<String> {
    if let Some(id) = std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| is_safe_id(id)) {
        return Ok(id);
    }
    let project = project_at(None)?;
    let mut sessions = app.store.recent_sessions(&app.paths.claude_dirs, usize::MAX)?.into_iter();
    match sessions.find(|session| session.digest.project.as_ref() == Some(&project)) {
        Some(newest) => Ok(newest.session),
        None => bail!("{project} has no sessions; name one with --session"),
    }
}

/// None if the session has no transcript, as before its first prompt.
pub fn find_exact(app: &App, id: &str) -> Result<Option<IndexedFile>> {
    for known in app.store.sessions_starting(&app.paths.claude_dirs, id)?.iter().filter(|known| known.session == id) {
        if let Some(session) = ingest::refresh_file(app, &known.file)? {
            return Ok(Some(session));
        }
    }
    match crate::transcript::locate_exact(&app.paths.claude_dirs, id) {
        Some(file) => ingest::refresh_file(app, &file),
        None => Ok(None),
    }
}

/// A session's subagents, read up to date. Flat ones are known only once all transcripts have been scanned.
pub fn subagents(app: &App, session: &IndexedFile) -> Result<Vec<IndexedFile>> {
    for found in subagents_of(&session.file) {
        // An unreadable one is counted by the scan.
        let _ = ingest::refresh_file(app, &found.file);
    }
    app.store.subagents(&session.session)
}

/// Where the work of `session` goes on: in its newest copy, unless it has itself been used since.
pub fn newest_copy(app: &App, mut session: IndexedFile) -> Result<IndexedFile> {
    while let Some(copy) = super::summary::superseding_copy(app, &session)? {
        session = copy;
    }
    Ok(session)
}
