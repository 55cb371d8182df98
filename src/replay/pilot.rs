//! The autopilot in a replay: it puts the policy's questions, and applies the answers to a shadow.

use super::{Eviction, Keeping, Misses, Shadow};
use crate::model::{Kind, Millis};
use crate::policy::{self, Chance, Keep, Moment, Ruling, Situation, Verdict};
use crate::spend::Rates;

/// The clairvoyant policy keeps what is needed within this many requests. Later, fetching it is cheaper.
const FORESIGHT: usize = 60;

pub(super) struct Pilot<'a> {
    eviction: Eviction<'a>,
    last_change: Option<usize>,
    next_look: usize,
    /// What assumed misses have brought back since the last eviction.
    pub recalled: u64,
}

/// What the pilot is told before a request.
pub(super) struct Outlook {
    pub step: usize,
    pub rates: Rates,
    pub was_idle: bool,
    pub idle: Millis,
    pub cache_is_cold: bool,
    pub is_losing_money: bool,
}

pub(super) struct Evicted {
    pub unchanged_tokens: u64,
    pub assumed_misses: f64,
}

impl<'a> Pilot<'a> {
    pub fn new(eviction: Eviction<'a>) -> Self {
        Self { eviction, last_change: None, next_look: 0, recalled: 0 }
    }

    pub fn finds_misses(&self) -> bool {
        self.eviction.misses == Misses::Found
    }

    pub fn act(&mut self, shadow: &mut Shadow, outlook: &Outlook) -> Option<Evicted> {
        if shadow.step().follows_boundary {
            (self.last_change, self.recalled) = (Some(outlook.step), 0);
        }
        let is_due = outlook.step >= self.next_look || outlook.cache_is_cold;
        if !outlook.was_idle && (!is_due || self.eviction.only_between_turns) {
            return None;
        }
        let (keep, pins) = match self.eviction.keeping {
            Keeping::WorkingSet(set) => (Keep::WorkingSet(set), Vec::new()),
            Keeping::Newest(tokens) => (Keep::Newest(tokens), Vec::new()),
            Keeping::Clairvoyant => (Keep::Newest(0), shadow.needed_within(FORESIGHT).map(|need| need.item).collect()),
        };
        let (evicted, leaving) = shadow.ask(outlook.cache_is_cold, &pins, |situation, items| {
            let mut decision = None;
            let ruling = self.moment(shadow, situation, outlook).rule(&outlook.rates, || {
                let chance = decision.insert(policy::decide(situation, keep)).chance;
                self.with_what_is_no_entry(chance, shadow, outlook.step)
            });
            self.next_look = outlook.step + if let Ruling::Wait(requests) = ruling { requests } else { 1 };
            let decision = decision.filter(|_| ruling == Ruling::Evict)?;
            let mut leaving = Vec::new();
            let (mut results, mut result_tokens) = (0_u32, self.recalled);
            for ((entry, item), verdict) in situation.entries.iter().zip(items).zip(decision.verdicts) {
                if verdict != Verdict::Stay {
                    leaving.push((*item, verdict, verdict.leaves(entry)));
                    if entry.profile.kind == Kind::ToolResult && !entry.is_stub && entry.tokens > 0 {
                        (results, result_tokens) = (results + 1, result_tokens + entry.tokens);
                    }
                }
            }
            let share = if let Misses::Assumed(share) = self.eviction.misses { share } else { 0.0 };
            self.recalled = (result_tokens as f64 * share) as u64;
            let unchanged_tokens = decision.chance.unchanged_tokens;
            Some((Evicted { unchanged_tokens, assumed_misses: f64::from(results) * share }, leaving))
        })?;
        shadow.evict(&leaving);
        self.last_change = Some(outlook.step);
        Some(evicted)
    }

    fn moment(&self, shadow: &Shadow, situation: &Situation, outlook: &Outlook) -> Moment {
        Moment {
            is_mid_turn: situation.is_mid_turn(),
            needs_its_thinking: shadow.step().thinks_manually && situation.turn_has_thinking(),
            since_change: self.last_change.map(|step| outlook.step - step),
            was_put_back: false,
            idle: outlook.idle,
            is_losing_money: outlook.is_losing_money,
        }
    }

    /// Records stay and are written again. What was assumed to be recalled leaves.
    fn with_what_is_no_entry(&self, chance: Chance, shadow: &Shadow, step: usize) -> Chance {
        let residue = shadow.residue();
        Chance {
            tokens_before: chance.tokens_before + residue + self.recalled,
            tokens_after: chance.tokens_after + residue,
            carried: chance.carried + self.recalled * (step - self.last_change.unwrap_or(step)) as u64,
            ..chance
        }
    }
}
