//! Plans that put stored content back, and keep the turns made since.

use std::collections::{HashMap, HashSet};

use super::fold::{Folded, fold};
use super::plan::{Edit, messages};
use super::record::index_of;
use super::undo::{Originals, join_responses};
use super::{Plan, Saved, Verb};
use crate::context::{Conversation, Part, stub};
use crate::model::{Block, ItemId, Kind};
use crate::transcript::Piece;

/// Replaces the stubs of `originals`, and takes their calls out of `records`. Thinking cannot come back: it
/// is bound to a context that is gone.
pub fn restore(conversation: &Conversation, verb: Verb, originals: &[Saved], records: &[Folded]) -> Plan {
    let rows = Originals::of(conversation);
    let wanted = Wanted(originals.iter().map(|saved| (saved.id, saved)).collect());
    let records: HashMap<ItemId, &Folded> = records.iter().map(|record| (record.index, record)).collect();
    let parts = conversation.next_context();
    let (messages, litter) = messages(&parts);
    let mut edit = Edit::new(verb, conversation, &parts);
    let mut still_folded = HashSet::new();
    for part in &messages {
        let block = &part.item.block;
        let record = index_of(block).and_then(|index| records.get(&index));
        if let Some(saved) = wanted.behind(block) {
            edit.discard(part);
            edit.put(&Part { cleared: false, ..*part }, saved.block.clone(), saved.tokens);
            edit.plan.returning.push(saved.clone());
        } else if let Some(record) = record.filter(|record| !wanted.calls_in(record).is_empty()) {
            edit.discard(part);
            unfold(&mut edit.plan, record, &wanted, &rows, &mut still_folded);
        } else if block.kind == Kind::Thinking {
            edit.drop_thinking(part, conversation);
        } else {
            edit.keep(part);
        }
    }
    litter.iter().for_each(|part| edit.discard(part));
    fold(&mut edit.plan, &still_folded, conversation);
    join_responses(&mut edit.plan.pieces);
    if edit.plan.returning.is_empty() { Plan::nothing(verb, conversation) } else { edit.plan }
}

/// Expands all of `record`, and notes the calls that are not wanted, to be folded again.
fn unfold(plan: &mut Plan, record: &Folded, wanted: &Wanted, rows: &Originals, still_folded: &mut HashSet<String>) {
    let calls = wanted.calls_in(record);
    let mut returning = Vec::new();
    record.expand(&mut plan.pieces, |saved| {
        let call = saved.block.tool_use_id().unwrap_or_default();
        if !calls.contains(call) {
            still_folded.insert(call.to_owned());
            return Piece::new(saved.block.clone());
        }
        let saved = wanted.behind(&saved.block).unwrap_or(saved);
        returning.push(saved.clone());
        rows.piece(saved)
    });
    plan.tokens_after += returning.iter().map(|saved| saved.tokens).sum::<u64>();
    plan.returning.extend(returning.into_iter().rev());
}

struct Wanted<'a>(HashMap<ItemId, &'a Saved>);

impl Wanted<'_> {
    /// The one that `block` is the stub of.
    fn behind(&self, block: &Block) -> Option<&Saved> {
        let saved = self.0.get(&stub::stands_for(block)?)?;
        (saved.block.tool_use_id() == block.tool_use_id()).then_some(saved)
    }

    /// A call comes back with its result, whichever is asked for. The index stands for all of them.
    fn calls_in<'a>(&self, record: &'a Folded) -> HashSet<&'a str> {
        let is_wanted = |saved: &&Saved| {
            self.0.contains_key(&record.index) || self.0.contains_key(&saved.id) || self.behind(&saved.block).is_some()
        };
        record.stored().filter(is_wanted).filter_map(|saved| saved.block.tool_use_id()).collect()
    }
}
