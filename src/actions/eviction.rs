//! What the default eviction keeps, and what a second one takes.

use anyhow::Result;

use super::savers::cache;
use super::{Action, prepare, receipts};
use crate::app::App;
use crate::memory::{Selection, Verb};
use crate::model::{Lifetime, clock};
use crate::policy::WorkingSet;
use crate::replay::Keeping;
use crate::session::Session;
use crate::store::ReceiptState;

/// What stays by default: the working set, unless the user has set a size.
pub fn keeping(app: &App) -> Keeping<'static> {
    app.config.evict.keep_tokens.map_or(Keeping::WorkingSet(&WorkingSet::FITTED), Keeping::Newest)
}

/// For `Action::Evict { keep }`.
pub(super) fn selection(app: &App, session: &Session, keep: Option<u64>) -> Result<Selection<'static>> {
    Ok(match keep.or(app.config.evict.keep_tokens) {
        Some(tokens) => Selection::AllBut(tokens),
        None => Selection::Unneeded { working_set: &WorkingSet::FITTED, cache_is_cold: cache_is_cold(app, session)? },
    })
}

fn cache_is_cold(app: &App, session: &Session) -> Result<bool> {
    let requests = &session.conversation.requests;
    let usages = requests.iter().map(|request| &request.response.charge.usage);
    let lifetime = usages.fold(Lifetime::default(), Lifetime::after);
    let used = requests.last().map(|last| last.time()).max(cache::renewed_at(app, &session.id)?);
    Ok(used.is_none_or(|used| lifetime.has_lapsed(clock::now() - used)))
}

/// What pressing `e` does now. Straight after an eviction, it takes the working set too.
pub fn next(app: &App, session: &Session) -> Result<Action> {
    let last_request = session.conversation.requests.last().map_or(0, |request| request.time());
    let has_just_evicted = receipts(app, session)?.last().is_some_and(|last| {
        last.verb == Verb::Evict && last.state == ReceiptState::Applied && !last.automatic && last.time >= last_request
    });
    let takes_all = has_just_evicted || prepare(app, session, &Action::evict())?.is_empty();
    Ok(if takes_all { Action::Evict { keep: Some(0) } } else { Action::evict() })
}

/// What a second `e` would free, after a first that leaves `tokens_after`.
pub fn working_set_tokens(app: &App, session: &Session, tokens_after: u64) -> Result<u64> {
    Ok(tokens_after.saturating_sub(prepare(app, session, &Action::Evict { keep: Some(0) })?.tokens_after))
}
