//! Where in a session the user turned to other work, and what carrying the old work on from there cost.

use std::collections::HashMap;

use super::Trace;
use super::bills::Bills;
use crate::model::Kind;
use crate::policy::Place;
use crate::transcript::Effect;

/// A `/clear` hands this much memory on.
const MEMORY_TOKENS: u64 = 5_000;
const FEWEST_TOKENS: u64 = 40_000;
/// With fewer new files, what followed may have been talk about the old work.
const FEWEST_NEW_FILES: usize = 2;

/// A prompt after which no call touched a file, or used a line or a name, from before it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FreshStart {
    pub turn: u32,
    /// Of the messages before it.
    pub tokens: u64,
    pub saving_usd: f64,
}

impl FreshStart {
    /// The one that would have saved most. It counts reads of the cache alone, up to the next compaction.
    pub(super) fn best(trace: &Trace, mut bills: Bills) -> Option<Self> {
        let (reach, new_files) = dependencies(trace);
        let messages = message_tokens(trace);
        let mut best: Option<Self> = None;
        // Of the steps from here on: the earliest that they depend on, their new files, and a token's cost.
        let (mut earliest, mut files, mut token_usd) = (usize::MAX, 0, 0.0);
        for (index, step) in trace.steps.iter().enumerate().skip(1).rev() {
            earliest = earliest.min(reach[index]);
            files += new_files[index];
            if let Some(bill) = bills.claim(step.key).filter(|bill| bill.counts) {
                token_usd += bill.tariff.per_token(bill.charge).read;
            }
            if step.follows_boundary {
                token_usd = 0.0;
            }
            let tokens = messages[index - 1];
            let is_apart = earliest >= index && files >= FEWEST_NEW_FILES;
            if is_apart && step.turn != trace.steps[index - 1].turn && tokens >= FEWEST_TOKENS {
                let saving_usd = (tokens - MEMORY_TOKENS) as f64 * token_usd;
                if saving_usd > best.map_or(0.0, |best| best.saving_usd) {
                    best = Some(Self { turn: step.turn, tokens, saving_usd });
                }
            }
        }
        best
    }
}

/// For each step, the earliest step that it depends on, and how many files it is the first to touch.
fn dependencies(trace: &Trace) -> (Vec<usize>, Vec<usize>) {
    let (mut reach, mut new_files) = (vec![usize::MAX; trace.steps.len()], vec![0; trace.steps.len()]);
    let mut last_touched = HashMap::new();
    for item in trace.items.iter().filter(|item| item.profile.kind == Kind::ToolInput) {
        let tool = item.profile.tool.filter(|tool| matches!(tool.effect, Effect::ReadsFile | Effect::ChangesFile));
        match tool.map(|tool| last_touched.insert(tool.topic, item.step)) {
            Some(Some(before)) => reach[item.step] = reach[item.step].min(before),
            Some(None) => new_files[item.step] += 1,
            None => {}
        }
    }
    for need in &trace.needs {
        if let Some((reach, newest)) = reach.get_mut(need.step).zip(need.holders.last()) {
            *reach = trace.items[*newest].step.min(*reach);
        }
    }
    (reach, new_files)
}

/// For each step, the tokens of its messages.
fn message_tokens(trace: &Trace) -> Vec<u64> {
    let (mut context, mut total, mut totals) = (Vec::new(), 0, Vec::new());
    for (_, step, added) in trace.changes() {
        total -= context.drain(context.len().saturating_sub(step.dropped)..).sum::<u64>();
        for held in added {
            let tokens = if trace.items[held.item].profile.place == Place::Message { held.tokens } else { 0 };
            context.push(tokens);
            total += tokens;
        }
        totals.push(total);
    }
    totals
}
