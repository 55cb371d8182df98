//! Recording how a change ended, and saying so only once it is on the disk.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::apply::take_oldest;
use super::queue::goes_on_in_a_copy;
use super::request::{Answer, Request, Work};
use super::{Client, Via, mailbox, seen};
use crate::actions::Outcome;
use crate::app::App;
use crate::claude::extent::{Expected, Written};
use crate::claude::refusal::Refusal;
use crate::claude::{TRANSCRIPT_LAG, copy};
use crate::context::MarkKind;
use crate::model::{ContextId, Millis};
use crate::session::Session;

const UNCONFIRMED: &str = "unconfirmed_rewrite";
const WRITTEN_WITHIN: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

/// What the plugin keeps for us while the client applies a change.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    /// None where the client began to compact by itself.
    pub(super) request: Option<Request>,
    pub(super) context: ContextId,
    /// None where what the model is sent stays the same.
    pub(super) outcome: Option<Outcome>,
    pub(super) change: Change,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Change {
    InPlace(Expected),
    Switch { copy: String, receipt: Option<i64> },
}

impl Ticket {
    /// As text, because JavaScript would round its numbers.
    pub(super) fn seal(&self) -> Result<String> {
        Ok(serde_json::to_string(self)?)
    }

    pub fn open(sealed: &str) -> Result<Self> {
        serde_json::from_str(sealed).context("the plugin gave back a damaged ticket")
    }
}

/// `failure` is why the client did not take the change, and `is_overtaken` that a turn began first.
/// Returns a line for the user.
pub fn settle(client: &Client, ticket: Ticket, failure: Option<String>, is_overtaken: bool) -> Result<Option<String>> {
    let (app, mailbox) = (client.app, mailbox(client.app));
    let Ticket { request, context, outcome, change } = ticket;
    let is_mend = request.as_ref().is_some_and(|request| request.work == Work::Mend);
    let transcript = seen::find(app, &context)?.context("the transcript is gone")?.file;
    let failure = match change {
        Change::Switch { copy, receipt } => {
            close_receipt(app, receipt, failure.is_none());
            if failure.is_some() {
                tracing::info!("the client would not switch, so the request waits again");
                copy::discard(&transcript, &copy)?;
                let again =
                    |request: Request| if is_overtaken { request.post(&mailbox) } else { decline(client, request) };
                return request.map_or(Ok(()), again).map(|()| None);
            }
            None
        }
        Change::InPlace(expected) => {
            let written = if failure.is_some() { Written::NotAtAll } else { wait_for(&expected, &transcript)? };
            if let Written::Torn(_) = written {
                let cause = "Claude Code took the change, but has not written all of it down".to_owned();
                return request
                    .map_or(Ok(()), |request| request.answer(&mailbox, &Answer::Failed { cause }))
                    .map(|()| None);
            }
            close_receipt(app, Some(expected.receipt), written == Written::Whole);
            if !is_mend && expect(app, &context, None).is_err() {
                tracing::warn!("cannot note that a rewrite is whole");
            }
            if written == Written::Whole && context.is_main() && goes_on_in_a_copy(client)? {
                tidy_later(client)?;
            }
            (written != Written::Whole).then(|| failure.unwrap_or_else(|| "Claude Code did not apply it".to_owned()))
        }
    };

    let automatic = request.as_ref().is_none_or(|request| request.automatic);
    let (answer, notice) = match (failure, outcome) {
        (Some(cause), _) => {
            request.map_or(Ok(()), |request| request.fail(&mailbox, &cause))?;
            return Ok((!automatic).then(|| format!("Nothing was changed: {cause}.")));
        }
        (None, Some(_)) if is_mend => return super::mend::finish(app, &context).map(Some),
        (None, Some(outcome)) => {
            let notice = if context.is_main() { Some(outcome.notice(automatic)) } else { None };
            (Answer::Done { outcome }, notice)
        }
        (None, None) => return Ok(None),
    };
    request.map_or(Ok(()), |request| request.answer(&mailbox, &answer))?;
    Ok(notice)
}

/// The plugin tried this way from the time `since`, and was never shown the conversation. Returns a line for the user.
pub fn give_up(client: &Client, context: &ContextId, via: Via, since: Millis) -> Result<Option<String>> {
    let mailbox = mailbox(client.app);
    let request = take_oldest(client, context, via);
    match (request, via) {
        (Some(request), Via::Lever) => {
            let obstacle = "Claude Code does not compact on demand with this model or these settings".to_owned();
            Request { obstacle: Some(obstacle), ..request }.post(&mailbox)?;
        }
        (Some(request), _) => decline(client, request)?,
        (None, _) => {}
    }
    if !has_summarised(client.app, context, since)? {
        return Ok(None);
    }
    tracing::warn!(?via, "the client ran its summary where we were to answer");
    Refusal::set_summary_ran(client.app, client.root, true)?;
    let notice = "Claude Code ran its own lossy summary where throughline-top was to answer. `recall` and `export` \
                  still have every turn. From now on a change is written as a copy.";
    for request in Request::all_for(&mailbox, &client.presence.client) {
        if request.take(&mailbox) {
            request.answer(&mailbox, &Answer::Failed { cause: notice.to_owned() })?;
        }
    }
    Ok(Some(notice.to_owned()))
}

/// The rewrite that a session's client was last given, until that is known to be on the disk.
pub(super) fn unconfirmed(app: &App, session: &str) -> Result<Option<Expected>> {
    app.store.setting(session, UNCONFIRMED)
}

pub(super) fn expect(app: &App, context: &ContextId, expected: Option<Expected>) -> Result<()> {
    if context.is_main() { app.store.set_setting(&context.session, UNCONFIRMED, expected) } else { Ok(()) }
}

/// A receipt that cannot be closed now is closed from the transcript later.
fn close_receipt(app: &App, receipt: Option<i64>, is_applied: bool) {
    if receipt.is_some_and(|receipt| app.store.settle_receipt(receipt, is_applied).is_err()) {
        tracing::warn!("cannot close a receipt");
    }
}

fn wait_for(expected: &Expected, transcript: &crate::transcript::TranscriptFile) -> Result<Written> {
    let started = Instant::now();
    loop {
        let written = expected.look_in(transcript)?;
        if written == Written::Whole || started.elapsed() > WRITTEN_WITHIN {
            return Ok(written);
        }
        sleep(POLL);
    }
}

fn decline(client: &Client, request: Request) -> Result<()> {
    Request { declined_after: Some(client.presence.turn_started), ..request }.post(&mailbox(client.app))
}

fn tidy_later(client: &Client) -> Result<()> {
    let (presence, mailbox) = (client.presence, mailbox(client.app));
    let is_posted = Request::all_for(&mailbox, &presence.client).iter().any(|request| request.work == Work::Tidy);
    if is_posted || !presence.is_interactive {
        return Ok(());
    }
    Request::new(&presence.client, ContextId::main(&presence.session), Work::Tidy, true).post(&mailbox)
}

fn has_summarised(app: &App, context: &ContextId, since: Millis) -> Result<bool> {
    sleep(TRANSCRIPT_LAG);
    let Some(indexed) = seen::find(app, context)? else { return Ok(false) };
    let marks = Session::load(app, &indexed)?.conversation.marks;
    Ok(marks.iter().any(|mark| mark.kind == MarkKind::Compaction && mark.time >= since))
}
