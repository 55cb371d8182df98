//! Plans that put stored content back, and keep the turns made since.

use std::collections::HashMap;

use super::plan::{Edit, messages};
use super::{Plan, Saved, Verb};
use crate::context::{Conversation, Part};
use crate::model::{ItemId, Kind, Millis};
use crate::transcript::Piece;

/// Replaces the stubs of `originals`. Thinking cannot come back: it is bound to a context that is gone.
pub fn restore(conversation: &Conversation, verb: Verb, originals: &[Saved]) -> Plan {
    let originals: HashMap<ItemId, &Saved> = originals.iter().map(|saved| (saved.id, saved)).collect();
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let mut edit = Edit::new(verb, conversation, &parts);
    for part in &messages {
        let item = part.item;
        match originals
            .get(&item.id)
            .filter(|saved| item.evicted && saved.block.tool_use_id() == item.block.tool_use_id())
        {
            Some(&saved) => {
                edit.discard(part);
                edit.put(&Part { cleared: false, ..*part }, saved.block.clone(), saved.tokens);
                edit.plan.returning.push(saved.clone());
            }
            None if item.block.kind == Kind::Thinking => edit.drop_thinking(part, conversation),
            None => edit.keep(part),
        }
    }
    litter.iter().for_each(|part| edit.discard(part));
    if edit.plan.returning.is_empty() { Plan::nothing(verb, conversation) } else { edit.plan }
}

/// Takes back a compaction made at `time`: the conversation that it replaced, then all that came since.
pub fn uncompact(conversation: &Conversation, snapshot: &[Saved], time: Millis) -> Plan {
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let said_since: std::collections::HashSet<ItemId> =
        conversation.items.iter().filter(|item| !item.replayed && item.time > time).map(|item| item.id).collect();
    let since = messages.iter().position(|part| said_since.contains(&part.item.id)).unwrap_or(messages.len());
    let mut edit = Edit::new(Verb::Undo, conversation, &parts);
    messages[..since].iter().chain(&litter).for_each(|part| edit.discard(part));

    // Rows that the compaction kept stay the client's own, which also keeps a pasted image.
    let mut kept: HashMap<ItemId, Piece> =
        messages[..since].iter().map(|part| (part.item.id, part.item.piece())).collect();
    for saved in snapshot.iter().filter(|saved| saved.block.kind != Kind::Thinking) {
        let own_row = kept
            .remove(&saved.id)
            .filter(|piece| piece.block.kind.opens_turn() || piece.row.as_ref().is_some_and(|row| row.restated));
        if own_row.is_none() && saved.block.tool.is_none() && saved.block.text().trim().is_empty() {
            continue;
        }
        edit.plan.tokens_after += saved.tokens;
        edit.plan.returning.extend(own_row.is_none().then(|| saved.clone()));
        edit.plan.pieces.push(own_row.unwrap_or_else(|| Piece::new(saved.block.clone())));
    }
    for part in &messages[since..] {
        if part.item.block.kind == Kind::Thinking { edit.drop_thinking(part, conversation) } else { edit.keep(part) }
    }
    edit.plan
}
