//! The asking side: posting a request for the plugin, and following it to its end.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::mailbox;
use super::request::{Answer, Request, Work};
use crate::actions::{Action, Outcome};
use crate::app::App;
use crate::claude::mailbox::{Mailbox, Slot};
use crate::claude::presence::Presence;
use crate::memory::Plan;
use crate::model::{ContextId, Millis, clock};
use crate::session::Session;
use crate::store::{IndexedFile, Route};

const POLL: Duration = Duration::from_millis(4);
/// A client that has not finished by then is busy with something that the plugin was not told of.
const APPLIED_WITHIN: Millis = 30_000;
/// The plugin starts its child again if that is killed, and until then the client looks as if it had ended.
const CHILD_RESTART: Millis = 1_500;
const ABANDONED: &str = "Claude Code left the session before it confirmed the change; nothing is lost";

/// What became of a request that had to wait.
#[derive(Debug, Clone, PartialEq)]
pub enum Queued {
    Waiting,
    Done(Outcome),
    /// The cause, in one sentence.
    Failed(String),
}

#[derive(Deserialize)]
struct Fault {
    time: Millis,
    cause: String,
}

/// Whether a running client holds this context and has the plugin.
pub fn is_listening(app: &App, indexed: &IndexedFile) -> bool {
    serving(app, &indexed.context()).is_some()
}

/// None where there is no live route. `plan` is what the action would do now; it is planned anew when applied.
pub fn request(app: &App, session: &Session, action: &Action, plan: &Plan) -> Result<Option<Outcome>> {
    let mailbox = mailbox(app);
    let Some(presence) = serving(app, &session.context()) else { return Ok(None) };
    let request = Request::new(&presence.client, session.context(), Work::Change(action.clone()), false);
    request.post(&mailbox)?;
    let mut last_alive = clock::now();
    let note = loop {
        if mailbox.is_alive(&request.client) {
            last_alive = clock::now();
        }
        match answer_to(&mailbox, &request, clock::now() > last_alive + CHILD_RESTART) {
            Some(Answer::Done { outcome }) => return discard_answer(&mailbox, &request, Ok(Some(outcome))),
            Some(Answer::Failed { cause }) => return discard_answer(&mailbox, &request, Err(anyhow::anyhow!(cause))),
            Some(Answer::Waiting { note }) => break note,
            None if request.has_lapsed(&mailbox) && request.take(&mailbox) => return Ok(None),
            _ if clock::now() > request.time + APPLIED_WITHIN => break "Claude Code is still at it".to_owned(),
            _ => sleep(POLL),
        }
    };
    mailbox.write(&queue_name(app, &request.context)?, Slot::Queued, &request)?;
    let note = plan.note.as_ref().map_or_else(|| note.clone(), |of_plan| format!("{note}; {of_plan}"));
    Ok(Some(Outcome { note: Some(note), ..Outcome::new(plan, Route::Queued, &session.id) }))
}

/// Posts an action for a client's own plugin, which has nobody to wait for it. An automatic one is not posted twice.
pub fn post(app: &App, client: &str, context: ContextId, action: Action, automatic: bool) -> Result<()> {
    let mailbox = mailbox(app);
    let is_waiting = |other: &Request| other.context == context && other.work != Work::Tidy;
    if automatic && Request::all_for(&mailbox, client).iter().any(is_waiting) {
        return Ok(());
    }
    Request::new(client, context, Work::Change(action), automatic).post(&mailbox)
}

/// Withdraws the newest change that the user has asked for and that still waits. Returns whether there was one.
pub fn cancel(app: &App, context: &ContextId) -> Result<bool> {
    let mailbox = mailbox(app);
    let Some(presence) = serving(app, context) else { return Ok(false) };
    let can_be_undone = |request: &Request| match &request.work {
        Work::Change(action) => !request.automatic && !matches!(action, Action::Undo | Action::Restore(_)),
        Work::Mend | Work::Tidy => false,
    };
    let mut waiting = Request::all_for(&mailbox, &presence.client).into_iter();
    let newest = waiting.rfind(|request| request.context.agent == context.agent && can_be_undone(request));
    let Some(request) = newest else { return Ok(false) };
    if !request.take(&mailbox) {
        return Ok(false);
    }
    mailbox.take(&queue_name(app, context)?, Slot::Queued);
    discard_answer(&mailbox, &request, Ok(true))
}

/// Follows the newest request for `context` whose outcome had [`Route::Queued`]. It reads a few small files.
pub fn queued(app: &App, context: &ContextId) -> Option<Queued> {
    let mailbox = mailbox(app);
    let request: Request = mailbox.read(&queue_name(app, context).ok()?, Slot::Queued)?;
    // A child that was killed leaves this file, and one whose client has ended takes it away.
    let has_ended = mailbox.read::<Presence>(&request.client, Slot::Presence).is_none();
    Some(match answer_to(&mailbox, &request, has_ended)? {
        Answer::Done { outcome } => Queued::Done(outcome),
        Answer::Failed { cause } => Queued::Failed(cause),
        Answer::Waiting { .. } | Answer::Applying => Queued::Waiting,
    })
}

/// Has the plugins of running clients look at their sessions again: that of one session, or all.
pub fn nudge(app: &App, session: Option<&str>) -> Result<()> {
    let mailbox = mailbox(app);
    let clients = Presence::all(&mailbox).into_iter();
    let mut clients = clients.filter(|presence| session.is_none_or(|session| session == presence.session));
    clients.try_for_each(|presence| mailbox.write(&presence.client, Slot::Nudge, &()))
}

/// A subagent keeps the id of the session that started it, while its client may have switched to a copy since.
fn serving(app: &App, context: &ContextId) -> Option<Presence> {
    let is_original = |presence: &Presence| {
        app.store.lineage(&presence.session).is_ok_and(|lineage| lineage.originals().any(|id| *id == context.session))
    };
    let mut clients = Presence::all(&mailbox(app));
    clients.retain(|presence| presence.session == context.session || (context.is_subagent() && is_original(presence)));
    // Of two on one session, the one that is being worked in.
    clients.into_iter().max_by_key(|presence| presence.turn_started)
}

/// The bridge's newest answer, or the failure that it could not report. The request is then withdrawn.
fn answer_to(mailbox: &Mailbox, request: &Request, has_ended: bool) -> Option<Answer> {
    let fault = mailbox.read::<Fault>(&request.client, Slot::Fault).filter(|fault| fault.time >= request.time);
    let answer = request.newest_answer(mailbox);
    let cause = match (&answer, fault) {
        (Some(Answer::Done { .. } | Answer::Failed { .. }), _) => return answer,
        (_, Some(fault)) => fault.cause,
        _ if has_ended => ABANDONED.to_owned(),
        _ => return answer,
    };
    request.take(mailbox);
    Some(Answer::Failed { cause })
}

/// An answer names files and commands, so it stays no longer than it is needed.
fn discard_answer<T>(mailbox: &Mailbox, request: &Request, result: T) -> T {
    mailbox.take(&request.id, Slot::Progress);
    result
}

/// The same in every copy of a session, since applying a request may change the id.
fn queue_name(app: &App, context: &ContextId) -> Result<String> {
    let first = app.store.lineage(&context.session)?.session_and_originals().pop().unwrap_or_default();
    let name = [Some(first), context.agent.clone()].into_iter().flatten().collect::<Vec<_>>().join("-");
    if !crate::transcript::is_safe_id(&name) {
        bail!("{name:?} is not a valid id");
    }
    Ok(name)
}
