//! A project's long-term memory: who the user is, decisions, constraints.

use serde::{Deserialize, Serialize};

use crate::context::estimate::Estimator;
use crate::model::Millis;

/// Most trusted first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Author {
    User,
    /// Through the `remember` tool.
    Model,
    /// Drawn from the user's words by the call that wrote a turn's line.
    Summary,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fact {
    pub id: i64,
    pub text: String,
    pub author: Author,
    pub session: Option<String>,
    pub turn: Option<u32>,
    pub time: Millis,
}

impl Fact {
    pub const LONGEST: usize = 500;

    /// The facts that fit `budget` tokens, oldest first. The user's own win, then the newest.
    pub fn within(mut facts: Vec<Self>, budget: u64, estimator: &Estimator) -> Vec<Self> {
        facts.sort_by_key(|fact| (fact.author, std::cmp::Reverse(fact.time)));
        let mut facts = within_budget(facts, budget, |fact| estimator.prose(&fact.text));
        facts.sort_by_key(|fact| fact.id);
        facts
    }
}

/// Takes `things` in their order, passing over each that no longer fits.
pub fn within_budget<T>(things: impl IntoIterator<Item = T>, budget: u64, tokens: impl Fn(&T) -> u64) -> Vec<T> {
    let (mut taken, mut spent) = (Vec::new(), 0);
    for thing in things {
        let size = tokens(&thing);
        if spent + size <= budget {
            spent += size;
            taken.push(thing);
        }
    }
    taken
}
