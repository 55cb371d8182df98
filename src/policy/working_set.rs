//! The tool I/O that the work in hand is likely to need.
//!
//! A logistic model gives each call's chance of being needed within the next few requests. A call stays
//! if that chance is worth its size, so the set grows in mid-task, up to a bound, and shrinks after.

use super::situation::{Exchange, Situation};
use crate::model::Kind;
use crate::transcript::Effect;

pub const FEATURES: usize = 24;
pub type Features = [f64; FEATURES];

/// The newest tool I/O stays up to this size, whatever the model says.
const NEWEST_TOKENS: u64 = 3_000;
/// The bar is this many times higher once a turn has ended, and once the cache has lapsed as well.
const BETWEEN_TURNS: f64 = 4.0;
const AFTER_A_LAPSE: f64 = 20.0;
/// Each recent miss lowers the bar by this share, up to `MOST_MISSES`.
const CAUTION_PER_MISS: f64 = 0.05;
const MOST_MISSES: usize = 6;
/// How far back "lately" reaches, in calls.
const LATELY: u32 = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WorkingSet {
    /// In the order of [`features`].
    pub weights: Features,
    /// The chance of being needed that 1,000 tokens must have to stay.
    pub bar: f64,
    /// The likeliest stay until they reach this many tokens. With no bound, a long turn would keep all that it reads.
    pub bound: u64,
}

impl WorkingSet {
    /// `cargo bench --bench working_set -- DIR --fit` prints the weights, and what other bounds would do.
    pub const FITTED: Self = Self {
        weights: [
            -2.01, 0.84, 0.83, 0.23, -0.73, -0.97, -0.47, 0.89, 0.16, 0.78, 0.26, 0.01, -1.33, -0.21, 0.10, -0.14,
            0.27, 0.61, 0.62, -0.10, 0.31, -0.15, -2.04, -0.26,
        ],
        bar: 0.0005,
        bound: 22_000,
    };

    pub fn chance(&self, features: &Features) -> f64 {
        let odds: f64 = self.weights.iter().zip(features).map(|(weight, feature)| weight * feature).sum();
        1.0 / (1.0 + (-odds).exp())
    }

    /// Whether each of `exchanges` is in the set.
    pub(super) fn members(&self, situation: &Situation, exchanges: &[Exchange]) -> Vec<bool> {
        let is_mid_turn = situation.is_mid_turn();
        let bar = self.bar * strictness(situation, is_mid_turn);
        let mut members = vec![false; exchanges.len()];
        let mut newer_tokens = 0;
        let mut likely = Vec::new();
        for (index, exchange) in exchanges.iter().enumerate().rev() {
            newer_tokens += exchange.tokens();
            if exchange.call.is_stub || exchange.result.is_stub {
                continue;
            }
            if newer_tokens <= NEWEST_TOKENS || is_asked_for(situation, exchange) {
                members[index] = true;
                continue;
            }
            let chance = self.chance(&features(situation, exchange, is_mid_turn));
            let worth = chance * 1_000.0 / exchange.tokens().max(1) as f64;
            if worth >= bar {
                likely.push((worth, index));
            }
        }
        likely.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut kept_tokens = 0;
        for (_, index) in likely {
            members[index] = kept_tokens < self.bound;
            kept_tokens += exchanges[index].tokens();
        }
        members
    }
}

/// What the bar is multiplied by at this moment.
fn strictness(situation: &Situation, is_mid_turn: bool) -> f64 {
    let results = situation.entries.iter().filter(|entry| entry.profile.kind == Kind::ToolResult);
    let misses = results.filter_map(|result| result.missed_at).filter(|call| !situation.activity.is_long_past(*call));
    let for_moment = match (is_mid_turn, situation.cache_is_cold) {
        (true, _) => 1.0,
        (false, false) => BETWEEN_TURNS,
        (false, true) => AFTER_A_LAPSE,
    };
    for_moment / (1.0 + CAUTION_PER_MISS * misses.count().min(MOST_MISSES) as f64)
}

/// The newest read of a file that the user has just named.
fn is_asked_for(situation: &Situation, exchange: &Exchange) -> bool {
    let (activity, call) = (situation.activity, exchange.asked);
    let topic = activity.on_topic(call.topic);
    let is_newest_read = call.effect == Effect::ReadsFile && topic.read.max(topic.seen_whole) == call.number;
    is_newest_read && activity.is_named_by_user(&exchange.call.profile.names)
}

pub fn features(situation: &Situation, exchange: &Exchange, is_mid_turn: bool) -> Features {
    let (activity, call, names) = (situation.activity, exchange.asked, &exchange.call.profile.names);
    let (file, topic) = (activity.on_files(names), activity.on_topic(call.topic));
    let flag = |holds: bool| f64::from(u8::from(holds));
    let freshness =
        |when: Option<u32>| when.map_or(0.0, |when| 1.0 / (1.0 + f64::from(activity.calls_since(when)) / 20.0));
    let (is_read, is_change) = (call.effect == Effect::ReadsFile, call.effect == Effect::ChangesFile);
    let age = f64::from(activity.calls_since(call.number)).ln_1p();
    [
        1.0,
        flag(is_read),
        flag(is_change),
        flag(is_change && call.is_whole_file),
        flag(!is_read && !is_change && !names.is_empty()),
        age,
        (activity.prompts_since(call.number) as f64).ln_1p(),
        (exchange.tokens() as f64 / 1_000.0).max(0.01).ln(),
        freshness(file.changed),
        freshness(file.touched),
        freshness(file.mentioned),
        f64::from(file.changes).ln_1p(),
        flag(topic.seen_whole > call.number),
        flag((is_read || is_change) && topic.read > call.number),
        flag(activity.is_named_by_user(names)),
        flag(!is_mid_turn),
        flag(situation.cache_is_cold),
        activity.changes_within(LATELY) as f64 / f64::from(LATELY),
        flag(is_read && file.changed.is_none()),
        flag(is_read) * age,
        flag(is_read) * freshness(file.changed),
        flag(is_read && topic.read == call.number),
        freshness(Some(call.number)),
        flag(file.changed > Some(call.number)),
    ]
}
