//! Plans that put stored content back, and keep the turns made since.

use std::collections::HashMap;

use super::plan::{Edit, messages};
use super::{Plan, Saved, Verb};
use crate::context::{Conversation, Part};
use crate::model::{ItemId, Kind};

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
