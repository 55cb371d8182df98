//! The asking side: posting a request for the mod, and following it to its end.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};
use uuid::Uuid;

use super::mailbox::{Answer, Mailbox, Posted};
use super::protocol::{Pending, Request};
use crate::actions::{Action, Outcome};
use crate::app::App;
use crate::memory::Plan;
use crate::model::{Millis, clock};
use crate::session::Session;
use crate::store::{IndexedFile, Route};
use crate::transcript::{Body, RunningClient, Thread, is_safe_id, read_entries, running_clients};

const POLL: Duration = Duration::from_millis(4);
/// A client that takes no request in this time is stopped, or has lost the mod.
const TAKEN_WITHIN: Millis = 5_000;
/// A client that has not finished by then is busy with something that the mod was not told of.
const APPLIED_WITHIN: Millis = 15_000;
const ABANDONED: &str = "Claude Code left the session before it confirmed the change; nothing is lost";

/// What became of a request that had to wait for a turn to end.
#[derive(Debug, Clone, PartialEq)]
pub enum Queued {
    Waiting,
    Done(Outcome),
    /// The cause, in one sentence.
    Failed(String),
}

/// Whether a running client holds this session and has the mod.
pub fn is_listening(app: &App, session: &IndexedFile) -> bool {
    session.context().is_main() && listener(app, &session.session).is_some()
}

/// Waits for a change that the client has just applied to reach the transcript, so that an undo finds it.
pub fn wait_until_written(app: &App, session: &str) {
    let mailbox = Mailbox::in_data_dir(&app.paths.data_dir);
    while let Some(Pending { transcript, mut cursor, .. }) = mailbox.unwritten(session) {
        let mut is_written = false;
        let read = read_entries(&transcript, Thread::Main, &mut cursor, u64::MAX, |entry| {
            is_written |= matches!(entry.body, Body::Boundary(_));
        });
        if is_written || !read.unwrap_or(false) {
            return;
        }
        sleep(POLL);
    }
}

/// None where there is no live route. `plan` is what the action would do now; the mod plans it anew.
pub fn request(app: &App, session: &Session, action: &Action, plan: &Plan) -> Result<Option<Outcome>> {
    let Some(client) = listener(app, &session.id) else { return Ok(None) };
    let mailbox = Mailbox::in_data_dir(&app.paths.data_dir);
    let request = Request::new(&session.id, action.clone(), false);
    let posted = Posted { request, client: client.pid, expires: clock::now() + TAKEN_WITHIN };
    if !deliver(&mailbox, &posted)? {
        return Ok(None);
    }
    let deadline = clock::now() + APPLIED_WITHIN;
    loop {
        let (is_queued, note) = match mailbox.answer_to(&posted.request) {
            Some(Answer::Queued { note }) => (true, note),
            _ => (false, None),
        };
        match progress(app, &mailbox, &posted) {
            Queued::Waiting if is_queued || clock::now() > deadline => {
                mailbox.set_queued(&posted)?;
                let outcome = Outcome::new(plan, Route::Queued, &session.id);
                return Ok(Some(Outcome { note: note.or(outcome.note), ..outcome }));
            }
            Queued::Waiting => sleep(POLL),
            Queued::Done(outcome) => {
                mailbox.discard_answer(&posted.request);
                return Ok(Some(outcome));
            }
            Queued::Failed(cause) => {
                mailbox.discard_answer(&posted.request);
                bail!(cause)
            }
        }
    }
}

/// Follows the newest request for `session` whose outcome had [`Route::Queued`]. It reads a few small files.
pub fn queued(app: &App, session: &str) -> Option<Queued> {
    let mailbox = Mailbox::in_data_dir(&app.paths.data_dir);
    let posted = mailbox.queued(Some(session).filter(|session| is_safe_id(session))?)?;
    // An answer is swept away in time, and an end that only we have seen is written down, so as to be seen once.
    Some(match mailbox.answer_to(&posted.request)? {
        Answer::Done { outcome } => Queued::Done(outcome),
        Answer::Failed { cause } => Queued::Failed(cause),
        _ => {
            let progress = progress(app, &mailbox, &posted);
            if let Queued::Failed(cause) = &progress {
                let _ = mailbox.answer(&posted.request, &Answer::Failed { cause: cause.clone() });
            }
            progress
        }
    })
}

/// Has the mods of idle clients ask the autopilot again: that of one session, or all.
pub fn nudge(app: &App, session: Option<&str>) -> Result<()> {
    let mailbox = Mailbox::in_data_dir(&app.paths.data_dir);
    clients(&app.paths.claude_dirs)
        .filter(|client| session.is_none_or(|session| session == client.session))
        .filter(|client| mailbox.has_listener(&client.session))
        .try_for_each(|client| mailbox.nudge(&client.session))
}

impl Request {
    pub(super) fn new(session: &str, action: Action, automatic: bool) -> Self {
        Self { id: Uuid::new_v4().to_string(), session: session.to_owned(), action, automatic }
    }
}

pub(super) fn clients(roots: &[std::path::PathBuf]) -> impl Iterator<Item = RunningClient> {
    roots.iter().filter_map(|root| running_clients(root)).flatten()
}

fn listener(app: &App, session: &str) -> Option<RunningClient> {
    let has_mod = Mailbox::in_data_dir(&app.paths.data_dir).has_listener(session);
    has_mod.then(|| clients(&app.paths.claude_dirs).find(|client| client.session == session))?
}

/// False if the client did not take the request, which is then withdrawn.
fn deliver(mailbox: &Mailbox, posted: &Posted) -> Result<bool> {
    let session = &posted.request.session;
    while !mailbox.post(posted)? {
        if clock::now() > posted.expires {
            return Ok(false);
        }
        mailbox.clear_if_stale(session);
        sleep(POLL);
    }
    while mailbox.peek(session).is_some_and(|there| there.request.id == posted.request.id) {
        // The mod answers by itself, and takes nothing, when it cannot run the binary.
        let is_answered = mailbox.answer_to(&posted.request).is_some();
        if (is_answered || clock::now() > posted.expires) && mailbox.take(session) {
            return Ok(is_answered);
        }
        sleep(POLL);
    }
    Ok(true)
}

fn progress(app: &App, mailbox: &Mailbox, posted: &Posted) -> Queued {
    // The client is looked at first, because it may answer and then quit.
    let client = clients(&app.paths.claude_dirs).find(|client| client.pid == posted.client);
    let is_gone = || {
        // Its entry in the register is empty for an instant whenever it is rewritten.
        sleep(5 * POLL);
        clients(&app.paths.claude_dirs).all(|client| client.pid != posted.client)
    };
    let has_quit = client.is_none() && is_gone();
    let has_moved_on = client.is_some_and(|client| client.session != posted.request.session);
    match mailbox.answer_to(&posted.request) {
        Some(Answer::Done { outcome }) => Queued::Done(outcome),
        Some(Answer::Failed { cause }) => Queued::Failed(cause),
        Some(Answer::Queued { .. }) if has_moved_on => Queued::Failed(ABANDONED.to_owned()),
        _ if has_quit => Queued::Failed(ABANDONED.to_owned()),
        _ => Queued::Waiting,
    }
}
