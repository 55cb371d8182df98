//! Noticing that the model has written one of our stubs or records into a tool call, in place of content.
//!
//! Talking about a marker is honest work: searching for one, removing one from a file, or quoting a
//! made-up one in a test or a document. Only a marker that stands where content should is stopped.

use super::layers::{CLOSE, OPEN};
use super::record::HEADING;
use crate::context::stub;
use crate::model::{Block, ItemId, Kind, ToolRef};
use crate::transcript::{Effect, program_of};

/// A call whose input, as JSON, holds none of these needs no closer look.
pub const MARKER_PREFIXES: [&str; 3] = [stub::OPEN, OPEN, "\"evicted\":"];
/// Programs that only look for the text that they are given.
const SEARCHERS: [&str; 7] = ["grep", "egrep", "rg", "ag", "git grep", "git log", env!("CARGO_PKG_NAME")];
const COMMENT_MARKS: [char; 5] = ['/', '#', '*', '-', ';'];

/// What to tell the model in place of running the call. None if the call is fine. `input` is its JSON, and
/// `is_stored` says whether an id names something that we hold.
pub fn copied_marker(tool: &str, input: &str, is_stored: impl Fn(ItemId) -> bool) -> Option<String> {
    let tool = ToolRef { name: tool.to_owned(), ..ToolRef::default() };
    let block = Block { tool: Some(tool), ..Block::new(Kind::ToolInput, "", input) };
    if block.is_search() || block.mcp_server().is_some_and(|server| server.contains(env!("CARGO_PKG_NAME"))) {
        return None;
    }
    if stub::stands_for(&block).is_some() {
        return Some(message(&format!("an `{}` argument", stub::INPUT_FIELD), None));
    }
    let call = block.call()?;
    let is_search = |text: &str| {
        block.effect() == Effect::RunsCommand && program_of(text).is_some_and(|name| SEARCHERS.contains(&name.as_str()))
    };
    if call.arguments.iter().any(|(_, text)| is_search(text)) {
        return None;
    }
    let arguments = call.arguments.iter().map(|(_, text)| (text.as_str(), ""));
    let edits = call.edits.iter().map(|edit| (edit.new.as_str(), edit.old.as_str()));
    arguments.chain(edits).find_map(|(text, replaced)| {
        let is_copy = |marker: &Marker| {
            !replaced.contains(marker.text) && (marker.id.is_some_and(&is_stored) || marker.stands_for_content_of(text))
        };
        let marker = markers(text).find(is_copy)?;
        Some(message("a placeholder for stored content", marker.id.filter(|id| is_stored(*id))))
    })
}

struct Marker<'a> {
    text: &'a str,
    id: Option<ItemId>,
}

impl Marker<'_> {
    /// It is all of `text`, or has a line to itself in a text that is not about markers.
    fn stands_for_content_of(&self, text: &str) -> bool {
        let is_alone = |line: &str| line.trim().trim_start_matches(COMMENT_MARKS).trim_start() == self.text;
        let is_about_markers = text.contains("```") || text.contains(env!("CARGO_PKG_NAME"));
        text.trim() == self.text || (!is_about_markers && text.lines().any(is_alone))
    }
}

/// The whole stubs and records in `text`.
fn markers(text: &str) -> impl Iterator<Item = Marker<'_>> {
    /// No stub is longer, so a text full of openings takes no longer than any other.
    const LONGEST_STUB: usize = 400;
    let stubs = text.match_indices(stub::OPEN).filter_map(|(start, _)| {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST_STUB)];
        let mut ends = rest.match_indices(']').map(|(end, _)| &rest[..=end]);
        ends.find_map(|stub| Some(Marker { text: stub, id: Some(stub::named_by(stub)?) }))
    });
    let record = text.find(OPEN).and_then(|start| {
        let record = &text[start..start + text[start..].find(CLOSE)? + CLOSE.len()];
        let index = record.split_once(HEADING).and_then(|(_, rest)| rest.get(..ItemId::DIGITS)?.parse().ok());
        Some(Marker { text: record, id: index })
    });
    stubs.chain(record)
}

fn message(what: &str, id: Option<ItemId>) -> String {
    let recall = id.map_or_else(|| "the id that it names".to_owned(), |id| format!("the id {id}"));
    format!(
        "This call was not run, because it contains {what}. throughline-top writes those into the conversation, and no \
         tool expands them. Make the call again with the real content, written out in full. To see what a placeholder \
         stands for, use the recall tool with {recall}, or read the file again. To quote one on purpose, leave out its id."
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const REAL: &str = "[evicted Read result: lines 1-90 (a.rs), 2.1k tokens; recall 5f0c2a91be47]";
    const MADE_UP: &str = "[evicted Read result, 1k tokens; recall 0123456789ab]";

    fn is_stopped(tool: &str, input: Value) -> bool {
        let input = input.to_string();
        let is_stopped = copied_marker(tool, &input, |id| id.to_string() == "5f0c2a91be47").is_some();
        assert!(
            !is_stopped || MARKER_PREFIXES.iter().any(|prefix| input.contains(prefix)),
            "the plugin would miss {input}"
        );
        is_stopped
    }

    #[test]
    fn a_marker_in_place_of_content_is_stopped() {
        assert!(is_stopped("Write", json!({"file_path": "a.rs", "content": format!("fn a() {{}} {REAL}")})));
        assert!(is_stopped("Write", json!({"file_path": "a.rs", "content": MADE_UP})));
        assert!(is_stopped("Edit", json!({"old_string": "a", "new_string": format!("fn a() {{\n  // {MADE_UP}\n}}")})));
        assert!(is_stopped("Bash", json!({"command": format!("echo '{REAL}' > a.rs")})));
        assert!(is_stopped("Bash", json!({"evicted": "command `make`, 300 tokens; recall 0123456789ab"})));
        assert!(is_stopped(
            "mcp__wiki__post",
            json!({"body": format!("{OPEN}{HEADING}0123456789ab):\nRead a.rs{CLOSE}")})
        ));
    }

    #[test]
    fn honest_work_on_markers_goes_through() {
        assert!(!is_stopped("Grep", json!({"pattern": REAL})));
        assert!(!is_stopped("Bash", json!({"command": format!("cd logs && grep -F '{REAL}' *.txt")})));
        assert!(!is_stopped("Bash", json!({"command": "throughline-top recall 5f0c2a91be47"})));
        assert!(!is_stopped("Edit", json!({"old_string": REAL, "new_string": "fn a() {}"})));
        assert!(!is_stopped("Write", json!({"content": format!("A stub:\n```\n{MADE_UP}\n```")})));
        assert!(!is_stopped("Write", json!({"content": format!("assert_eq!(stub, \"{MADE_UP}\");")})));
        assert!(!is_stopped(
            "Write",
            json!({"content": format!("const OPEN: &str = \"{OPEN}\";\nconst CLOSE: &str = \"{CLOSE}\";")})
        ));
        assert!(!is_stopped("mcp__pods__list", json!({"evicted": true})));
    }
}
