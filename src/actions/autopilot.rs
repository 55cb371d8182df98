//! The autopilot: what it does before a request, and when the client is about to compact.

use anyhow::Result;

use super::prepare::pins;
use super::savers::Saver;
use super::{Action, eviction, prepare, receipts, spending};
use crate::app::App;
use crate::context::{Conversation, MarkKind};
use crate::memory::{self, Plan, Strategy, Verb};
use crate::model::{Kind, Millis, clock};
use crate::policy::{self, Chance, Moment, Ruling, is_enough};
use crate::session::Session;
use crate::spend::Saving;
use crate::store::{IndexedFile, ReceiptState};

/// Set for a session while the autopilot has stopped in it.
const STOPPED_SETTING: &str = "autopilot_stopped";

pub fn is_on(app: &App, session: &str) -> Result<bool> {
    Saver::Eviction.is_on(app, session)
}

/// For one session and those that go on with its work.
pub fn set(app: &App, session: &str, on: bool) -> Result<()> {
    Saver::Eviction.set(app, Some(session), on)
}

/// The sessions in which it has stopped, because evicting was losing money there.
pub fn stopped(app: &App) -> Result<Vec<String>> {
    Ok(app.store.settings::<bool>(STOPPED_SETTING)?.into_iter().map(|(session, _)| session).collect())
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Check {
    /// To be applied now, and recorded as automatic.
    pub action: Option<Action>,
    /// When to ask again if no turn has ended by then: the cache expires, so that evicting is free, or the
    /// client is about to summarise an idle conversation.
    pub again_at: Option<Millis>,
    /// To be shown to the user. It is given once.
    pub notice: Option<String>,
}

/// For a session or a subagent. While the autopilot is off, this reads no transcript.
pub fn check(app: &App, indexed: &IndexedFile, is_mid_turn: bool) -> Result<Check> {
    if !is_on(app, &indexed.session)? {
        return Ok(Check::default());
    }
    let Some(cache) = spending::cache_clock(app, &indexed.session, &indexed.digest, 0)? else {
        return Ok(Check::default());
    };
    let session = Session::load(app, indexed)?;
    let conversation = &session.conversation;
    let saving = Saving::of(conversation, &app.models, spending::compacts_at(app, &session.context())?, Millis::MIN);
    let last_request = conversation.requests.last().map_or(0, |request| request.time());
    let moment = Moment {
        is_mid_turn,
        needs_its_thinking: needs_its_thinking(conversation),
        is_losing_money: policy::is_losing_money(saving.net_usd(), saving.misses as usize),
        idle: clock::now() - last_request,
        ..since_change(app, &session)?
    };
    let (selection, pins) = (eviction::selection(app, &session, None)?, pins(app, &session)?);
    let mut weighed = None;
    let ruling = moment.rule(&cache.rates, || {
        *weighed.insert(Chance {
            cache_is_cold: cache.is_cold(clock::now()),
            ..memory::chance(conversation, selection, &pins)
        })
    });
    Ok(match ruling {
        Ruling::Evict => {
            note_stop(app, &session, false)?;
            Check { action: Some(Action::evict()), ..Check::default() }
        }
        Ruling::Wait(_) => {
            let pending = weighed.filter(|chance| !is_mid_turn && chance.is_worthwhile());
            let deadline = |chance: Chance| chance.longest_idle().map_or(Millis::MAX, |idle| last_request + idle);
            Check { again_at: pending.map(|chance| cache.expires_at.min(deadline(chance))), ..Check::default() }
        }
        Ruling::Stop => {
            let notice =
                format!("The autopilot has stopped evicting in this session, where that has {}.", saving.describe());
            Check { notice: note_stop(app, &session, true)?.then_some(notice), ..Check::default() }
        }
    })
}

/// Returns whether that is news.
fn note_stop(app: &App, session: &Session, has_stopped: bool) -> Result<bool> {
    if session.context().is_subagent() {
        return Ok(false);
    }
    let sessions = app.store.lineage(&session.id)?.session_and_originals();
    let noted = stopped(app)?.into_iter().find(|stopped| sessions.contains(stopped));
    if noted.is_some() != has_stopped {
        app.store.set_setting(noted.as_ref().unwrap_or(&session.id), STOPPED_SETTING, has_stopped.then_some(true))?;
    }
    Ok(noted.is_some() != has_stopped)
}

fn needs_its_thinking(conversation: &Conversation) -> bool {
    let model = conversation.requests.last().map_or("", |request| &request.response.model);
    let parts = conversation.next_context();
    let mut turn = parts.iter().map(|part| part.item.block.kind).rev().take_while(|kind| !kind.opens_turn());
    policy::thinks_manually(model) && turn.any(|kind| kind == Kind::Thinking)
}

/// A failed attempt counts too, so that it is not tried over and over.
fn since_change(app: &App, session: &Session) -> Result<Moment> {
    let (conversation, last) = (&session.conversation, receipts(app, session)?.pop());
    let compaction = conversation.marks.iter().rfind(|mark| mark.kind == MarkKind::Compaction).map(|mark| mark.time);
    let changed = compaction.max(last.as_ref().map(|last| last.time));
    let requests_after = |time| conversation.requests.iter().rev().take_while(|request| request.time() > time).count();
    let was_put_back =
        last.is_some_and(|last| matches!(last.verb, Verb::Undo | Verb::Restore) && last.state != ReceiptState::Failed);
    Ok(Moment { since_change: changed.map(requests_after), was_put_back, ..Moment::default() })
}

/// What to do in place of a compaction that the client began by itself, even in mid-turn: the first of
/// our plans that makes enough room. None leaves it to the client, as it does while the autopilot is off.
pub fn answer_compaction(app: &App, session: &Session) -> Result<Option<Plan>> {
    if !is_on(app, &session.id)? {
        return Ok(None);
    }
    let compacts_at = spending::compacts_at(app, &session.context())?;
    for action in [Action::evict(), Action::Evict { keep: Some(0) }, Action::Compact(Strategy::Layered)] {
        let plan = prepare(app, session, &action)?;
        // The client is compacting now, so its limit is no higher than this, whatever it has reported.
        if !plan.is_empty() && is_enough(plan.tokens_after, compacts_at.min(plan.tokens_before)) {
            return Ok(Some(plan));
        }
    }
    Ok(None)
}
