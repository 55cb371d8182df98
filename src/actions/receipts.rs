//! Storing what a plan takes out, and reading later what came of it.

use anyhow::{Result, bail};

use super::history::History;
use crate::app::App;
use crate::context::MarkKind;
use crate::memory::Plan;
use crate::model::clock::{self, MINUTE};
use crate::model::{ContextId, Millis};
use crate::session::Session;
use crate::store::{Link, LinkKind, Receipt, ReceiptState, Route};

/// Puts all that `plan` takes out on the disk, with a pending receipt. Only then may the plan be applied.
/// `copy` is the new session's id, if the plan is to be written as one.
pub fn record(
    app: &App,
    session: &Session,
    plan: &Plan,
    route: Route,
    copy: Option<&str>,
    automatic: bool,
) -> Result<Receipt> {
    let conversation = &session.conversation;
    if let Some(flaw) = plan.flaw(conversation) {
        bail!("the conversation was left as it is, because {flaw}");
    }
    let mut receipt = Receipt {
        id: 0,
        context: copy.map_or_else(|| session.context(), ContextId::main),
        verb: plan.verb,
        route,
        state: ReceiptState::Pending,
        automatic,
        time: clock::now(),
        tokens_before: plan.tokens_before,
        tokens_after: plan.tokens_after,
        measured_saving: None,
        items: plan.moved().iter().map(|saved| saved.id).collect(),
        snapshot: plan.snapshot.iter().map(|saved| saved.id).collect(),
        undoes: plan.undoes,
    };
    receipt.id = app.store.durably(|| {
        app.store.save_items(session.owner(), plan.leaving.iter().chain(&plan.snapshot))?;
        app.store.save_turns(session.owner(), &plan.turns)?;
        if let Some(copy) = copy {
            link_copy(app, session, copy, receipt.time, plan.turns.is_empty())?;
        }
        app.store.add_receipt(&receipt)
    })?;
    Ok(receipt)
}

/// Call it inside a transaction. The client deletes the original in time, and the copy must still know its turns:
/// `saves_turns` unless they have just been stored.
pub(super) fn link_copy(app: &App, session: &Session, copy: &str, time: Millis, saves_turns: bool) -> Result<()> {
    if saves_turns {
        app.store.save_turns(session.owner(), &History::of(app, session)?.turns)?;
    }
    let context = session.conversation.next_context();
    let last_row = context.iter().rev().find_map(|part| part.item.row.as_ref()?.uuid.as_deref());
    app.store.set_last_row_copied(copy, last_row)?;
    app.store.add_link(&Link {
        child: copy.to_owned(),
        parent: session.id.clone(),
        kind: LinkKind::Copy,
        time,
        parent_bytes: session.bytes_read(),
        turns_before: session.conversation.turn_count(),
    })
}

/// The receipts of a session and of those that it is a copy of, oldest first, brought in line with the
/// transcript: it shows whether an interrupted change was applied, and what each one really saved.
pub fn receipts(app: &App, session: &Session) -> Result<Vec<Receipt>> {
    let mut receipts = stored_receipts(app, &session.context())?;
    let mut settled = false;
    for index in 0..receipts.len() {
        let until = receipts.get(index + 1).map_or(i64::MAX, |next| next.time);
        let receipt = &mut receipts[index];
        let span = receipt.time..until.min(receipt.time + MINUTE);
        let mut marks = session.conversation.marks.iter();
        let Some(mark) = marks.find(|mark| mark.kind == MarkKind::Rewrite && span.contains(&mark.time)) else {
            continue;
        };
        if receipt.state == ReceiptState::Pending {
            app.store.settle_receipt(receipt.id, true)?;
            settled = true;
        }
        if let Some(freed) =
            mark.freed.filter(|_| receipt.measured_saving.is_none() && receipt.state != ReceiptState::Failed)
        {
            app.store.set_measured_saving(receipt.id, freed)?;
            receipt.measured_saving = Some(freed);
        }
    }
    if settled { stored_receipts(app, &session.context()) } else { Ok(receipts) }
}

fn stored_receipts(app: &App, context: &ContextId) -> Result<Vec<Receipt>> {
    let mut receipts = app.store.receipts(context)?;
    for link in app.store.lineage_of(context)?.conversation_links() {
        let inherited = app.store.receipts(&ContextId::main(&link.parent))?;
        receipts.extend(inherited.into_iter().filter(|receipt| receipt.time < link.time));
    }
    receipts.sort_by_key(|receipt| receipt.id);
    Ok(receipts)
}
