//! A tool call's input, taken apart for reading.

use serde_json::Value;

use crate::model::{Block, Kind};

const EDIT_FIELDS: [&str; 3] = ["edits", "old_string", "new_string"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Call {
    /// Each argument's name and text, but for those that make up the edits.
    pub arguments: Vec<(String, String)>,
    pub edits: Vec<Replacement>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
}

impl Block {
    /// None for anything but a tool's input.
    pub fn call(&self) -> Option<Call> {
        if self.kind != Kind::ToolInput {
            return None;
        }
        let input: Value = serde_json::from_str(self.text()).ok()?;
        let several = input["edits"].as_array().into_iter().flatten();
        let edits: Vec<Replacement> = several.chain([&input]).filter_map(replacement).collect();
        let mut arguments = Vec::new();
        for (name, value) in input.as_object()? {
            if edits.is_empty() || !EDIT_FIELDS.contains(&name.as_str()) {
                arguments.push((name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
            }
        }
        Some(Call { arguments, edits })
    }

    /// What a call that waits for the user is about: its first question, or else what it would do.
    pub fn request_to_user(&self) -> String {
        let input: Value = serde_json::from_str(self.text()).unwrap_or_default();
        match input["questions"][0]["question"].as_str() {
            Some(question) => crate::model::one_line(question, 200),
            None if self.tool_name() == "ExitPlanMode" => "its plan".to_owned(),
            None => self.label.clone(),
        }
    }
}

fn replacement(edit: &Value) -> Option<Replacement> {
    Some(Replacement { old: edit["old_string"].as_str()?.to_owned(), new: edit["new_string"].as_str()?.to_owned() })
}
