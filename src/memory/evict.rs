//! The eviction planner: it asks the policy, and writes the stubs and records.

use std::collections::HashSet;
use std::sync::Arc;

use super::fold::fold;
use super::plan::{Edit, messages};
use super::{Plan, Saved, Verb};
use crate::context::{Conversation, Part, stub};
use crate::model::{ItemId, Kind};
use crate::policy::{self, Chance, Decision, Keep, Survey, Verdict, WorkingSet};

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    /// All that may go, but for the working set.
    Unneeded {
        working_set: &'a WorkingSet,
        cache_is_cold: bool,
    },
    /// All that may go, but for the newest tool I/O up to this many tokens.
    AllBut(u64),
    Only(&'a [ItemId]),
}

/// `pins` stay exactly as they are, and so does the call of a pinned result.
pub fn evict(conversation: &Conversation, selection: Selection, pins: &HashSet<ItemId>) -> Plan {
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let verdicts = decide(conversation, &messages, selection, pins).verdicts;
    if verdicts.iter().all(|verdict| *verdict == Verdict::Stay) {
        return Plan::nothing(Verb::Evict, conversation);
    }
    let stays_as_stub = |(part, verdict): (&Part, &Verdict)| part.item.evicted && *verdict == Verdict::Stay;
    let mut is_explained = messages.iter().zip(&verdicts).any(stays_as_stub);
    let mut edit = Edit::new(Verb::Evict, conversation, &parts);
    let mut folded = HashSet::new();
    for (part, verdict) in messages.iter().zip(verdicts) {
        let item = part.item;
        match verdict {
            Verdict::Stay => edit.keep(part),
            Verdict::Drop if item.block.kind == Kind::Thinking => edit.drop_thinking(part, conversation),
            Verdict::Drop => edit.remove(part),
            Verdict::Stub => {
                let size = if part.cleared { conversation.estimator.block(&item.block) } else { part.tokens.count() };
                let stub = stub::stub(&item.block, item.id, size, !is_explained);
                let stub_size = conversation.estimator.block(&stub);
                is_explained = true;
                edit.remove(part);
                edit.put(part, Arc::new(stub), stub_size);
            }
            Verdict::Fold => {
                folded.extend(item.block.tool_use_id().map(str::to_owned));
                // Its place is held until `fold` writes the record.
                edit.keep(part);
                if item.evicted && item.block.kind == Kind::ToolResult {
                    edit.discard(part);
                    edit.plan.snapshot.push(Saved::of(part));
                } else {
                    edit.remove(part);
                }
            }
        }
    }
    litter.iter().for_each(|part| edit.discard(part));
    fold(&mut edit.plan, &folded, conversation);
    edit.plan
}

/// What [`evict`] would cost and bring, at the usual sizes of stubs and records.
pub fn chance(conversation: &Conversation, selection: Selection, pins: &HashSet<ItemId>) -> Chance {
    let parts = conversation.next_context();
    let standing = parts.iter().filter(|part| part.item.row.is_none()).copied();
    let all: Vec<Part> = standing.chain(messages(&parts).0).collect();
    decide(conversation, &all, selection, pins).chance
}

fn decide(conversation: &Conversation, parts: &[Part], selection: Selection, pins: &HashSet<ItemId>) -> Decision {
    let picked: Vec<bool>;
    let (keep, cache_is_cold) = match selection {
        Selection::Unneeded { working_set, cache_is_cold } => (Keep::WorkingSet(working_set), cache_is_cold),
        Selection::AllBut(tokens) => (Keep::Newest(tokens), false),
        Selection::Only(ids) => {
            let ids: HashSet<&ItemId> = ids.iter().collect();
            picked = parts.iter().map(|part| ids.contains(&part.item.id)).collect();
            (Keep::Unpicked(&picked), false)
        }
    };
    Survey::new(conversation, parts).ask(pins, cache_is_cold, |situation| policy::decide(situation, keep))
}
