//! The eviction planner. It goes by type, not age, and only ever subtracts.

use std::collections::HashSet;
use std::sync::Arc;

use super::plan::{Edit, first_unread, messages};
use super::{Plan, Verb};
use crate::context::{Conversation, Item, Part, stub};
use crate::model::{ItemId, Kind};
use crate::transcript::Role;

/// A stub must save at least this much to be worth a recall.
pub const SMALLEST_SAVING: u64 = 15;

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    /// All that may go, but for the newest tool I/O up to this many tokens.
    AllBut(u64),
    Only(&'a [ItemId]),
}

pub const WHY_THINKING_GOES: &str = "the API refuses thinking that follows a change, so it goes with any eviction";

/// Why an item can never be evicted, wherever it stands.
pub fn why_it_stays(item: &Item, pins: &HashSet<ItemId>) -> Option<&'static str> {
    match item.block.kind {
        _ if item.evicted => Some("it is already evicted"),
        Kind::Thinking => None,
        _ if pins.contains(&item.id) => Some("it is pinned"),
        kind if kind.is_users() || item.block.holds_users_words() => Some("it holds your words"),
        Kind::Reply | Kind::Summary | Kind::Memory => Some("it is part of the conversation"),
        Kind::ToolInput | Kind::ToolResult | Kind::Reminder | Kind::Hook if !item.block.is_protected() => None,
        Kind::Unattributed => Some("it is not in the transcript"),
        _ => Some("it is an instruction"),
    }
}

pub fn evict(conversation: &Conversation, selection: Selection, pins: &HashSet<ItemId>) -> Plan {
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let chosen = choose(&messages, selection, pins);
    let mut explained = messages.iter().any(|part| part.item.evicted && part.item.block.kind == Kind::ToolResult);
    let mut edit = Edit::new(Verb::Evict, conversation, &parts);
    let mut worthwhile = false;
    for (part, chosen) in messages.iter().zip(chosen) {
        let (item, kind) = (part.item, part.item.block.kind);
        if kind == Kind::Thinking {
            // Thinking is bound to all that precedes it, and may have no gaps: any change takes all of it.
            worthwhile |= chosen && !part.cleared && item.progress_note().is_none();
            edit.drop_thinking(part, conversation);
        } else if chosen && kind.is_tool_io() {
            let estimate = conversation.estimator.block(&item.block);
            let size = if part.cleared { estimate } else { part.tokens.count() };
            let stub = stub::stub(&item.block, item.id, size, !explained);
            let stub_size = conversation.estimator.block(&stub);
            if stub_size + SMALLEST_SAVING > estimate {
                edit.keep(part);
                continue;
            }
            explained |= kind == Kind::ToolResult;
            worthwhile |= !part.cleared;
            edit.remove(part);
            edit.put(part, Arc::new(stub), stub_size.min(size));
        } else if chosen {
            worthwhile = true;
            edit.remove(part);
        } else {
            edit.keep(part);
        }
    }
    litter.iter().for_each(|part| edit.discard(part));
    if worthwhile { edit.plan } else { Plan::nothing(Verb::Evict, conversation) }
}

fn choose(messages: &[Part], selection: Selection, pins: &HashSet<ItemId>) -> Vec<bool> {
    let unread = first_unread(messages);
    let results = |parts: &'_ [Part<'_>]| -> HashSet<String> {
        let results = parts.iter().map(|part| &part.item.block).filter(|block| block.kind == Kind::ToolResult);
        results.filter_map(|block| block.tool_use_id().map(str::to_owned)).collect()
    };
    let finished = results(&messages[..unread]);
    let todo_list = messages.iter().rposition(|part| part.item.block.is_todo_list());
    let mut after_prompt = false;
    let may_go = |(index, part): (usize, &Part)| {
        let block = &part.item.block;
        // In a running client an attachment goes only if the row before it is rebuilt, and a rebuilt prompt
        // would no longer count as typed by the user.
        if part.item.row.as_ref().is_some_and(|row| row.role != Role::Attachment)
            && !matches!(block.kind, Kind::Notice | Kind::Skill)
        {
            after_prompt = block.kind.opens_turn();
        }
        let is_free = match block.kind {
            Kind::ToolInput => block.tool_use_id().is_some_and(|id| finished.contains(id)) && Some(index) != todo_list,
            Kind::Reminder => !after_prompt,
            // Hook output may be a standing instruction, so it goes only when it is picked.
            Kind::Hook => matches!(selection, Selection::Only(_)),
            _ => true,
        };
        is_free && (index < unread || block.kind == Kind::Thinking) && why_it_stays(part.item, pins).is_none()
    };
    let mut chosen: Vec<bool> = messages.iter().enumerate().map(may_go).collect();
    match selection {
        Selection::Only(ids) => {
            let ids: HashSet<&ItemId> = ids.iter().collect();
            chosen.iter_mut().zip(messages).for_each(|(chosen, part)| *chosen &= ids.contains(&part.item.id));
        }
        Selection::AllBut(keep) => {
            let mut newest = 0;
            for (chosen, part) in
                chosen.iter_mut().zip(messages).rev().filter(|(_, part)| part.item.block.kind.is_tool_io())
            {
                newest += part.tokens.count();
                *chosen &= newest > keep;
            }
        }
    }
    chosen
}
