//! What a new board has to tell: levels that were crossed, and changes that were applied or measured.

use std::collections::{HashMap, HashSet};

use super::model::Tone;
use crate::claude::live::Queued;
use crate::context::Level;
use crate::format;
use crate::memory::Verb;
use crate::model::Millis;
use crate::monitor::{Board, Row};
use crate::store::{Receipt, ReceiptState, Route};

#[derive(Default)]
pub struct Alerts {
    levels: HashMap<String, Level>,
    /// The sessions in which a change waits for the turn to end.
    waiting: HashSet<String>,
    /// By the first session of a line of work, so that a copy is no stranger.
    receipts: HashMap<String, Option<(i64, ReceiptState, bool)>>,
}

pub struct News {
    pub text: String,
    pub is_measured: bool,
}

impl Alerts {
    /// One sentence for each level that has risen. What was already high when first seen has crossed nothing.
    pub fn crossings(&mut self, board: &Board, now: Millis) -> Vec<String> {
        let mut crossings = Vec::new();
        let mut has_risen = |key: String, level| self.levels.insert(key, level).is_some_and(|known| level > known);
        for summary in board.rows.iter().map(|row| &row.summary).filter(|summary| summary.is_live()) {
            let (window, tokens) = (summary.window, summary.context_tokens());
            if has_risen(summary.id().to_owned(), window.level(tokens)) {
                let (project, left) = (format::project_name(summary.project()), format::tokens(window.left(tokens)));
                crossings.push(format!("{project}: {left} tokens until Claude Code compacts"));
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

    /// The newest receipt that has moved on since the last board.
    pub fn news(&mut self, board: &Board) -> Option<(Tone, News)> {
        let mut news = None;
        for Row { summary, queued, .. } in &board.rows {
            match queued {
                Some(Queued::Waiting) => _ = self.waiting.insert(summary.id().to_owned()),
                Some(Queued::Failed(cause)) if self.waiting.remove(summary.id()) => {
                    news = Some((Tone::Bad, News { text: cause.clone(), is_measured: false }));
                }
                Some(Queued::Done(outcome)) if self.waiting.remove(summary.id()) => {
                    news = Some((Tone::Good, News { text: outcome.describe(), is_measured: false }));
                }
                _ => {}
            }
            let Some(detail) = &summary.detail else { continue };
            let receipt = detail.last_receipt.as_ref();
            let stage = receipt.map(|receipt| (receipt.id, receipt.state, receipt.measured_saving.is_some()));
            let line = summary.lineage.originals().next_back().map_or(summary.id(), String::as_str);
            let known = self.receipts.entry(line.to_owned()).or_insert(stage);
            let Some(receipt) = receipt.filter(|receipt| known.is_none_or(|(id, ..)| id <= receipt.id)) else {
                continue;
            };
            let is_measured = receipt.measured_saving.is_some();
            // Whoever asked for a copy has been told of it.
            if std::mem::replace(known, stage) != stage
                && (is_measured || receipt.route != Route::Copy)
                && let Some(sentence) = describe_receipt(receipt)
            {
                let tone = if receipt.state == ReceiptState::Failed { Tone::Bad } else { Tone::Good };
                let place = if is_measured || tone == Tone::Bad { "" } else { ", in the running session" };
                let text = format!("{}: {sentence}{place}.", format::project_name(summary.project()));
                news = Some((tone, News { text, is_measured }));
            }
        }
        news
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
