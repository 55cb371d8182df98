//! From what the user or the client calls a session to its transcript.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::app::{App, real_path};
use crate::index::ingest;
use crate::store::IndexedFile;
use crate::transcript::{Checkout, TranscriptFile, locate, locate_exact, subagents_of};

/// The session with this id or unique prefix, read up to date. Does not scan the other transcripts.
pub fn find(app: &App, prefix: &str) -> Result<IndexedFile> {
    if let Some(session) = find_exact(app, prefix)? {
        return Ok(session);
    }
    let id = by_prefix(
        locate(&app.paths.claude_dirs, prefix).into_iter().filter_map(|file| file.session),
        prefix,
        "session",
    )?;
    find_exact(app, &id)?.with_context(|| format!("cannot read the session {id}"))
}

/// The one id that is `prefix`, or starts with it.
pub fn by_prefix(ids: impl IntoIterator<Item = String>, prefix: &str, noun: &str) -> Result<String> {
    let ids: BTreeSet<String> = ids.into_iter().filter(|id| !prefix.is_empty() && id.starts_with(prefix)).collect();
    let lister = if noun == "session" { "; `throughline-top sessions --all` lists them" } else { "" };
    match (ids.first(), ids.iter().nth(1)) {
        (None, _) => bail!("no {noun} starts with \"{prefix}\"{lister}"),
        (Some(first), Some(second)) if first != prefix => {
            bail!("\"{prefix}\" matches {} {noun}s, such as {first} and {second}; give more of the id", ids.len())
        }
        (Some(id), _) => Ok(id.clone()),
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

/// The project in `folder`, or in the current one. A worktree's is its repository.
pub fn project_at(folder: Option<&Path>) -> Result<String> {
    Ok(Checkout::of(&real_path(folder.unwrap_or(Path::new(".")))?.to_string_lossy()).project)
}

/// The nearest folder at or above the current one that the store knows as a project.
pub fn project_here(app: &App) -> Result<Option<String>> {
    let (folder, projects) = (project_at(None)?, app.store.projects()?);
    Ok(Path::new(&folder)
        .ancestors()
        .filter_map(Path::to_str)
        .find(|above| projects.contains(*above))
        .map(str::to_owned))
}

/// The id of a project's newest indexed session.
pub fn newest_in(app: &App, project: &str) -> Result<Option<String>> {
    app.store.newest_session_in(&app.paths.claude_dirs, project)
}

/// None if the session has no transcript, as before its first prompt. It looks in every project's folder, because a
/// move may have left an older file or a stub under the same id.
pub fn find_exact(app: &App, id: &str) -> Result<Option<IndexedFile>> {
    let mut files = indexed_files(app, id)?;
    let located = locate_exact(&app.paths.claude_dirs, id);
    files.retain(|file| !located.contains(file));
    furthest_on(app, &[files, located].concat())
}

/// As [`find_exact`], for showing only: where the index has a transcript, no other is looked for.
pub fn find_known(app: &App, id: &str) -> Result<Option<IndexedFile>> {
    match furthest_on(app, &indexed_files(app, id)?)? {
        Some(known) => Ok(Some(known)),
        None => furthest_on(app, &locate_exact(&app.paths.claude_dirs, id)),
    }
}

fn indexed_files(app: &App, id: &str) -> Result<Vec<TranscriptFile>> {
    let known = app.store.sessions_starting(&app.paths.claude_dirs, id)?;
    Ok(known.into_iter().filter(|known| known.session == id).map(|known| known.file).collect())
}

/// Of one session's transcripts, the one in which its work goes on, read up to date.
fn furthest_on(app: &App, files: &[TranscriptFile]) -> Result<Option<IndexedFile>> {
    let mut read = Vec::new();
    for file in files {
        read.extend(ingest::refresh_file(app, file)?);
    }
    Ok(read.into_iter().max_by_key(|IndexedFile { digest, .. }| {
        (digest.last_request, digest.has_spoken(), digest.last_activity, digest.cursor.offset)
    }))
}

/// A session's subagents, read up to date. Flat ones are known only once all transcripts have been scanned.
pub fn subagents(app: &App, session: &IndexedFile) -> Result<Vec<IndexedFile>> {
    let lineage = app.store.lineage(&session.session)?.session_and_originals();
    let beside = |id: &String| TranscriptFile {
        path: session.file.path.with_file_name(format!("{id}.jsonl")),
        ..session.file.clone()
    };
    for found in lineage.iter().flat_map(|id| subagents_of(&beside(id))) {
        // The scan counts it for the user.
        if let Err(error) = ingest::refresh_file(app, &found.file) {
            tracing::debug!(%error, "a subagent's transcript was not read");
        }
    }
    known_subagents(app, &session.session)
}

/// The one subagent of `session` whose id starts with `prefix`.
pub fn subagent(app: &App, session: &IndexedFile, prefix: &str) -> Result<IndexedFile> {
    let stem = format!("agent-{}", prefix.trim_start_matches("agent-"));
    let mut agents = subagents(app, session)?;
    agents.retain(|agent| agent.file.agent.as_ref().is_some_and(|own| own.starts_with(&stem)));
    anyhow::ensure!(agents.len() == 1, "\"{prefix}\" matches {} of this session's subagents", agents.len());
    Ok(agents.remove(0))
}

/// Those of a session and of the originals that it is a copy of, as the index has them.
pub fn known_subagents(app: &App, session: &str) -> Result<Vec<IndexedFile>> {
    let sessions = app.store.lineage(session)?.session_and_originals();
    let mut agents = sessions.iter().rev().map(|id| app.store.subagents(id)).collect::<Result<Vec<_>>>()?.concat();
    // One that runs on after a switch is written under the copy's id too.
    let mut seen = BTreeSet::new();
    agents.retain(|agent| seen.insert(agent.file.agent.clone()));
    Ok(agents)
}

/// Where the work of `session` goes on: in its newest copy, unless it has itself been used since.
pub fn newest_copy(app: &App, mut session: IndexedFile) -> Result<IndexedFile> {
    while let Some(copy) = super::summary::superseding_copy(app, &session)? {
        session = copy;
    }
    Ok(session)
}
