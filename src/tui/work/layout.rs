//! How an item's content is set out for reading: as it is, as a diff, or as indented JSON.

use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use crate::format;
use crate::model::{Block, Kind};
use crate::transcript::Call;

/// Longer JSON is shown as it is.
const LONGEST_JSON: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Text,
    Diff,
    Json,
}

pub fn lay_out(block: &Block) -> (String, Syntax) {
    let text = block.text();
    if let Some(call) = block.call().filter(is_more_than_lines) {
        return lay_out_call(&call);
    }
    if let Some(json) = indented_json(text) {
        return (json, Syntax::Json);
    }
    if text.is_empty() {
        return (absence(block), Syntax::Text);
    }
    let is_diff = text.starts_with("diff --git") || text.contains("\n@@ -");
    (text.to_owned(), if is_diff { Syntax::Diff } else { Syntax::Text })
}

fn indented_json(text: &str) -> Option<String> {
    if !text.starts_with(['{', '[']) || text.len() > LONGEST_JSON {
        return None;
    }
    serde_json::from_str::<Value>(text).ok().map(|json| format!("{json:#}"))
}

/// Whether indented JSON would hide something in its escapes.
fn is_more_than_lines(call: &Call) -> bool {
    !call.edits.is_empty() || call.arguments.iter().any(|(_, value)| value.contains('\n'))
}

/// An argument on each line, long texts unescaped below their names, and edits as diffs.
fn lay_out_call(call: &Call) -> (String, Syntax) {
    let mut text = String::new();
    for (name, value) in &call.arguments {
        if value.contains('\n') {
            text += &format!("{name}:\n{}\n\n", value.trim_end());
        } else {
            text += &format!("{name}: {value}\n");
        }
    }
    for edit in &call.edits {
        let (old, new) = (format!("{}\n", edit.old), format!("{}\n", edit.new));
        let diff = TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&old, &new);
        text.push('\n');
        text.extend(diff.iter_all_changes().map(|change| format!("{} {}", change.tag(), change.value())));
    }
    (text, if call.edits.is_empty() { Syntax::Text } else { Syntax::Diff })
}

fn absence(block: &Block) -> String {
    match block.kind {
        _ if block.content.images > 0 => format!("[{}]", format::count(block.content.images as usize, "image")),
        Kind::Thinking => "[The client keeps only the signature of this thinking. The API still counts it.]".to_owned(),
        Kind::Overhead | Kind::Unattributed => {
            "[The usage shows these tokens, but the transcript lacks their text.]".to_owned()
        }
        _ => "[No text.]".to_owned(),
    }
}
