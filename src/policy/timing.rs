//! The autopilot's rule. The plugin and `simulate` both ask it, and nothing else decides.

use super::profile::Place;
use super::{Situation, Verdict};
use crate::context::ModelName;
use crate::model::clock::{MINUTE, Millis};
use crate::spend::Rates;

/// Less than this, or than a tenth of the context, is not worth the stubs and the lost thinking.
const SMALLEST_EVICTION: u64 = 5_000;
/// An eviction also brings misses, and its session may end before it has paid, so it counts as this many rewrites.
const PATIENCE: f64 = 1.5;
/// An answer to the client's compaction must leave this much of the usable window free.
const HEADROOM_PERCENT: u64 = 20;

/// The client ends a turn as thrashing after compactions on three requests in a row.
const FEWEST_REQUESTS_BETWEEN: usize = 3;
/// What the user has put back is left alone for this many requests.
const REQUESTS_AFTER_UNDO: usize = 20;
/// One large result can change the answer, so the question is put at least this often.
const LONGEST_WAIT: usize = 10;
/// Fewer misses may be bad luck.
const FEWEST_MISSES_TO_STOP: usize = 3;

/// The client may summarise a context of this size by itself, after about 54 idle minutes.
const SUMMARISED_WHEN_IDLE: u64 = 200_000;
const IDLE_BEFORE_SUMMARY: Millis = 50 * MINUTE;

/// What the autopilot knows of a context before a request, beside what an eviction would free.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    pub is_mid_turn: bool,
    /// The turn began with thinking, on a model that stops thinking for the turn if that is taken away.
    pub needs_its_thinking: bool,
    /// Requests since the last attempt to change the context, or the client's own compaction.
    pub since_change: Option<usize>,
    /// That change was the user putting something back.
    pub was_put_back: bool,
    pub is_losing_money: bool,
    /// Since the last request.
    pub idle: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Evict,
    /// Ask again after this many requests, or when the turn ends or the cache goes cold.
    Wait(usize),
    /// An eviction is due, but those made so far have cost more in misses than they saved.
    Stop,
}

impl Moment {
    /// `chance` is only worked out if the answer depends on it.
    pub fn rule(&self, rates: &Rates, chance: impl FnOnce() -> Chance) -> Ruling {
        let pause = match (self.was_put_back, self.is_mid_turn) {
            (true, _) => REQUESTS_AFTER_UNDO,
            (false, true) => FEWEST_REQUESTS_BETWEEN,
            (false, false) => 1,
        };
        if let Some(since) = self.since_change.filter(|since| *since < pause) {
            return Ruling::Wait(pause - since);
        }
        if self.is_mid_turn && self.needs_its_thinking {
            return Ruling::Wait(LONGEST_WAIT);
        }
        let mut chance = chance();
        // In a turn, the request that finds the cache cold is under way before a change can be made.
        chance.cache_is_cold &= !self.is_mid_turn;
        let averts_summary = !self.is_mid_turn && chance.longest_idle().is_some_and(|longest| self.idle >= longest);
        match chance.pays(rates) {
            _ if averts_summary => Ruling::Evict,
            true if self.is_losing_money => Ruling::Stop,
            true => Ruling::Evict,
            false => Ruling::Wait(chance.requests_until_it_may_pay(rates)),
        }
    }
}

/// Models before 4.6 think only if the turn in progress begins with thinking.
pub fn thinks_manually(model: &str) -> bool {
    ModelName::parse(model).is_some_and(|name| name.version < (4, 6))
}

/// Asked when the next eviction is due, by which time the earlier ones should have paid for themselves.
pub fn is_losing_money(net_usd: f64, misses: usize) -> bool {
    misses >= FEWEST_MISSES_TO_STOP && net_usd < 0.0
}

/// An eviction that could be made now.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Chance {
    /// The coming request, without and with it.
    pub tokens_before: u64,
    pub tokens_after: u64,
    /// The start of the context, which stays cached.
    pub unchanged_tokens: u64,
    /// The tokens that would leave, each times the requests that have carried it since the last rewrite.
    pub carried: u64,
    pub cache_is_cold: bool,
}

impl Chance {
    pub(super) fn of(situation: &Situation, verdicts: &[Verdict]) -> Self {
        let mut chance = Self { cache_is_cold: situation.cache_is_cold, ..Self::default() };
        for (entry, verdict) in situation.entries.iter().zip(verdicts) {
            let left = verdict.leaves(entry);
            chance.tokens_before += entry.tokens;
            chance.tokens_after += left;
            chance.carried += (entry.tokens - left) * entry.carriers;
            if entry.profile.place == Place::Fixed {
                chance.unchanged_tokens += entry.tokens;
            }
        }
        chance
    }

