//! The short stand-ins that evicted tool I/O leaves behind, and how to recognise them.

use serde_json::{Map, Value};

use crate::format;
use crate::model::{Block, Content, ItemId, Kind, one_line};

const RECALL: &str = "recall ";
const INPUT_FIELD: &str = "evicted";
/// Input fields up to this size stay: paths, flags and short commands say what a call did.
const SMALL_FIELD_BYTES: usize = 120;
const LONGEST_STUB_BYTES: usize = 4096;

/// What stands in for `block`. With `explain`, it also says where `recall` is found.
pub fn stub(block: &Block, id: ItemId, tokens: u64, explain: bool) -> Block {
    let size = format::tokens(tokens);
    let text = if block.kind == Kind::ToolInput {
        // The bulky fields go, not just their values: a model that imitated the stub would get a
        // validation error, where it would otherwise write the stub into a file.
        let input: Map<String, Value> = serde_json::from_str(block.text()).unwrap_or_default();
        let is_small = |(_, value): &(String, Value)| value.to_string().len() <= SMALL_FIELD_BYTES;
        let (kept, gone): (Vec<_>, Vec<_>) = input.into_iter().partition(is_small);
        let mut kept: Map<String, Value> = kept.into_iter().take(8).collect();
        let describe = |(name, value): &(String, Value)| match (name.as_str(), value.as_str()) {
            ("command", Some(command)) => format!("command `{}`", one_line(command, 50)),
            _ => one_line(name, 40),
        };
        let gone = gone.iter().take(4).map(describe).collect::<Vec<_>>().join(", ");
        kept.insert(INPUT_FIELD.into(), format!("{gone}, {size} tokens; {RECALL}{id}").into());
        Value::Object(kept).to_string()
    } else {
        let what = if block.content.images > 0 { "image" } else { "result" };
        let how = if explain { "with the recall tool or in a shell: throughline-top " } else { "" };
        format!("[evicted {} {what}, {size} tokens; {how}{RECALL}{id}]", block.tool_name())
    };
    Block { content: Content::text(text), label: block.label.clone(), tool: block.tool.clone(), kind: block.kind }
}

/// The id that `block` names, if it is a stub.
pub fn stands_for(block: &Block) -> Option<ItemId> {
    let text = Some(block.text()).filter(|text| text.len() <= LONGEST_STUB_BYTES)?;
    let named = |note: &str| note.rsplit_once(RECALL)?.1.parse().ok();
    match block.kind {
        Kind::ToolResult => {
            named(text.strip_prefix("[evicted ").filter(|rest| !rest.contains('\n'))?.strip_suffix(']')?)
        }
        Kind::ToolInput if text.contains(INPUT_FIELD) => {
            named(serde_json::from_str::<Value>(text).ok()?[INPUT_FIELD].as_str()?)
        }
        _ => None,
    }
}
