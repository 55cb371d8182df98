//! The short stand-ins that evicted results and hook output leave behind, and how to recognise them.

use serde_json::Value;

use crate::format;
use crate::model::{Block, Content, ItemId, Kind};
use crate::transcript::Effect;

pub const OPEN: &str = "[evicted ";
const RECALL: &str = "recall ";
/// Version 0.1 also made stubs of calls, with this field in place of their bulky ones.
pub const INPUT_FIELD: &str = "evicted";
const LONGEST_STUB_BYTES: usize = 4096;

/// What stands in for `block`. With `explain`, it also says where `recall` is found.
pub fn stub(block: &Block, id: ItemId, tokens: u64, explain: bool) -> Block {
    let what = match &block.tool {
        Some(tool) if block.effect() == Effect::ReadsFile && !tool.subject.is_empty() => {
            format!("{} result: {} ({})", tool.name, block.gist(), format::project_name(&tool.subject))
        }
        Some(tool) => format!("{} result: {}", tool.name, block.gist()),
        None => "hook output".to_owned(),
    };
    let how = if explain { "with the recall tool or in a shell: throughline-top " } else { "" };
    let text = format!("{OPEN}{what}, {} tokens; {how}{RECALL}{id}]", format::tokens(tokens));
    Block { content: Content::text(text), label: block.label.clone(), tool: block.tool.clone(), kind: block.kind }
}

/// The id that `block` names, if it is a stub.
pub fn stands_for(block: &Block) -> Option<ItemId> {
    let text = Some(block.text()).filter(|text| text.len() <= LONGEST_STUB_BYTES)?;
    match block.kind {
        Kind::ToolResult | Kind::Hook => named_by(text),
        Kind::ToolInput if text.contains(INPUT_FIELD) => {
            recall_id(serde_json::from_str::<Value>(text).ok()?[INPUT_FIELD].as_str()?)
        }
        _ => None,
    }
}

/// The id that `text` names, if all of it is a stub.
pub fn named_by(text: &str) -> Option<ItemId> {
    recall_id(text.strip_prefix(OPEN).filter(|rest| !rest.contains('\n'))?.strip_suffix(']')?)
}

/// The id that a stub's note ends with.
pub fn recall_id(note: &str) -> Option<ItemId> {
    note.rsplit_once(RECALL)?.1.parse().ok()
}

/// The gist of a result, or the one that its stub carries. A stub of version 0.1 has none.
pub fn gist(result: &Block) -> Option<String> {
    if stands_for(result).is_none() {
        return Some(result.gist());
    }
    let (gist, _size) = result.text().split_once(" result: ")?.1.rsplit_once(", ")?;
    Some(gist.split(" (").next().unwrap_or(gist).to_owned())
}
