//! What only a session's conversation can tell its line in a list.

use anyhow::Result;

use super::{Action, eviction, prepare, receipts, spending};
use crate::app::App;
use crate::session::{Detail, Session, Summary};

/// Also brings the context's receipts up to date.
pub fn add_detail(app: &App, summary: &mut Summary, session: &Session) -> Result<()> {
    let conversation = &session.conversation;
    let eviction = prepare(app, session, &Action::evict())?;
    let last_receipt = receipts(app, session)?.pop();
    let misses = if last_receipt.is_some() { spending::misses(app, session)? } else { Vec::new() };
    summary.turns = conversation.turn_count();
    summary.next_tokens = conversation.next_tokens();
    summary.detail = Some(Detail {
        composition: conversation.requests.last().map(|request| request.composition).unwrap_or_default(),
        next_composition: conversation.next_composition(),
        evictable: eviction.tokens_before.saturating_sub(eviction.tokens_after),
        unchanged_by_eviction: eviction.unchanged_tokens,
        working_set: eviction::working_set_tokens(app, session, eviction.tokens_after)?,
        last_receipt,
        misses: misses.len(),
        misses_usd: misses.iter().filter_map(|(_, cost)| *cost).sum(),
    });
    Ok(())
}
