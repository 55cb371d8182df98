//! A turn as memory holds it, and the forms that it takes: a line, its words, or all of it.

use std::fmt::Write;

use super::Saved;
use crate::context::{Conversation, Turn};
use crate::format;
use crate::model::{Block, ItemId, Kind, Millis, one_line};
use crate::transcript::Effect;

#[derive(Debug, Clone, PartialEq)]
pub struct PastTurn {
    pub number: u32,
    /// Names the turn in every session that inherits it.
    pub key: ItemId,
    pub time: Millis,
    pub rewound: bool,
    /// A line made from the turn itself.
    pub line: String,
    /// A line written by a model.
    pub summary: Option<String>,
    pub item_ids: Vec<ItemId>,
    /// Empty for a stored turn until it is loaded.
    pub items: Vec<Saved>,
}

impl PastTurn {
    pub fn all(conversation: &Conversation) -> Vec<Self> {
        conversation.turns.iter().map(|turn| Self::new(conversation, turn)).collect()
    }

    fn new(conversation: &Conversation, turn: &Turn) -> Self {
        let items: Vec<Saved> = conversation
            .items_of(turn)
            .map(|item| Saved::new(item, conversation.estimator.block(&item.block)))
            .collect();
        Self {
            number: turn.number,
            key: ItemId::of(&Block::new(Kind::Prompt, "", turn.label.as_str())).at(turn.time),
            time: turn.time,
            rewound: turn.rewound,
            line: local_line(&turn.label, &items),
            summary: None,
            item_ids: items.iter().map(|item| item.id).collect(),
            items,
        }
    }

    /// Its L1 line.
    pub fn best_line(&self) -> &str {
        self.summary.as_deref().unwrap_or(&self.line)
    }

    /// Its L2 text: what was said, verbatim, and a pointer to the tool calls.
    pub fn words(&self) -> String {
        let mut text = self.heading();
        for block in self.items.iter().map(|item| &item.block) {
            let speaker = match block.kind {
                kind if kind.is_users() => "user",
                Kind::Reply => "assistant",
                Kind::ToolResult if block.holds_users_words() => "answer",
                _ => continue,
            };
            let _ = writeln!(text, "[{speaker}]\n{}", block.text());
        }
        text.extend(pointer(self.number, &self.items).map(|pointer| pointer + "\n"));
        text
    }

    /// All of it, tool I/O included, each item under its id.
    pub fn whole(&self) -> String {
        let mut text = self.heading();
        for Saved { id, block, .. } in self.items.iter().filter(|item| !item.block.text().is_empty()) {
            let is_conversation = block.kind.is_users() || block.kind.is_assistants() || block.kind.is_tool_io();
            if is_conversation {
                let _ = writeln!(
                    text,
                    "[{} {id}]\n{}",
                    format!("{} {}", block.kind.name(), block.tool_name()).trim_end(),
                    block.text()
                );
            }
        }
        text
    }

    pub fn heading(&self) -> String {
        format!(
            "## Turn {}, {}{}\n",
            self.number,
            format::local_time(self.time),
            if self.rewound { " (rewound)" } else { "" }
        )
    }
}

/// About 25 tokens: what was asked, and the files changed or else how the answer began.
fn local_line(prompt: &str, items: &[Saved]) -> String {
    let changed = subjects(items, Effect::ChangesFile);
    let reply = items.iter().rfind(|item| item.block.kind == Kind::Reply).map(|item| item.block.label.as_str());
    let outcome = if changed.is_empty() {
        reply.unwrap_or_default().to_owned()
    } else {
        format!("changed {}", file_names(&changed))
    };
    let asked = one_line(prompt, 52);
    let outcome = one_line(&outcome, 85 - asked.chars().count());
    if outcome.is_empty() { asked } else { format!("{asked} → {outcome}") }
}

fn subjects(items: &[Saved], effect: Effect) -> Vec<&str> {
    let calls = items.iter().filter(|item| item.block.kind == Kind::ToolInput && item.block.effect() == effect);
    let mut seen = std::collections::HashSet::new();
    calls
        .filter_map(|item| Some(item.block.tool.as_ref()?.subject.as_str()))
        .filter(|subject| seen.insert(*subject))
        .collect()
}

fn file_names(paths: &[&str]) -> String {
    const SHOWN: usize = 6;
    let names: Vec<&str> = paths.iter().take(SHOWN).map(|path| format::project_name(path)).collect();
    let more = if paths.len() > SHOWN { format!(" +{}", paths.len() - SHOWN) } else { String::new() };
    format!("{}{more}", names.join(", "))
}

/// One short line for a run of tool calls. It quotes no tool output.
pub(super) fn pointer(turn: u32, items: &[Saved]) -> Option<String> {
    const SHOWN: usize = 2;
    let calls = items.iter().filter(|item| item.block.kind == Kind::ToolInput).count();
    let changed = subjects(items, Effect::ChangesFile);
    let mut parts = vec![format::count(calls, "tool call")];
    parts.extend((!changed.is_empty()).then(|| format!("changed {}", file_names(&changed))));
    let mut results: Vec<&Saved> = items
        .iter()
        .filter(|item| item.block.kind == Kind::ToolResult && item.block.effect() != Effect::ChangesFile)
        .collect();
    // The last commands say how the turn ended.
    results.sort_by_key(|item| item.block.effect() == Effect::RunsCommand);
    for Saved { id, block, .. } in &results[results.len().saturating_sub(SHOWN)..] {
        let subject = block.tool.as_ref().map_or("", |tool| &tool.subject);
        parts.push(match block.effect() {
            Effect::RunsCommand => format!("ran `{}` ({id})", one_line(subject, 40)),
            Effect::ReadsFile => format!("read {} ({id})", format::project_name(subject)),
            _ => format!("{} ({id})", block.tool_name()),
        });
    }
    (calls > 0).then(|| format!("[{}; recall turn {turn}]", parts.join("; ")))
}
