//! How an item's content is set out for reading: as it is, as a diff, or as indented JSON.

use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use crate::format;
use crate::model::{Block, Kind};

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
    let may_be_json = text.starts_with(['{', '[']) && (text.len() <= LONGEST_JSON || block.kind == Kind::ToolInput);
    match may_be_json.then(|| serde_json::from_str::<Value>(text).ok()).flatten() {
        Some(input) if block.kind == Kind::ToolInput && has_long_text(&input) => call(&input),
        Some(json) => (format!("{json:#}"), Syntax::Json),
        None if text.is_empty() => (absence(block), Syntax::Text),
        None if text.starts_with("diff --git") || text.contains("\n@@ -") => (text.to_owned(), Syntax::Diff),
        None => (text.to_owned(), Syntax::Text),
    }
}

fn has_long_text(input: &Value) -> bool {
    let is_long = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
    !edits(input).is_empty() || input.as_object().is_some_and(|fields| fields.values().any(is_long))
}

/// The text before and after each edit that a call makes.
fn edits(input: &Value) -> Vec<(&str, &str)> {
    let several = input["edits"].as_array().into_iter().flatten();
    several.chain([input]).filter_map(|edit| edit["old_string"].as_str().zip(edit["new_string"].as_str())).collect()
}

/// A field on each line, long texts unescaped below their names, and edits as diffs.
fn call(input: &Value) -> (String, Syntax) {
    let edits = edits(input);
    let is_shown = |name: &str| edits.is_empty() || !["edits", "old_string", "new_string"].contains(&name);
    let mut text = String::new();
    for (name, value) in input.as_object().into_iter().flatten().filter(|(name, _)| is_shown(name)) {
        text += &match value.as_str() {
            Some(long) if long.contains('\n') => format!("{name}:\n{}\n\n", long.trim_end()),
            Some(short) => format!("{name}: {short}\n"),
            None => format!("{name}: {value}\n"),
        };
    }
    for (old, new) in &edits {
        let (old, new) = (format!("{old}\n"), format!("{new}\n"));
        text.push('\n');
        for change in
            TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&old, &new).iter_all_changes()
        {
            text += &format!("{} {}", change.tag(), change.value());
        }
    }
    (text, if edits.is_empty() { Syntax::Text } else { Syntax::Diff })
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
