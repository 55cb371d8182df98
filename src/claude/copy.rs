//! The copy route: a plan written as a new session beside the original, which stays untouched.

use std::io::BufWriter;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use uuid::Uuid;

use crate::actions::{self, Outcome};
use crate::app::App;
use crate::memory::Plan;
use crate::session::Session;
use crate::store::Route;
use crate::transcript::write_copy;

const DRAFT_PREFIX: &str = ".throughline-draft-";
const DRAFT_LIFETIME: Duration = Duration::from_secs(600);

/// The outcome names the new session. The copy appears whole or not at all, and only once the store
/// holds all that it lacks.
pub fn write(app: &App, session: &Session, plan: &Plan, route: Route, automatic: bool) -> Result<Outcome> {
    let id = Uuid::new_v4().to_string();
    let receipt = actions::record(app, session, plan, route, Some(&id), automatic)?;
    let path = session.file.path.with_file_name(format!("{id}.jsonl"));
    let write = || -> Result<()> {
        let folder = path.parent().context("the transcript has no folder")?;
        remove_abandoned_drafts(folder);
        let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)?;
        write_copy(
            &session.file.path,
            session.bytes_read(),
            &plan.pieces,
            &id,
            receipt.time,
            BufWriter::new(draft.as_file()),
        )?;
        draft.as_file().sync_all()?;
        Ok(draft.persist_noclobber(&path).map(drop)?)
    };
    let written = write().with_context(|| format!("cannot write the copy {}", path.display()));
    let settled = app.store.settle_receipt(receipt.id, written.is_ok());
    written.and(settled)?;
    Ok(Outcome { resume: Some(resume_command(&session.folder, &id)), ..Outcome::new(plan, route, &id) })
}

/// A killed process leaves its draft behind.
fn remove_abandoned_drafts(folder: &Path) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)) {
        if super::age(&draft.path()) > Some(DRAFT_LIFETIME) {
            let _ = std::fs::remove_file(draft.path());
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
