//! The copy route: store what leaves, then write the new session.

use anyhow::Result;
use uuid::Uuid;

use super::receipts::link_copy;
use super::{Outcome, record};
use crate::app::App;
use crate::claude::{copy, held};
use crate::memory::Plan;
use crate::model::clock;
use crate::session::Session;
use crate::store::Route;

/// A copy for the user to resume. The outcome names it.
pub fn write(app: &App, session: &Session, plan: &Plan) -> Result<Outcome> {
    let (id, receipt) = draft(app, session, plan, Route::Copy, false)?;
    app.store.settle_receipt(receipt, true)?;
    Ok(Outcome { resume: Some(copy::resume_command(&session.folder, &id)), ..Outcome::new(plan, Route::Copy, &id) })
}

/// Returns the new session's id, and its receipt, which is still pending.
pub fn draft(app: &App, session: &Session, plan: &Plan, route: Route, automatic: bool) -> Result<(String, i64)> {
    let id = Uuid::new_v4().to_string();
    let receipt = record(app, session, plan, route, Some(&id), automatic)?;
    if let Err(error) = copy::write(app, session, &plan.pieces, &id, receipt.time) {
        app.store.settle_receipt(receipt.id, false).unwrap_or_else(|_| tracing::warn!("cannot close a receipt"));
        return Err(error);
    }
    Ok((id, receipt.id))
}

/// A copy that sends just what `session` would, so that its cache still holds. None if the transcript has no
/// rewrite in place to clean up after.
pub fn tidy(app: &App, session: &Session) -> Result<Option<String>> {
    let receipts = app.store.receipts(&session.context())?;
    let made = app.store.lineage(&session.id)?.origin().map_or(0, |link| link.time);
    if receipts.iter().all(|receipt| receipt.time <= made) {
        return Ok(None);
    }
    let pieces = held::pieces(&session.conversation);
    let (id, time) = (Uuid::new_v4().to_string(), clock::now());
    app.store.durably(|| link_copy(app, session, &id, time, true))?;
    copy::write(app, session, &pieces, &id, time).map(|()| Some(id))
}

/// For a plan that changes nothing.
pub fn nothing(app: &App, session: &Session, plan: &Plan) -> Result<Outcome> {
    plan.undoes.map_or(Ok(()), |receipt| app.store.retire_receipt(receipt))?;
    Ok(Outcome::new(plan, Route::None, &session.id))
}
