//! The session that a command means when it names none.

use std::path::Path;

use anyhow::Result;

use super::{Clients, Summary, find_exact, list, newest_in, project_here, recent};
use crate::app::{App, real_path};
use crate::transcript::is_safe_id;

/// An older session is found by its project alone.
const RECENT: usize = 200;

/// The session whose shell this is.
pub fn of_this_shell() -> Option<String> {
    std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| is_safe_id(id))
}

/// The live sessions of the current folder, newest first, or else its newest one. They are those that run
/// in the nearest folder at or above it, so a worktree's are not taken for those of its repository.
pub fn here(app: &App) -> Result<Vec<Summary>> {
    let (folder, clients) = (real_path(Path::new("."))?, Clients::read(&app.paths.claude_dirs));
    let project = project_here(app)?;
    let newest = project.as_deref().map_or(Ok(None), |project| newest_in(app, project))?;
    let newest = newest.map_or(Ok(None), |id| find_exact(app, &id))?;
    let mut sessions = list(app, &clients, recent(app, "", RECENT)?.into_iter().chain(newest).collect())?;
    sessions.retain(|session| Some(session.project()) == project.as_deref());

    let has_sessions = |above: &&Path| sessions.iter().any(|session| Path::new(session.folder()) == *above);
    match folder.ancestors().find(has_sessions) {
        Some(nearest) => sessions.retain(|session| Path::new(session.folder()) == nearest),
        None => sessions.retain(|session| !session.is_live()),
    }
    let live = sessions.iter().filter(|session| session.is_live()).count();
    sessions.truncate(live.max(1));
    Ok(sessions)
}
