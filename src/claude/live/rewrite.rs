//! Answering the client's compaction with a plan of ours, and recording how that ended.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::held::{Held, rewound_to};
use super::mailbox::Answer;
use super::protocol::{NewRow, Outline, Pending, Request, Rewrite, Ticket};
use super::request::clients;
use super::rows::rows;
use crate::actions::{self, Outcome, autopilot};
use crate::app::App;
use crate::claude::install::ClientVersion;
use crate::claude::{TRANSCRIPT_LAG, copy};
use crate::memory::Plan;
use crate::session::{self, Session};
use crate::store::Route;
use crate::transcript::Cursor;

const POLL: Duration = Duration::from_millis(20);
/// A mod gets 4 MiB of a program's output, and the ticket needs room too.
const MOST_ROW_BYTES: usize = 3 << 20;

/// A session as its transcript has it, and whether the client holds the same.
struct Seen {
    session: Session,
    cursor: Cursor,
    held: Result<Held>,
}

pub fn requested(app: &App, request: &Request, outlines: &[Outline]) -> Result<Rewrite> {
    let seen = catch_up(app, &request.session, outlines)?;
    let plan = actions::prepare(app, &seen.session, &request.action)?;
    let skip = |outcome: Outcome| Rewrite::Skip {
        reason: outcome.describe(),
        ticket: Some(Ticket { outcome, pending: None }),
    };
    if plan.is_empty() {
        return Ok(skip(Outcome::new(&plan, Route::None, &request.session)));
    }
    match &seen.held {
        Ok(held) => match in_place(app, &seen.session, &plan, held) {
            Some(rows) => hand_over(app, &seen, &plan, rows, request.automatic),
            None => {
                let outcome = copy::write(app, &seen.session, &plan, Route::Live, request.automatic)?;
                Ok(Rewrite::Resume { session: outcome.session.clone(), ticket: Ticket { outcome, pending: None } })
            }
        },
        Err(difference) if request.automatic => Ok(Rewrite::Skip { reason: mismatch(difference), ticket: None }),
        Err(difference) => {
            let outcome = copy::write(app, &seen.session, &plan, Route::Copy, false)?;
            Ok(skip(Outcome { note: Some(mismatch(difference)), ..outcome }))
        }
    }
}

/// The client is about to compact by itself, perhaps in mid-turn, where it cannot switch to a copy.
pub fn unasked(app: &App, session: &str, trigger: &str, outlines: &[Outline]) -> Result<Rewrite> {
    if !autopilot::is_on(app, session)? {
        return Ok(Rewrite::Pass);
    }
    // A summary made ahead of time would be paid for, and then take the place of our answer.
    if trigger == "precompute" {
        return Ok(Rewrite::Skip { reason: "the throughline-top autopilot is on".to_owned(), ticket: None });
    }
    let seen = catch_up(app, session, outlines)?;
    let Ok(held) = &seen.held else { return Ok(Rewrite::Pass) };
    let Some(plan) = autopilot::answer_compaction(app, &seen.session)? else { return Ok(Rewrite::Pass) };
    in_place(app, &seen.session, &plan, held).map_or(Ok(Rewrite::Pass), |rows| hand_over(app, &seen, &plan, rows, true))
}

/// What to tell the asker. A receipt that cannot be closed now is closed from the transcript later.
pub fn settle(open: impl Fn() -> Result<App>, ticket: Option<Ticket>, failure: Option<String>) -> Answer {
    if let Some(pending) = ticket.as_ref().and_then(|ticket| ticket.pending.as_ref()) {
        let _ = open().and_then(|app| app.store.settle_receipt(pending.receipt, failure.is_none()));
    }
    match (ticket.map(|ticket| ticket.outcome), failure) {
        (Some(outcome), None) if outcome.route == Route::Live => {
            Answer::Done { outcome: Outcome { resume: None, ..outcome } }
        }
        (Some(outcome), Some(cause)) if outcome.route == Route::Live && outcome.resume.is_some() => {
            Answer::Done { outcome: Outcome { route: Route::Copy, note: Some(cause), ..outcome } }
        }
        (Some(outcome), _) if outcome.route != Route::Live => Answer::Done { outcome },
        (_, cause) => {
            let cause = cause.unwrap_or_else(|| "Claude Code gave no reason".to_owned());
            Answer::Failed { cause: format!("the conversation was left as it is: {cause}") }
        }
    }
}

fn catch_up(app: &App, id: &str, outlines: &[Outline]) -> Result<Seen> {
    let find = || session::find_exact(app, id)?.context("this session has no transcript yet");
    let (started, mut indexed) = (Instant::now(), find()?);
    let mut session = Session::load(app, &indexed)?;
    loop {
        let rewound = rewound_to(&session.conversation, outlines).inspect(|row| session.conversation.rewind_to(row));
        let held = Held::check(&session.conversation, outlines);
        let has_caught_up = rewound.is_some() || held.as_ref().is_ok_and(|held| !held.may_lag(outlines));
        if has_caught_up || started.elapsed() > TRANSCRIPT_LAG {
            return Ok(Seen { session, cursor: indexed.digest.cursor, held });
        }
        sleep(POLL);
        indexed = find()?;
        session.update(app, &indexed)?;
    }
}

fn in_place(app: &App, session: &Session, plan: &Plan, held: &Held) -> Option<Vec<NewRow>> {
    let client = clients(&app.paths.claude_dirs).find(|client| client.session == session.id);
    let version = client.and_then(|client| ClientVersion::parse(&client.version?));
    rows(&plan.pieces, held, version.is_some_and(ClientVersion::resumes_kept_rows))
        .filter(|rows| serde_json::to_vec(rows).is_ok_and(|json| json.len() <= MOST_ROW_BYTES))
}

fn hand_over(app: &App, seen: &Seen, plan: &Plan, rows: Vec<NewRow>, automatic: bool) -> Result<Rewrite> {
    let receipt = actions::record(app, &seen.session, plan, Route::Live, None, automatic)?.id;
    let pending = Some(Pending { receipt, transcript: seen.session.file.path.clone(), cursor: seen.cursor });
    Ok(Rewrite::Rows { rows, ticket: Ticket { outcome: Outcome::new(plan, Route::Live, &seen.session.id), pending } })
}

fn mismatch(difference: &anyhow::Error) -> String {
    format!("the running session was left alone, because it differs from its transcript: {difference}")
}
