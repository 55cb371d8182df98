//! What a new board has to tell: who has begun to wait, levels that were crossed, and changes that were applied.

use std::collections::{HashMap, HashSet};

use super::model::Tone;
use crate::actions::live::Queued;
use crate::context::Level;
use crate::format;
use crate::memory::Verb;
use crate::model::{ContextId, Millis};
use crate::monitor::{Board, Row};
use crate::store::{Receipt, ReceiptState, Route};
use crate::transcript::WaitReason;

/// Sessions are known by their [`Row::original`], so that a copy is no stranger.
#[derive(Default)]
pub struct Alerts {
    levels: HashMap<String, Level>,
    /// Since when each session has waited for the user. None before the first board.
    waits: Option<HashMap<String, Millis>>,
    /// The contexts in which a change waits for its moment.
    queued: HashSet<ContextId>,
    stages: HashMap<ContextId, Option<Stage>>,
}

/// How far a context's newest receipt has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stage {
    receipt: i64,
    state: ReceiptState,
    is_measured: bool,
}

pub struct News {
    pub tone: Tone,
    pub text: String,
    pub is_measured: bool,
}

impl Alerts {
    /// What is worth a notification, a sentence each. What was so when first seen is no news.
    pub fn notifications(&mut self, board: &Board, now: Millis) -> Vec<String> {
        [self.new_waits(board), self.crossings(board, now)].concat()
    }

    fn new_waits(&mut self, board: &Board) -> Vec<String> {
        let (mut waits, mut sentences) = (HashMap::new(), Vec::new());
        for (row, need) in board.rows.iter().filter_map(|row| Some((row, row.need()?))) {
            let is_new = self.waits.as_ref().is_some_and(|known| known.get(row.original()) != Some(&need.since));
            // Whoever opened a dialog knows of it.
            if is_new && need.reason != WaitReason::Dialog {
                sentences.push(format!("{} waits for {}", row.describe(), need.describe()));
            }
            waits.insert(row.original().to_owned(), need.since);
        }
        self.waits = Some(waits);
        sentences
    }

    fn crossings(&mut self, board: &Board, now: Millis) -> Vec<String> {
        let known = std::mem::take(&mut self.levels);
        let mut has_risen = |key: String, level: Level| {
            let has_risen = known.get(&key).is_some_and(|known| level > *known);
            self.levels.insert(key, level);
            has_risen
        };
        let mut crossings = Vec::new();
        for row in board.rows.iter().filter(|row| row.summary.is_live()) {
            let (window, tokens) = (row.summary.window, row.summary.likely_tokens());
            if has_risen(row.original().to_owned(), window.level(tokens)) {
                let left = format::tokens(window.left(tokens));
                crossings.push(format!("{}: {left} tokens until Claude Code {}", row.describe(), window.outcome()));
            }
        }
        for folder in &board.quotas {
            for quota in folder.known() {
                let label = quota.limit.label();
                if has_risen(format!("{label} {}", folder.folder.display()), quota.level()) {
                    crossings.push(format!("{label} quota at {:.0}%: {}", quota.percent, quota.describe(now)));
                }
            }
        }
        crossings
    }

    /// The last change that has moved on since the board before.
    pub fn news(&mut self, board: &Board) -> Option<News> {
        let (mut news, mut listed) = (None, HashSet::new());
        for row in board.rows.iter().flat_map(Row::with_agents) {
            let context = ContextId { session: row.original().to_owned(), ..row.context() };
            let of_queue = self.queue_news(row, &context);
            news = self.receipt_news(row, &context).or(of_queue).or(news);
            listed.insert(context);
        }
        self.stages.retain(|context, _| listed.contains(context));
        news
    }

    fn queue_news(&mut self, row: &Row, context: &ContextId) -> Option<News> {
        let (tone, text) = match row.queued.as_ref()? {
            Queued::Waiting => {
                self.queued.insert(context.clone());
                return None;
            }
            Queued::Failed(cause) => (Tone::Bad, cause.clone()),
            Queued::Done(outcome) => (Tone::Good, outcome.describe()),
        };
        let was_waiting = self.queued.remove(context);
        was_waiting.then(|| News { tone, text: format!("{}: {text}", row.describe()), is_measured: false })
    }

    fn receipt_news(&mut self, row: &Row, context: &ContextId) -> Option<News> {
        let receipt = row.summary.detail.as_ref()?.last_receipt.as_ref();
        let stage = receipt.map(Stage::of);
        let known = self.stages.entry(context.clone()).or_insert(stage);
        let (receipt, stage) = receipt.zip(stage)?;
        if known.is_some_and(|known| known == stage || known.receipt > stage.receipt) {
            return None;
        }
        *known = Some(stage);
        // Whoever asked for a copy has been told of it.
        if receipt.route == Route::Copy && !stage.is_measured {
            return None;
        }
        let tone = if receipt.state == ReceiptState::Failed { Tone::Bad } else { Tone::Good };
        let place = if stage.is_measured || tone == Tone::Bad { "" } else { ", in the running session" };
        let text = format!("{}: {}{place}.", row.describe(), describe_receipt(receipt)?);
        Some(News { tone, text, is_measured: stage.is_measured })
    }
}

impl Stage {
    fn of(receipt: &Receipt) -> Self {
        Self { receipt: receipt.id, state: receipt.state, is_measured: receipt.measured_saving.is_some() }
    }
}

/// `Evicted 131k, measured`. None while it is not known what came of it.
pub fn describe_receipt(receipt: &Receipt) -> Option<String> {
    let done = match (receipt.verb, receipt.automatic) {
        (Verb::Evict, false) => "Evicted",
        (Verb::Evict, true) => "Autopilot evicted",
        (Verb::Compact, false) => "Compacted away",
        (Verb::Compact, true) => "Autopilot compacted away",
        (Verb::Undo | Verb::Restore, _) => "Put back",
    };
    let should_shrink = matches!(receipt.verb, Verb::Evict | Verb::Compact);
    Some(match (receipt.state, receipt.measured_saving) {
        (ReceiptState::Pending | ReceiptState::Undone, _) => return None,
        (ReceiptState::Failed, _) => format!("Could not {}; nothing changed", receipt.verb),
        (_, Some(saving)) if (saving > 0) != should_shrink => format!("{done} nothing, measured"),
        (_, Some(saving)) => format!("{done} {}, measured", format::tokens(saving.unsigned_abs())),
        (_, None) => format!("{done} ~{}", format::tokens(receipt.tokens_before.abs_diff(receipt.tokens_after))),
    })
}
