//! The autopilot's rule. The mod and `simulate` both ask it, and nothing else decides.

use crate::spend::Rates;

/// Less than this, or than a tenth of the context, is not worth the stubs and the lost thinking.
const SMALLEST_EVICTION: u64 = 5_000;
/// An answer to the client's compaction must leave this much of the usable window free.
const HEADROOM_PERCENT: u64 = 20;

/// An eviction that could be made now, between two turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// Whether it would pay on a cold cache.
    pub fn is_worthwhile(&self) -> bool {
        let freed = self.tokens_before.saturating_sub(self.tokens_after);
        self.carried > 0 && freed >= SMALLEST_EVICTION.max(self.tokens_before / 10)
    }

    /// Nobody knows how long a session will go on. Paying for a rewrite once carrying has cost as much
    /// keeps the two costs equal, which is where their sum is least for a context that grows steadily. It
    /// also rules out thrashing: rewrites never cost more than what they remove had cost already.
    pub fn pays(&self, rates: &Rates) -> bool {
        let rewriting = rates.rewriting(self.tokens_after.saturating_sub(self.unchanged_tokens));
        self.is_worthwhile() && (self.cache_is_cold || rates.carrying(self.carried) >= rewriting)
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
    fn it_evicts_when_cold_or_once_carrying_has_cost_a_rewrite() {
        let rates = Rates::new(None, &Default::default(), Lifetime::OneHour);
        let warm = Chance {
            tokens_before: 100_000,
            tokens_after: 40_000,
            unchanged_tokens: 20_000,
            carried: 379_000,
            cache_is_cold: false,
        };
        let cold = Chance { cache_is_cold: true, ..warm };
        assert!(!warm.pays(&rates), "a rewrite of 20K costs as much as reading 380K");
        assert!(Chance { carried: 381_000, ..warm }.pays(&rates));
        assert!(cold.pays(&rates));
        assert!(!Chance { carried: 0, ..cold }.pays(&rates), "never twice without a request in between");
        assert!(!Chance { tokens_after: 91_000, ..cold }.pays(&rates), "never for a sliver");
    }
}
