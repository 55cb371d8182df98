//! The autopilot: its switches, and what it does between turns and when the client is about to compact.

use anyhow::Result;

use super::{Action, prepare, receipts, spending};
use crate::app::App;
use crate::context::{Conversation, MarkKind};
use crate::memory::{Plan, Strategy, Verb};
use crate::model::{Millis, clock};
use crate::policy::{Chance, is_enough};
use crate::session::{self, Session};
use crate::store::{IndexedFile, ReceiptState};

const SETTING: &str = "autopilot";
/// What the user has put back is left alone for this many requests.
const REQUESTS_AFTER_UNDO: usize = 20;

/// The nearest choice along the session's copies and hand-offs, or else the one for all sessions.
pub fn is_on(app: &App, session: &str) -> Result<bool> {
    for session in app.store.lineage(session)?.sessions() {
        if let Some(on) = app.store.setting(&session, SETTING)? {
            return Ok(on);
        }
    }
    is_on_for_all(app)
}

pub fn is_on_for_all(app: &App) -> Result<bool> {
    Ok(app.store.setting("", SETTING)?.unwrap_or(false))
}

/// For one session and those that go on with its work.
pub fn set(app: &App, session: &str, on: bool) -> Result<()> {
    app.store.durably(|| app.store.set_setting(session, SETTING, Some(on)))
}

/// Also takes back every choice made for a single session, so that off means off.
pub fn set_for_all(app: &App, on: bool) -> Result<()> {
    app.store.durably(|| {
        app.store.clear_settings(SETTING)?;
        app.store.set_setting("", SETTING, Some(on))
    })
}

/// The sessions for which it is set the other way than for all.
pub fn exceptions(app: &App) -> Result<Vec<String>> {
    let for_all = is_on_for_all(app)?;
    let choices = app.store.settings::<bool>(SETTING)?.into_iter();
    Ok(choices.filter(|(_, on)| *on != for_all).map(|(session, _)| session).collect())
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Check {
    /// To be applied now, and recorded as automatic.
    pub action: Option<Action>,
    /// When to ask again if no turn has ended by then: the cache expires, and evicting becomes free.
    pub again_at: Option<Millis>,
}

/// For a session that is between turns. While the autopilot is off, this reads no transcript.
pub fn check(app: &App, indexed: &IndexedFile) -> Result<Check> {
    if !is_on(app, &indexed.session)? {
        return Ok(Check::default());
    }
    let session = Session::load(app, indexed)?;
    let Some(cache) = spending::cache_clock(app, &indexed.session, &indexed.digest, 0)? else {
        return Ok(Check::default());
    };
    if is_holding_off(app, &session)? {
        return Ok(Check::default());
    }
    let plan = prepare(app, &session, &Action::evict())?;
    let chance = Chance {
        tokens_before: plan.tokens_before,
        tokens_after: plan.tokens_after,
        unchanged_tokens: plan.unchanged_tokens,
        carried: carried(&session.conversation, &plan),
        cache_is_cold: cache.is_cold(clock::now()),
    };
    Ok(match chance.pays(&cache.rates) {
        true => Check { action: Some(Action::evict()), again_at: None },
        false => Check { action: None, again_at: chance.is_worthwhile().then_some(cache.expires_at) },
    })
}

/// After any attempt it waits for a request, so a failure is not tried over and over.
fn is_holding_off(app: &App, session: &Session) -> Result<bool> {
    Ok(receipts(app, session)?.last().is_some_and(|last| {
        let was_put_back = matches!(last.verb, Verb::Undo | Verb::Restore) && last.state != ReceiptState::Failed;
        let since = session.conversation.requests.iter().rev().take_while(|request| request.time() > last.time);
        since.count() < if was_put_back { REQUESTS_AFTER_UNDO } else { 1 }
    }))
}

fn carried(conversation: &Conversation, plan: &Plan) -> u64 {
    let rewrite = conversation.marks.iter().rfind(|mark| matches!(mark.kind, MarkKind::Rewrite | MarkKind::Compaction));
    let requests = &conversation.requests[rewrite.map_or(0, |mark| mark.request)..];
    let carriers = |time: Millis| requests.len() - requests.partition_point(|request| request.time() <= time);
    plan.leaving.iter().map(|saved| saved.tokens * carriers(saved.time) as u64).sum()
}

/// What to do in place of a compaction that the client began by itself, even in mid-turn: the first of
/// our plans that makes enough room. None leaves it to the client, as it does while the autopilot is off.
pub fn answer_compaction(app: &App, session: &Session) -> Result<Option<Plan>> {
    if !is_on(app, &session.id)? {
        return Ok(None);
    }
    let compacts_at = session::window_of(app, &session.id)?.map_or(u64::MAX, |window| window.compacts_at);
    for action in [Action::evict(), Action::Evict { keep: Some(0) }, Action::Compact(Strategy::Layered)] {
        let plan = prepare(app, session, &action)?;
        // The client is compacting now, so its limit is no higher than this, whatever it has reported.
        if !plan.is_empty() && is_enough(plan.tokens_after, compacts_at.min(plan.tokens_before)) {
            return Ok(Some(plan));
        }
    }
    Ok(None)
}
