//! The plan for a conversation whose rewrite was cut short.

use super::plan::{Edit, messages};
use super::{Plan, Saved, Verb};
use crate::context::Conversation;
use crate::model::Kind;

/// All of `whole`, the conversation before the rewrite, and then the turns that were made in `torn` since.
pub fn mend(whole: &Conversation, torn: &Conversation) -> Plan {
    let (earlier_parts, present_parts) = (whole.next_context(), torn.next_context());
    let (earlier, present) = (messages(&earlier_parts).0, messages(&present_parts).0);
    let first_new = present.iter().position(|part| !part.item.replayed && part.item.block.kind.opens_turn());
    let since = &present[first_new.unwrap_or(present.len())..];

    let mut edit = Edit::new(Verb::Restore, torn, &present_parts);
    edit.plan.tokens_after = whole.next_tokens() + since.iter().map(|part| part.tokens.count()).sum::<u64>();
    // Older clients write our own command down before the boundary.
    for part in earlier.iter().chain(since).filter(|part| !part.item.block.is_rewrite_command()) {
        if part.item.block.kind == Kind::Thinking {
            edit.drop_thinking(part, whole);
        } else {
            edit.keep(part);
        }
    }
    edit.plan.returning = earlier.iter().filter(|part| part.item.block.kind.opens_turn()).map(Saved::of).collect();
    edit.plan
}
