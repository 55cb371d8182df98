//! Which change `undo` takes back, and the plan for it.

use anyhow::{Result, ensure};

use super::receipts;
use crate::app::App;
use crate::memory::{self, Folded, Plan, Verb};
use crate::model::ItemId;
use crate::session::Session;
use crate::store::{Receipt, ReceiptState};

const NO_STUB: &str = "the last eviction left no stub to fill, as with thinking, though `recall` has it all; undo again for the change before";
const NO_NOTE: &str = "the last compaction is no longer in this conversation, which Claude Code has summarised or rewound since; `recall` has every turn";

/// Takes back the newest change that stands. The plan is empty if none of what it took can come back.
pub(super) fn undo(app: &App, session: &Session) -> Result<Plan> {
    let receipts = receipts(app, session)?;
    let is_undone_here = |change: &Receipt| {
        receipts.iter().any(|receipt| receipt.undoes == Some(change.id) && receipt.state == ReceiptState::Applied)
    };
    for change in receipts.iter().rev().filter(|receipt| matches!(receipt.verb, Verb::Evict | Verb::Compact)) {
        // A fork shares the changes made before it with its origin, and each of them undoes its own.
        let may_stand_here = change.state == ReceiptState::Undone && !is_undone_here(change);
        if change.state != ReceiptState::Applied && !may_stand_here {
            continue;
        }
        let plan = take_back(app, session, change)?;
        if !plan.is_empty() || change.state == ReceiptState::Applied {
            let note = plan.is_empty().then_some(if change.verb == Verb::Evict { NO_STUB } else { NO_NOTE });
            return Ok(Plan { undoes: Some(change.id), note: note.map(str::to_owned), ..plan });
        }
    }
    Ok(Plan::nothing(Verb::Undo, &session.conversation))
}

fn take_back(app: &App, session: &Session, change: &Receipt) -> Result<Plan> {
    if change.verb == Verb::Evict {
        return restore(app, session, Verb::Undo, &change.items);
    }
    let snapshot = app.store.items(&change.snapshot)?;
    ensure!(
        snapshot.len() == change.snapshot.len(),
        "this compaction cannot be undone: part of what it replaced has been forgotten"
    );
    Ok(memory::uncompact(&session.conversation, &snapshot, change.time))
}

pub(super) fn restore(app: &App, session: &Session, verb: Verb, ids: &[ItemId]) -> Result<Plan> {
    let records = Folded::all(&session.conversation, |id| app.store.items(&[id]).map(|mut found| found.pop()))?;
    Ok(memory::restore(&session.conversation, verb, &app.store.items(ids)?, &records))
}
