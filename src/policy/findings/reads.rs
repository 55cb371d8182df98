//! Reads of a file that a later read repeats, or that an edit has made stale.

use std::collections::HashMap;

use super::{Finding, Rule, is_present};
use crate::context::Part;
use crate::model::{Block, Kind};
use crate::transcript::Effect;

/// What comes later in the context for one file.
#[derive(Default)]
struct Later {
    changed: bool,
    /// The longest text read, by the part of the file that was asked for.
    reads: HashMap<String, usize>,
}

pub(super) fn outdated(context: &[Part]) -> Vec<Finding> {
    let blocks = context.iter().map(|part| &*part.item.block);
    let calls = blocks.filter(|block| block.kind == Kind::ToolInput && block.effect() == Effect::ReadsFile);
    let calls: HashMap<Option<&str>, &Block> = calls.map(|call| (call.tool_use_id(), call)).collect();
    let mut files: HashMap<&str, Later> = HashMap::new();
    let (mut repeated, mut stale) = (Vec::new(), Vec::new());
    for part in context.iter().rev().filter(|part| part.item.block.kind == Kind::ToolResult) {
        let block = &part.item.block;
        let Some(tool) = block.tool.as_ref().filter(|tool| !tool.is_error && !tool.subject.is_empty()) else {
            continue;
        };
        match block.effect() {
            Effect::ChangesFile => files.entry(&tool.subject).or_default().changed = true,
            Effect::ReadsFile if is_present(part) => {
                let later = files.entry(&tool.subject).or_default();
                let range = calls.get(&block.tool_use_id()).map(|call| call.range_read()).unwrap_or_default();
                let length = block.content.whole().len();
                // A much shorter answer is the client saying that the file is unchanged: it needs the first read.
                let covers = |range: &str| later.reads.get(range).is_some_and(|later| later * 2 >= length);
                if covers(&range) || covers("") {
                    repeated.push((tool.subject.as_str(), part));
                } else if later.changed {
                    stale.push((tool.subject.as_str(), part));
                }
                let longest = later.reads.entry(range).or_default();
                *longest = length.max(*longest);
            }
            _ => {}
        }
    }
    let mut findings = Finding::each(Rule::RepeatedRead, repeated.into_iter().rev());
    findings.extend(Finding::each(Rule::StaleRead, stale.into_iter().rev()));
    findings
}
