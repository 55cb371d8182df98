//! The binary's end of the pipe to the mod: one JSON call in, one JSON reply out.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::mailbox::{Answer, Mailbox};
use super::protocol::{Call, Envelope, PROTOCOL, Request};
use super::request::clients;
use super::{rewrite, upkeep};
use crate::actions::handoff::{self, Cleared, Heir};
use crate::app::{App, Paths, Setup};
use crate::claude::install;
use crate::model::clock;
use crate::serve::tools::{self, Caller};
use crate::session;
use crate::transcript::is_safe_id;

/// Never fails: the mod is told the cause instead.
pub fn serve(paths: Paths, input: &[u8]) -> Value {
    match read(&paths, input).and_then(|envelope| reply(paths, envelope)) {
        Ok(reply) => json!({"protocol": PROTOCOL, "reply": reply}),
        Err(error) => json!({"protocol": PROTOCOL, "error": format!("{error:#}")}),
    }
}

fn read(paths: &Paths, input: &[u8]) -> Result<Envelope> {
    let input: Value = serde_json::from_slice(input).context("the mod's call is not JSON")?;
    if input["protocol"] != PROTOCOL {
        install::upgrade(paths)?;
        bail!("this Claude Code has the mod of another throughline-top version; restart it to get the new one");
    }
    let envelope: Envelope = serde_json::from_value(input).context("cannot read the mod's call")?;
    ensure!(is_safe_id(&envelope.session), "the mod named no valid session");
    Ok(envelope)
}

fn reply(paths: Paths, Envelope { session, cwd, call }: Envelope) -> Result<Value> {
    let mailbox = Mailbox::in_data_dir(&paths.data_dir);
    // Starting and claiming need neither the config nor the store, so a fault in those gets its own message.
    let open = || App::open(Setup::load(paths.clone())?);
    Ok(match call {
        Call::Start => {
            mailbox.create()?;
            mailbox.sweep(&clients(&paths.claude_dirs).map(|client| client.session).collect::<Vec<_>>());
            // A config folder that cannot be written is no reason to stop the mod that is there.
            let _ = install::upgrade(&paths);
            json!({"tools": tools::definitions()})
        }
        Call::Claim { busy } => json!(claim(&paths, &mailbox, &session, busy)?),
        Call::Defer { request } => {
            let note = "after an interruption, Claude Code must first be sent a prompt or a command, such as /context";
            json!(answer(&mailbox, &request, &Answer::Queued { note: Some(note.to_owned()) })?)
        }
        Call::Tool { name, input } => {
            let app = open()?;
            let project = session::find_exact(&app, &session)?.and_then(|indexed| indexed.digest.project);
            let caller = Caller { session: Some(&session), project: project.as_deref().unwrap_or(&cwd) };
            json!(tools::call(&app, caller, &name, &input)?)
        }
        Call::Handoff { cleared } => {
            let cleared = cleared.filter(|cleared| is_safe_id(cleared));
            let cleared = cleared.as_deref().map(|session| Cleared { session, last_row: None });
            let heir = Heir { session: &session, project: &cwd, cleared, interactive: true, limit: None };
            json!(handoff::claim(&open()?, heir)?)
        }
        Call::Check { figures } => json!(upkeep::check(&open()?, &session, figures)?),
        Call::Job { finished } => json!(upkeep::next_job(&open()?, &session, finished)?),
        Call::Rewrite { request: Some(request), rows, .. } => {
            ensure!(request.session == session, "Claude Code has moved on to another session");
            answer(&mailbox, &request, &Answer::Applying)?;
            json!(rewrite::requested(&open()?, &request, &rows)?)
        }
        Call::Rewrite { request: None, trigger, rows } => json!(rewrite::unasked(&open()?, &session, &trigger, &rows)?),
        Call::Settle { request, ticket, failure } => {
            if let Some(pending) =
                ticket.as_ref().and_then(|ticket| ticket.pending.as_ref()).filter(|_| failure.is_none())
            {
                // Without the hint, only an action asked for within the next instant sees the old transcript.
                let _ = mailbox.set_unwritten(&session, pending);
            }
            let settled = rewrite::settle(open, ticket, failure);
            json!(request.map_or(Ok(()), |request| answer(&mailbox, &request, &settled))?)
        }
    })
}

/// A request is for the client that was running when it was made, and only while its asker waits.
fn claim(paths: &Paths, mailbox: &Mailbox, session: &str, busy: bool) -> Result<Option<Request>> {
    let Some(posted) = mailbox.peek(session) else {
        mailbox.clear_if_stale(session);
        return Ok(None);
    };
    let holders: Vec<u32> =
        clients(&paths.claude_dirs).filter(|client| client.session == session).map(|client| client.pid).collect();
    if !mailbox.take(session) {
        return Ok(None);
    }
    let is_ours = holders.is_empty() || holders.contains(&posted.client);
    if !is_ours || posted.expires < clock::now() {
        let cause = "Claude Code did not take the request in time, so nothing was changed".to_owned();
        return answer(mailbox, &posted.request, &Answer::Failed { cause }).map(|()| None);
    }
    answer(mailbox, &posted.request, &if busy { Answer::Queued { note: None } } else { Answer::Applying })?;
    Ok(Some(posted.request))
}

fn answer(mailbox: &Mailbox, request: &Request, answer: &Answer) -> Result<()> {
    ensure!(is_safe_id(&request.id), "the request has no valid id");
    if request.automatic { Ok(()) } else { mailbox.answer(request, answer) }
}
