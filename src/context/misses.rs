//! The times that the model went back for something that one of our rewrites had taken out.

use std::collections::HashMap;

use serde::Serialize;

use super::{Conversation, Item, MarkKind};
use crate::model::{ItemId, Kind, Millis};
use crate::transcript::Effect;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum MissKind {
    #[strum(to_string = "recalled")]
    Recall,
    #[strum(to_string = "read again")]
    Reread,
    #[strum(to_string = "run again")]
    Rerun,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Miss {
    pub kind: MissKind,
    /// The call's label.
    pub label: String,
    /// The request that made the call.
    pub request: usize,
    /// When the content left. For a recall, the newest rewrite.
    pub left_at: Millis,
    /// The result that brought it back, and its size.
    pub returned: ItemId,
    pub tokens: u64,
}

/// A result that a rewrite took out.
struct Gone<'a> {
    result: &'a Item,
    left_at: Millis,
}

impl Conversation {
    /// Oldest first.
    pub fn misses(&self) -> Vec<Miss> {
        let rewrites = self.marks.iter().filter(|mark| mark.kind == MarkKind::Rewrite);
        let mut rewrites = rewrites.filter(|mark| mark.request < self.requests.len()).peekable();
        if rewrites.peek().is_none() {
            return Vec::new();
        }
        let mut gone: HashMap<&str, Vec<Gone>> = HashMap::new();
        let mut asked_by: HashMap<&str, usize> = HashMap::new();
        let (mut newest_rewrite, mut newest_change) = (None, Millis::MIN);
        let mut misses = Vec::new();
        for item in self.items.iter().filter(|item| !item.replayed) {
            let Some(tool) = &item.block.tool else { continue };
            if let Some(request) = item.produced_by {
                while let Some(mark) = rewrites.next_if(|mark| mark.request <= request) {
                    self.note_rewrite(mark.request, mark.time, &mut gone);
                    newest_rewrite = Some(mark.time);
                }
                asked_by.insert(&tool.use_id, request);
                continue;
            }
            let Some(request) = asked_by.remove(tool.use_id.as_str()) else { continue };
            let found = if item.block.is_recall() {
                newest_rewrite.map(|time| (MissKind::Recall, time))
            } else {
                gone.get_mut(tool.subject.as_str()).and_then(|earlier| take_repeated(earlier, item, newest_change))
            };
            if item.block.effect() == Effect::ChangesFile {
                newest_change = item.time;
            }
            misses.extend(found.map(|(kind, left_at)| Miss {
                kind,
                label: item.block.label.clone(),
                request,
                left_at,
                returned: item.id,
                tokens: item.first_size.map_or_else(|| self.estimator.block(&item.block), |size| size.count()),
            }));
        }
        misses
    }

    /// Brings `gone`, which is by subject, up to the rewrite before `request`.
    fn note_rewrite<'a>(&'a self, request: usize, time: Millis, gone: &mut HashMap<&'a str, Vec<Gone<'a>>>) {
        let whole_results = |request: usize| -> HashMap<ItemId, &Item> {
            let parts = self.context_of(&self.requests[request]).into_iter().filter(|part| !part.cleared);
            let results =
                parts.map(|part| part.item).filter(|item| item.block.kind == Kind::ToolResult && !item.evicted);
            results.map(|item| (item.id, item)).collect()
        };
        let Some(previous) = request.checked_sub(1) else { return };
        let after = whole_results(request);
        for results in gone.values_mut() {
            results.retain(|gone| !after.contains_key(&gone.result.id));
        }
        for result in whole_results(previous).into_values().filter(|result| !after.contains_key(&result.id)) {
            if let Some(tool) = result.block.tool.as_ref().filter(|tool| !tool.subject.is_empty()) {
                gone.entry(&tool.subject).or_default().push(Gone { result, left_at: time });
            }
        }
    }
}

/// Removes those of `earlier` that `result` brings back, so that each is missed once.
fn take_repeated(earlier: &mut Vec<Gone>, result: &Item, newest_change: Millis) -> Option<(MissKind, Millis)> {
    let block = &result.block;
    let is_repeated = |gone: &mut Gone| {
        let old = &gone.result.block;
        match block.effect() {
            _ if old.tool_name() != block.tool_name() => false,
            Effect::ChangesFile => false,
            Effect::ReadsFile => match (old.lines_read(), block.lines_read()) {
                (Some(old), Some(new)) => old.0 <= new.1 && new.0 <= old.1,
                _ => true,
            },
            // Running the tests again after an edit is the work itself, and so is polling for news.
            Effect::RunsCommand | Effect::Other => {
                let is_alike = old.text().len().abs_diff(block.text().len()) * 10 <= old.text().len();
                newest_change < gone.result.time && is_alike
            }
        }
    };
    let left_at = earlier.extract_if(.., is_repeated).map(|gone| gone.left_at).max()?;
    Some((if block.effect() == Effect::ReadsFile { MissKind::Reread } else { MissKind::Rerun }, left_at))
}
