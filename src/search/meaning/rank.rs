//! Ranking by meaning, and joining that with the ranking by text.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use crate::app::App;
use crate::store::search::{Index, Indexed, Within};

const FEWEST_CANDIDATES: usize = 100;
/// In reciprocal rank fusion, a turn in place `n` of a ranking scores `1 / (DAMPING + n)`.
const DAMPING: f64 = 10.0;
/// Texts that hold all of the query have come first, and for the rest, words are the weaker guide.
const TEXT_WEIGHT: f64 = 0.5;

/// The documents closest in meaning to `typed`, closest first: enough of them for `limit` hits.
pub fn nearest(app: &App, index: &Index, typed: &str, within: &Within, limit: usize) -> Result<Vec<Indexed>> {
    let folder =
        super::model_folder(app)?.context("search by meaning is off; `throughline-top meaning on` starts it")?;
    let model = super::load(&folder)?;
    let mut scored = index.similarities(&model.embed(typed)?, model.fingerprint, within)?;
    scored.sort_by(|first, second| second.1.total_cmp(&first.1));
    let closest = scored.into_iter().take(limit.saturating_mul(2).max(FEWEST_CANDIDATES));
    closest.filter_map(|(id, _)| index.document(id).transpose()).collect()
}

/// Turns are ranked, not documents, because the words may match a command and the meaning its prompt. Each
/// turn's best document comes first, and the others after all of those.
pub fn fuse(by_text: Vec<Indexed>, by_meaning: Vec<Indexed>) -> Vec<Indexed> {
    let turn_of = |found: &Indexed| (found.source.session.clone(), found.source.agent.clone(), found.document.turn);
    let mut scores = HashMap::new();
    for (ranking, weight) in [(&by_text, TEXT_WEIGHT), (&by_meaning, 1.0)] {
        let mut seen = HashSet::new();
        for (place, turn) in (1..).zip(ranking.iter().map(turn_of).filter(|turn| seen.insert(turn.clone()))) {
            *scores.entry(turn).or_insert(0.0) += weight / (DAMPING + f64::from(place));
        }
    }
    let score = |found: Indexed| (scores.remove(&turn_of(&found)).unwrap_or(0.0), found);
    let mut fused: Vec<(f64, Indexed)> = by_meaning.into_iter().chain(by_text).map(score).collect();
    fused.sort_by(|first, second| second.0.total_cmp(&first.0));
    fused.into_iter().map(|(_, found)| found).collect()
}
