//! The old turns that the `hybrid` strategy brings back. They are ranked on the spot, so no index is needed.

use anyhow::Result;

use super::history::History;
use crate::app::App;
use crate::memory::{Layers, PastTurn, within_budget};
use crate::model::{Kind, one_line};
use crate::search;
use crate::session::Session;
use crate::transcript::Effect;

const MOST_TURNS: usize = 5;
/// The newest turns, which say what the current task is.
const TASK_TURNS: usize = 3;
/// Of one message. A pasted log must not drown the rest of the task.
const TASK_CHARACTERS: usize = 600;
/// A turn with less than this share of the best score has only common words in it.
const LEAST_SHARE: f64 = 0.3;

/// The turns before `layers.recent` that bear most on the current task, oldest first, within the budget.
pub fn old_turns(app: &App, session: &Session, history: &mut History, layers: &Layers) -> Result<Vec<PastTurn>> {
    let first_recent = layers.recent.first().map_or(0, |turn| turn.number);
    let old = history.load(app, |turn| turn.number < first_recent && !turn.rewound)?;
    let texts: Vec<String> = old.iter().map(|turn| topics(turn, usize::MAX)).collect();
    // Each older turn of the task counts half as much as the one after it.
    let mut scores = vec![0.0; old.len()];
    for (age, turn) in (0..).zip(layers.recent.iter().rev().take(TASK_TURNS)) {
        let todos = if age == 0 { layers.todos.join("\n") } else { String::new() };
        for (place, score) in search::rank(&texts, &format!("{}\n{todos}", topics(turn, TASK_CHARACTERS)))? {
            scores[place] += score * 0.5f64.powi(age);
        }
    }
    let mut ranked: Vec<(f64, PastTurn)> = scores.into_iter().zip(old).collect();
    ranked.sort_by(|first, second| second.0.total_cmp(&first.0));
    let least = ranked.first().map_or(0.0, |(best, _)| best * LEAST_SHARE);
    let relevant = ranked.into_iter().filter(|(score, _)| *score > least).map(|(_, turn)| turn);
    let size = |turn: &PastTurn| session.conversation.estimator.prose(&turn.words());
    let mut chosen = within_budget(relevant, app.config.memory.relevant_tokens, size);
    chosen.truncate(MOST_TURNS);
    chosen.sort_by_key(|turn| turn.number);
    Ok(chosen)
}

/// What was said in a turn, each message cut to `limit`, and the files that it changed.
fn topics(turn: &PastTurn, limit: usize) -> String {
    let topics = turn.items.iter().map(|item| &item.block).filter_map(|block| match (block.kind, &block.tool) {
        (Kind::ToolInput, Some(tool)) if block.effect() == Effect::ChangesFile => {
            Some(crate::format::project_name(&tool.subject).to_owned())
        }
        (kind, _) if kind.is_users() || kind == Kind::Reply => Some(one_line(block.text(), limit)),
        _ => None,
    });
    topics.collect::<Vec<_>>().join("\n")
}
