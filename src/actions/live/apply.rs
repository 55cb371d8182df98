//! Turning a request into what the client is to do, once it has shown its conversation.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::in_place::{Fitted, reuse};
use super::request::{Answer, Request, Work};
use super::seen::Seen;
use super::settle::Change;
use super::{Client, Ticket, mailbox, mend};
use crate::actions::{Action, Outcome, autopilot, copy, prepare};
use crate::claude::outline::{NewRow, Outline};
use crate::claude::refusal::Refusal;
use crate::claude::rows::{Reuse, can_build};
use crate::memory::Plan;
use crate::model::ContextId;
use crate::session::Session;
use crate::store::Route;

const NEEDS_A_COPY: &str = "Claude Code cannot be given this change in place";

/// The way in which a change reaches a client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    /// The client switches to a copy.
    Switch,
    /// In place, between turns, as the answer to the plugin's own `/compact`.
    Command,
    /// In place, as the answer to a compaction that the plugin has set off before a request.
    Lever,
    /// It does not: the user gets a copy to resume.
    Copy,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rewrite {
    Rows {
        rows: Vec<NewRow>,
        ticket: String,
    },
    /// The plan was written as this session, which the client is to switch to.
    Resume {
        session: String,
        ticket: String,
    },
    /// The conversation stays as it is. The user is told the notice.
    Skip {
        notice: Option<String>,
    },
    /// The client's own compaction goes ahead.
    Pass,
}

/// Takes the oldest request for a loop that can go this way, and carries it out as far as we can.
pub fn rewrite(client: &Client, context: &ContextId, via: Via, outlines: Option<&[Outline]>) -> Result<Rewrite> {
    let mailbox = mailbox(client.app);
    let Some(request) = take_oldest(client, context, via) else { return Ok(Rewrite::Skip { notice: None }) };
    let carry_out = || {
        request.answer(&mailbox, &Answer::Applying)?;
        apply(client, &request, Seen::catch_up(client.app, context, outlines)?, via)
    };
    carry_out().or_else(|error| {
        tracing::warn!(?via, automatic = request.automatic, "a change could not be prepared");
        request.fail(&mailbox, format_args!("{error:#}"))?;
        Ok(Rewrite::Skip { notice: Some(format!("The conversation was left as it is: {error:#}.")) })
    })
}

pub(super) fn take_oldest(client: &Client, context: &ContextId, via: Via) -> Option<Request> {
    let mailbox = mailbox(client.app);
    let fits = |request: &Request| match via {
        Via::Switch => true,
        Via::Lever => request.work != Work::Tidy && request.obstacle.is_none(),
        Via::Command | Via::Copy => request.work != Work::Tidy,
    };
    let mut waiting = Request::all_for(&mailbox, &client.presence.client);
    waiting.retain(|request| request.context.agent == context.agent && fits(request));
    // Any other change by a switch tidies too.
    waiting.sort_by_key(|request| request.work == Work::Tidy);
    waiting.into_iter().find(|request| request.take(&mailbox))
}

/// The client is about to compact by itself, perhaps in mid-turn. `is_ahead` if it only prepares a summary.
pub fn answer_compaction(
    client: &Client,
    context: &ContextId,
    is_ahead: bool,
    outlines: &[Outline],
) -> Result<Rewrite> {
    let Client { app, presence, root } = client;
    if !autopilot::is_on(app, &context.session)? || Refusal::of(app, root, presence)?.is_some() {
        return Ok(Rewrite::Pass);
    }
    // A summary made ahead of time would be paid for, and then take the place of our answer.
    if is_ahead {
        return Ok(Rewrite::Skip { notice: None });
    }
    let Seen { mut session, held: Ok(held) } = Seen::catch_up(app, context, Some(outlines))? else {
        return Ok(Rewrite::Pass);
    };
    let plan = |session: &Session| autopilot::answer_compaction(app, session);
    match Fitted::around_obstacles(client, &mut session, &held, plan)? {
        Some(fitted) => fitted.hand_over(client, &session, &held, None),
        None => Ok(Rewrite::Pass),
    }
}

