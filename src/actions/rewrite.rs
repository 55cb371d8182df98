//! Carrying out an action, by the live route where there is one and by a copy otherwise.

use anyhow::{Result, ensure};

use super::{Action, Outcome, prepare, summaries};
use crate::app::App;
use crate::claude::{copy, live};
use crate::session::{self, Session};
use crate::store::{IndexedFile, Route};

/// The transcript that an action on `session` applies to: where its work goes on.
pub fn target(app: &App, session: IndexedFile) -> Result<IndexedFile> {
    if !live::is_listening(app, &session) {
        return session::newest_copy(app, session);
    }
    live::wait_until_written(app, &session.session);
    Ok(session)
}

/// `session` must be up to date, and loaded from [`target`]. Returns once the change is applied or queued.
pub fn run(app: &App, session: &Session, action: &Action) -> Result<Outcome> {
    ensure!(session.context().is_main(), "a subagent's context cannot be changed; it ends with its task");
    let failure = match action {
        Action::Compact(strategy) if strategy.uses_rolling_summary() => summaries::roll(app, session, *strategy)?,
        _ => None,
    };
    let mut outcome = apply(app, session, action)?;
    if let (Some(note), Some(cause)) = (&mut outcome.note, failure) {
        *note = format!("{note} ({cause})");
    }
    Ok(outcome)
}

fn apply(app: &App, session: &Session, action: &Action) -> Result<Outcome> {
    let plan = prepare(app, session, action)?;
    // What is to be undone may itself still be waiting for the turn to end.
    let follows_queued = *action == Action::Undo && live::queued(app, &session.id) == Some(live::Queued::Waiting);
    if plan.is_empty() && !follows_queued {
        plan.undoes.map_or(Ok(()), |receipt| app.store.retire_receipt(receipt))?;
        return Ok(Outcome::new(&plan, Route::None, &session.id));
    }
    match live::request(app, session, action, &plan)? {
        Some(outcome) => Ok(outcome),
        None if plan.is_empty() => Ok(Outcome::new(&plan, Route::None, &session.id)),
        None => copy::write(app, session, &plan, Route::Copy, false),
    }
}
