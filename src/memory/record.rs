//! The text that stands for folded calls: what was done, to what, how it ended, and the ids.
//!
//! It is in the user's role, because in the assistant's the model would learn to write records instead
//! of making calls.

use super::layers::{CLOSE, OPEN};
use crate::context::stub;
use crate::model::{Block, ItemId, Kind, one_line};
use crate::transcript::Effect;

/// The index's id follows it.
pub(super) const HEADING: &str = "Your calls here, now stored (recall by id; index ";
const LONGEST_SUBJECT: usize = 70;
/// A smaller call says no more than its line does.
const TELLING_CALL_BYTES: usize = 400;
/// A shorter folder is not worth a line of its own.
const SHORTEST_FOLDER: usize = 12;

/// `exchanges` are calls with their results.
pub(super) fn record(exchanges: &[[&Block; 2]], index: ItemId) -> Block {
    let folder = shared_folder(exchanges);
    let mut lines = vec![format!("{OPEN}{HEADING}{index}):")];
    lines.extend(folder.map(|folder| format!("File paths are under {}", defused(folder))));
    let described: Vec<(String, String)> =
        exchanges.iter().map(|exchange| (describe(exchange, folder), ids(exchange))).collect();
    for alike in described.chunk_by(|a, b| a.0 == b.0) {
        let ids: Vec<&str> = alike.iter().map(|(_, ids)| ids.as_str()).collect();
        let times = if alike.len() > 1 { format!(", {} times", alike.len()) } else { String::new() };
        lines.push(format!("{}{times} ({})", alike[0].0, ids.join(", ")));
    }
    Block::new(Kind::Memory, "folded tool calls", lines.join("\n") + CLOSE)
}

/// The id of the index that `block` names, if it is a record.
pub(super) fn index_of(block: &Block) -> Option<ItemId> {
    let rest = block.text().strip_prefix(OPEN)?.strip_prefix(HEADING)?;
    rest.get(..ItemId::DIGITS)?.parse().ok().filter(|_| block.kind == Kind::Memory)
}

fn describe([call, result]: &[&Block; 2], folder: Option<&str>) -> String {
    let subject = match (path(call), call.tool.as_ref().map_or("", |tool| &tool.subject)) {
        (Some(path), _) => format!(" {}", folder.and_then(|folder| path.strip_prefix(folder)).unwrap_or(path)),
        (None, "") => String::new(),
        (None, subject) => format!(" `{}`", one_line(subject, LONGEST_SUBJECT)),
    };
    let gist = stub::gist(result).map(|gist| format!(": {gist}")).unwrap_or_default();
    defused(&format!("{}{subject}{gist}", call.tool_name()))
}

/// The halves that are worth recalling. The index has both.
fn ids([call, result]: &[&Block; 2]) -> String {
    let id = |block: &Block| stub::stands_for(block).unwrap_or_else(|| ItemId::of(block));
    if result.is_acknowledgement() && stub::stands_for(result).is_none() {
        id(call).to_string()
    } else if call.text().len() > TELLING_CALL_BYTES || stub::stands_for(call).is_some() {
        format!("call {}, result {}", id(call), id(result))
    } else {
        id(result).to_string()
    }
}

fn path(call: &Block) -> Option<&str> {
    let is_on_file = matches!(call.effect(), Effect::ReadsFile | Effect::ChangesFile);
    call.tool.as_ref().map(|tool| tool.subject.as_str()).filter(|subject| is_on_file && !subject.is_empty())
}

/// With its last separator. None unless it saves repeating it.
fn shared_folder<'a>(exchanges: &[[&'a Block; 2]]) -> Option<&'a str> {
    let paths: Vec<&str> = exchanges.iter().filter_map(|[call, _]| path(call)).collect();
    let first = paths.first().filter(|_| paths.len() > 2)?;
    let mut folders = first.rmatch_indices(['/', '\\']).map(|(at, _)| &first[..=at]);
    let shared = folders.find(|folder| paths.iter().all(|path| path.starts_with(folder)))?;
    (shared.len() >= SHORTEST_FOLDER).then_some(shared)
}

/// A command cannot close the record, and so pass for the user's words.
fn defused(text: &str) -> String {
    text.replace(CLOSE, "<\\/throughline-memory>")
}