fn apply(client: &Client, request: &Request, seen: Seen, via: Via) -> Result<Rewrite> {
    let Seen { mut session, held } = seen;
    let plan = match &request.work {
        Work::Change(action) => prepare(client.app, &session, action)?,
        Work::Mend => mend::plan(client.app, &session)?,
        Work::Tidy if held.is_ok() => return tidy(client, &session, request),
        Work::Tidy => return Ok(Rewrite::Skip { notice: None }),
    };
    if plan.is_empty() {
        return finish(client, request, copy::nothing(client.app, &session, &plan)?);
    }
    let held = match (via, held) {
        (Via::Copy, _) => {
            let refusal = Refusal::of(client.app, client.root, client.presence)?.map(|refusal| refusal.to_string());
            return leave_alone(client, request, &session, &plan, refusal.or(request.obstacle.clone()));
        }
        (Via::Switch, _) if request.work == Work::Mend => return switch(client, request, &session, &plan),
        (Via::Switch, Ok(_)) => return switch(client, request, &session, &plan),
        (Via::Lever, Err(difference)) => {
            return put_off(client, request, format!("its transcript lags ({difference})"));
        }
        (_, Err(difference)) => {
            let reason = format!("it differs from its transcript: {difference}");
            return leave_alone(client, request, &session, &plan, Some(reason));
        }
        (Via::Command | Via::Lever, Ok(held)) => held,
    };

    let resumes_badly = reuse(client) == Reuse::IfUnbuildable
        && plan.pieces.iter().any(|piece| !piece.block.kind.is_users() && !can_build(&piece.block));
    let fitted = match &request.work {
        _ if resumes_badly && via == Via::Command => None,
        Work::Change(action @ (Action::Evict { .. } | Action::Compact(_))) => {
            let first = std::cell::Cell::new(Some(plan.clone()));
            let again = |session: &Session| first.take().map_or_else(|| prepare(client.app, session, action), Ok);
            Fitted::around_obstacles(client, &mut session, &held, |session| again(session).map(Some))?
        }
        _ => Fitted::exactly(client, plan.clone(), &held),
    };
    match fitted {
        Some(fitted) => fitted.hand_over(client, &session, &held, Some(request.clone())),
        None if via == Via::Lever => put_off(client, request, NEEDS_A_COPY.to_owned()),
        None if client.presence.has_schedules => {
            bail!("{NEEDS_A_COPY}, and a switch to a copy would cancel the session's scheduled prompts")
        }
        None => switch(client, request, &session, &plan),
    }
}

fn switch(client: &Client, request: &Request, session: &Session, plan: &Plan) -> Result<Rewrite> {
    let (id, receipt) = copy::draft(client.app, session, plan, Route::Live, request.automatic)?;
    let outcome = Some(Outcome::new(plan, Route::Live, &id));
    resume(request, session, id, Some(receipt), outcome)
}

fn tidy(client: &Client, session: &Session, request: &Request) -> Result<Rewrite> {
    match copy::tidy(client.app, session)? {
        Some(id) => resume(request, session, id, None, None),
        None => Ok(Rewrite::Skip { notice: None }),
    }
}

fn resume(
    request: &Request,
    session: &Session,
    id: String,
    receipt: Option<i64>,
    outcome: Option<Outcome>,
) -> Result<Rewrite> {
    let change = Change::Switch { copy: id.clone(), receipt };
    let ticket = Ticket { request: Some(request.clone()), context: session.context(), outcome, change };
    Ok(Rewrite::Resume { session: id, ticket: ticket.seal()? })
}

/// Writes a copy for the user to resume, since the running session must stay as it is for `reason`.
fn leave_alone(
    client: &Client,
    request: &Request,
    session: &Session,
    plan: &Plan,
    reason: Option<String>,
) -> Result<Rewrite> {
    if request.automatic && request.work != Work::Mend {
        return Ok(Rewrite::Skip { notice: None });
    }
    let outcome = copy::write(client.app, session, plan)?;
    finish(client, request, outcome.left_alone(reason))
}

fn put_off(client: &Client, request: &Request, obstacle: String) -> Result<Rewrite> {
    Request { obstacle: Some(obstacle), ..request.clone() }.post(&mailbox(client.app))?;
    Ok(Rewrite::Skip { notice: None })
}

fn finish(client: &Client, request: &Request, outcome: Outcome) -> Result<Rewrite> {
    let notice = (!request.automatic || outcome.route == Route::Copy).then(|| outcome.notice(false));
    request.answer(&mailbox(client.app), &Answer::Done { outcome })?;
    Ok(Rewrite::Skip { notice })
}
