//! A turn as memory holds it, and the forms that it takes: a line, its words, or all of it.

use super::Saved;
use rayon::prelude::*;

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
        conversation.turns.par_iter().with_min_len(64).map(|turn| Self::new(conversation, turn)).collect()
    }

    fn new(conversation: &Conversation, turn: &Turn) -> Self {
        let items: Vec<Saved> = conversation
            .items_of(turn)
            // The client's listings belong to no turn, and every context has them.
            .filter(|item| item.row.as_ref().is_none_or(|row| !row.restated))
            .map(|item| Saved::lasting(item, conversation.estimator.block(&item.block), conversation))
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
        for item in self.items.iter().filter(|item| is_words(&item.block)) {
            let speaker = match item.block.kind {
                Kind::Reply => "assistant",
                Kind::ToolResult => "answer",
                _ => "user",
            };
            text += &format!("[{speaker}]\n{}\n", item.text_or_pointer());
        }
        let has_more = self.items.iter().any(|item| item.block.is_brought_in());
        let attached = has_more.then(|| format!("[more came with it; recall turn {}]", self.number));
        text.extend(pointer(self.number, &self.items).or(attached).map(|pointer| pointer + "\n"));
        text
    }

    /// All of it, with its tool I/O and what was attached, each item under its id.
    pub fn whole(&self) -> String {
        let is_shown = |block: &Block| !matches!(block.kind, Kind::Memory | Kind::Reminder) && !block.text().is_empty();
        let mut text = self.heading();
        for Saved { id, block, .. } in self.items.iter().filter(|item| is_shown(&item.block)) {
            let what = format!("{} {}", block.kind, block.tool_name());
            text += &format!("[{} {id}]\n{}\n", what.trim_end(), block.text());
        }
        text
    }

    /// The prompt that the model answered, in one line.
    pub fn request(&self) -> &str {
        let is_prompt = |item: &&Saved| item.block.kind.opens_turn() && item.block.content.images == 0;
        let prompt = self.items.iter().filter(is_prompt).rfind(|item| item.time <= self.time);
        prompt.map_or(&self.line, |prompt| &prompt.block.label)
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

impl Saved {
    /// A note is text alone, so an image stands in it as its id.
    pub(super) fn text_or_pointer(&self) -> String {
        match self.block.content.images {
            0 => self.block.text().to_owned(),
            _ => format!("{} (to see it, recall {})", self.block.text(), self.id),
        }
    }
}

/// What the user or the model said.
pub(super) fn is_words(block: &Block) -> bool {
    block.kind.is_users() || block.kind == Kind::Reply || (block.kind == Kind::ToolResult && block.holds_users_words())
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
    // A result names its call's subject, and an edit that failed or was refused changed nothing.
    let results = items.iter().filter(|item| item.block.kind == Kind::ToolResult && !item.block.is_error());
    let calls = results.filter(|item| item.block.effect() == effect);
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

/// One short line for a run of tool calls. Of tool output it quotes only a failed test's name.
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
            Effect::RunsCommand if block.has_failed() => {
                format!("ran `{}`: {} ({id})", one_line(subject, 40), block.gist())
            }
            Effect::RunsCommand => format!("ran `{}` ({id})", one_line(subject, 40)),
            Effect::ReadsFile => format!("read {} ({id})", format::project_name(subject)),
            _ => format!("{} ({id})", block.tool_name()),
        });
    }
    (calls > 0).then(|| format!("[{}; recall turn {turn}]", parts.join("; ")))
}
