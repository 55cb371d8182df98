//! What a client's plugin is to do next about the requests that wait for it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::in_place::reuse;
use super::request::{Answer, Request, Work};
use super::{Client, Via, mailbox, seen};
use crate::claude::presence::Proof;
use crate::claude::refusal::Refusal;
use crate::claude::rows::Reuse;
use crate::config::LiveRoute;
use crate::model::ContextId;
use crate::policy;

/// The loops that are in a turn.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Running {
    pub main: bool,
    /// By the stems of their transcripts.
    pub agents: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Agenda {
    /// How to apply the main loop's oldest request, now.
    pub now: Option<Via>,
    /// The loops whose next request is to wait for a change.
    pub due: Vec<Due>,
    /// Something waits for a turn to end.
    pub is_waiting: bool,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Due {
    pub agent: Option<String>,
    /// Otherwise only the first request of a turn will do.
    pub in_mid_turn: bool,
}

enum Timing {
    Now(Via),
    BeforeRequest,
    /// For this reason.
    AfterTurn(String),
    Never(String),
}

pub fn agenda(client: &Client, running: &Running) -> Result<Agenda> {
    let mailbox = mailbox(client.app);
    let mut agenda = Agenda::default();
    let requests = Request::all_for(&mailbox, &client.presence.client);
    // What kept the client from taking one would keep it from taking the others.
    let was_declined = requests.iter().any(|request| request.declined_after == Some(client.presence.turn_started));
    for request in requests {
        agenda.is_waiting = true;
        let note = match timing(client, &request, running, was_declined)? {
            Timing::Now(via) => {
                agenda.now = agenda.now.or(Some(via));
                request.answer(&mailbox, &Answer::Applying)?;
                continue;
            }
            Timing::Never(cause) => {
                if request.take(&mailbox) {
                    request.fail(&mailbox, cause)?;
                }
                continue;
            }
            Timing::AfterTurn(reason) => format!("it waits for the turn to end, because {reason}"),
            Timing::BeforeRequest => {
                let in_mid_turn = !thinks_manually(client, &request.context)?;
                agenda.due.push(Due { agent: request.context.agent.clone(), in_mid_turn });
                if in_mid_turn || !running.main {
                    "it is applied before the next request".to_owned()
                } else {
                    format!("it waits for the turn to end, because {STOPS_THINKING}")
                }
            }
        };
        request.answer(&mailbox, &Answer::Waiting { note })?;
    }
    Ok(agenda)
}

const STOPS_THINKING: &str = "a change in mid-turn would switch this model's thinking off";

fn timing(client: &Client, request: &Request, running: &Running, was_declined: bool) -> Result<Timing> {
    let Client { app, presence, root } = client;
    if request.has_lapsed(&mailbox(app)) {
        return Ok(Timing::Never("Claude Code did not take the request in time".to_owned()));
    }
    if !app.store.lineage(&presence.session)?.session_and_originals().contains(&request.context.session) {
        return Ok(Timing::Never("Claude Code has moved on to another session".to_owned()));
    }
    let refusal = Refusal::of(app, root, presence)?.map(|refusal| refusal.to_string());
    let obstacle = refusal.clone().or(request.obstacle.clone());
    if let Some(agent) = &request.context.agent {
        return Ok(match obstacle {
            _ if !running.agents.contains(agent) => Timing::Never("the subagent is not running".to_owned()),
            _ if thinks_manually(client, &request.context)? => Timing::Never(STOPS_THINKING.to_owned()),
            Some(obstacle) => Timing::Never(obstacle),
            None => Timing::BeforeRequest,
        });
    }

    let can_act_when_idle = presence.is_interactive && refusal.is_none() && presence.proof == Proof::Heard;
    let needs_a_copy = refusal.is_some() || (obstacle.is_some() && !presence.is_interactive);
    let is_free = !running.main && !was_declined;
    Ok(match (&request.work, obstacle) {
        (Work::Tidy, _) if !can_act_when_idle || presence.has_schedules => Timing::Never("it cannot switch".to_owned()),
        (Work::Tidy, _) if is_free => Timing::Now(Via::Switch),
        (Work::Tidy, _) => Timing::AfterTurn("it is a switch".to_owned()),
        // An older client switches by a command, which a first prompt could get ahead of.
        (Work::Mend, None) if reuse(client) == Reuse::IfUnbuildable => Timing::BeforeRequest,
        (Work::Change(_), Some(obstacle)) if needs_a_copy && request.automatic => Timing::Never(obstacle),
        _ if needs_a_copy && !running.main => Timing::Now(Via::Copy),
        (work, _) if can_act_when_idle && is_free => Timing::Now(between_turns(client, work)?),
        (_, Some(obstacle)) => Timing::AfterTurn(obstacle),
        (_, None) => Timing::BeforeRequest,
    })
}

fn between_turns(client: &Client, work: &Work) -> Result<Via> {
    let stays = !goes_on_in_a_copy(client)? || client.presence.has_schedules;
    Ok(if stays && *work != Work::Mend { Via::Command } else { Via::Switch })
}

/// After `/branch`, the client writes the rows that a change in place keeps with the parents that they had, and a
/// resume would follow those back into the old conversation. So a branch is copied, whatever the setting.
pub(super) fn goes_on_in_a_copy(client: &Client) -> Result<bool> {
    let (app, session) = (client.app, &client.presence.session);
    if app.config.route == LiveRoute::Switch {
        return Ok(true);
    }
    let Some(indexed) = seen::find(app, &ContextId::main(session))? else { return Ok(false) };
    Ok(!app.store.lineage(session)?.is_copy() && indexed.file.began_as_branch()?)
}

fn thinks_manually(client: &Client, context: &ContextId) -> Result<bool> {
    let context = ContextId { session: client.presence.session.clone(), agent: context.agent.clone() };
    let model = seen::find(client.app, &context)?.and_then(|indexed| indexed.digest.model);
    Ok(model.as_deref().is_some_and(policy::thinks_manually))
}
