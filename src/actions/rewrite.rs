//! Carrying out an action, by the live route where there is one and by a copy otherwise.

use anyhow::{Result, ensure};

use super::{Action, Outcome, copy, live, prepare, summaries};
use crate::app::App;
use crate::claude::refusal::Refusal;
use crate::memory::{Plan, Verb};
use crate::session::{self, Clients, Session};
use crate::store::{IndexedFile, Route};

/// The transcript that an action on `session` applies to: where its work goes on.
pub fn target(app: &App, session: IndexedFile) -> Result<IndexedFile> {
    let stays = session.context().is_subagent() || live::is_listening(app, &session);
    if stays { Ok(session) } else { session::newest_copy(app, session) }
}

/// `session` must be up to date, and loaded from [`target`]. Returns once the change is applied or queued.
pub fn run(app: &App, session: &Session, action: &Action) -> Result<Outcome> {
    if *action == Action::Undo && live::cancel(app, &session.context())? {
        let note = Some("the change that was waiting has been cancelled instead".to_owned());
        let nothing = Plan { note, ..Plan::nothing(Verb::Undo, &session.conversation) };
        return Ok(Outcome::new(&nothing, Route::None, &session.id));
    }
    let is_running = Clients::read(&app.paths.claude_dirs).of(&session.id).is_some();
    if !is_running && let Some(mended) = live::mend_stopped(app, session)? {
        return Ok(mended);
    }
    let failure = match action {
        Action::Compact(strategy) if strategy.uses_rolling_summary() => summaries::roll(app, session, *strategy)?,
        _ => None,
    };
    let mut outcome = apply(app, session, action, is_running)?;
    if let (Some(note), Some(cause)) = (&mut outcome.note, failure) {
        *note = format!("{note} ({cause})");
    }
    Ok(outcome)
}

fn apply(app: &App, session: &Session, action: &Action, is_running: bool) -> Result<Outcome> {
    let plan = prepare(app, session, action)?;
    // What is to be undone may be on its way into the client at this moment.
    let follows_queued =
        *action == Action::Undo && live::queued(app, &session.context()) == Some(live::Queued::Waiting);
    if plan.is_empty() && !follows_queued {
        return copy::nothing(app, session, &plan);
    }
    if let Some(outcome) = live::request(app, session, action, &plan)? {
        return Ok(outcome);
    }
    if plan.is_empty() {
        return copy::nothing(app, session, &plan);
    }
    ensure!(session.context().is_main(), "a subagent's context can be changed only while it runs, with the plugin");
    let refusal = if is_running { Refusal::expected(app, &session.file.root)? } else { None };
    Ok(copy::write(app, session, &plan)?.left_alone(refusal.map(|refusal| refusal.to_string())))
}