    /// Whether it would pay on a cold cache.
    pub fn is_worthwhile(&self) -> bool {
        let freed = self.tokens_before.saturating_sub(self.tokens_after);
        self.carried > 0 && freed >= SMALLEST_EVICTION.max(self.tokens_before / 10)
    }

    /// Nobody knows how long a session will go on. Paying for an eviction once carrying has cost as much
    /// keeps the two costs equal, which is where their sum is least for a context that grows steadily. It
    /// also rules out thrashing: rewrites never cost more than what they remove had cost already.
    pub fn pays(&self, rates: &Rates) -> bool {
        self.is_worthwhile() && (self.cache_is_cold || rates.carrying(self.carried) >= self.hurdle(rates))
    }

    /// After this long a pause it is to be made whatever it costs, to get in before the client's summary.
    pub fn longest_idle(&self) -> Option<Millis> {
        (self.tokens_before >= SUMMARISED_WHEN_IDLE && self.is_worthwhile()).then_some(IDLE_BEFORE_SUMMARY)
    }

    /// What carrying must have cost.
    fn hurdle(&self, rates: &Rates) -> f64 {
        PATIENCE * rates.rewriting(self.tokens_after.saturating_sub(self.unchanged_tokens))
    }

    /// As if all messages were dead weight from now on.
    fn requests_until_it_may_pay(&self, rates: &Rates) -> usize {
        let messages = self.tokens_before.saturating_sub(self.unchanged_tokens).max(1);
        let requests = (self.hurdle(rates) - rates.carrying(self.carried)) / rates.carrying(messages);
        (requests as usize).clamp(2, LONGEST_WAIT)
    }
}

/// Whether a context of this size leaves room to go on working, where the client compacts at `limit`.
pub fn is_enough(tokens: u64, limit: u64) -> bool {
    tokens * 100 <= limit * (100 - HEADROOM_PERCENT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Lifetime;

    #[test]
    fn it_evicts_when_cold_or_once_carrying_has_cost_more_than_a_rewrite() {
        let rates = Rates::new(None, &Default::default(), Lifetime::OneHour);
        let warm = Chance {
            tokens_before: 100_000,
            tokens_after: 40_000,
            unchanged_tokens: 20_000,
            carried: 569_000,
            cache_is_cold: false,
        };
        let cold = Chance { cache_is_cold: true, ..warm };
        assert!(!warm.pays(&rates), "a rewrite of 20K costs as much as reading 380K, and counts as 570K");
        assert!(Chance { carried: 571_000, ..warm }.pays(&rates));
        assert!(cold.pays(&rates));
        assert!(!Chance { carried: 0, ..cold }.pays(&rates), "never twice without a request in between");
        assert!(!Chance { tokens_after: 91_000, ..cold }.pays(&rates), "never for a sliver");
    }

    #[test]
    fn in_mid_turn_it_stays_clear_of_the_thrashing_breaker_and_of_manual_thinking() {
        let rates = Rates::new(None, &Default::default(), Lifetime::OneHour);
        let due = Chance { tokens_before: 100_000, carried: 1_000_000, ..Chance::default() };
        let rule = |moment: Moment| moment.rule(&rates, || due);
        let mid_turn = Moment { is_mid_turn: true, ..Moment::default() };
        assert_eq!(rule(mid_turn), Ruling::Evict);
        assert_eq!(rule(Moment { since_change: Some(1), ..mid_turn }), Ruling::Wait(2));
        assert_eq!(rule(Moment { since_change: Some(3), ..mid_turn }), Ruling::Evict);
        assert_eq!(rule(Moment { since_change: Some(3), was_put_back: true, ..mid_turn }), Ruling::Wait(17));
        assert_ne!(rule(Moment { needs_its_thinking: true, ..mid_turn }), Ruling::Evict);
        assert_eq!(rule(Moment { needs_its_thinking: true, ..Moment::default() }), Ruling::Evict);
        assert_eq!(rule(Moment { is_losing_money: true, ..mid_turn }), Ruling::Stop);
    }

    #[test]
    fn a_large_context_is_evicted_before_the_client_summarises_it_in_a_pause() {
        let rates = Rates::new(None, &Default::default(), Lifetime::OneHour);
        let evicts = |tokens_before, minutes: i64| {
            let chance = Chance { tokens_before, tokens_after: 100_000, carried: 1, ..Chance::default() };
            Moment { idle: minutes * MINUTE, ..Moment::default() }.rule(&rates, || chance) == Ruling::Evict
        };
        assert_eq!([evicts(250_000, 49), evicts(250_000, 50), evicts(150_000, 50)], [false, true, false]);
    }
}
