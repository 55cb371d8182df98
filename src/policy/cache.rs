//! The cache saver: which lifetime to ask for, and how long to keep an idle cache alive.

use serde::{Deserialize, Serialize};

use crate::format;
use crate::model::clock::MINUTE;
use crate::model::{Lifetime, Millis};
use crate::spend::Rates;

/// No cache is kept alive for longer than this, whatever it would save.
pub const LONGEST_RENEWAL: Millis = 4 * 60 * MINUTE;
/// A renewal sends one line and gets a word back, which costs about as much as reading this many tokens.
const RENEWAL_TOKENS: u64 = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CachePlan {
    pub lifetime: Lifetime,
    /// The most in one pause.
    pub renewals: u32,
    /// The most that they may cost in one pause.
    pub budget_usd: f64,
}

/// A cache that nothing is using.
#[derive(Debug, Clone, Copy)]
pub struct IdleCache {
    pub tokens: u64,
    pub rates: Rates,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Renewal {
    /// Ask again at this time, unless a request comes first.
    NotBefore(Millis),
    Now,
    /// Let it lapse. Evicting then costs nothing extra.
    GiveUp,
}

/// What renewing does to one pause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bridged {
    pub renewals: u32,
    pub cost_usd: f64,
    pub stays_warm: bool,
}

impl IdleCache {
    fn renewal_usd(&self) -> f64 {
        self.rates.carrying(self.tokens + RENEWAL_TOKENS)
    }
}

impl CachePlan {
    /// `a 1h cache, renewed up to 2 times in a pause, for at most $2.00`.
    pub fn describe(&self) -> String {
        if self.renewals == 0 {
            return format!("a {} cache, never renewed", self.lifetime);
        }
        let (times, budget) = (format::count(self.renewals as usize, "time"), format::dollars(self.budget_usd));
        format!("a {} cache, renewed up to {times} in a pause, for at most {budget}", self.lifetime)
    }

    /// For a session that has another lifetime: it is kept alive for about as long.
    pub fn for_lifetime(self, lifetime: Lifetime) -> Self {
        let renewals = Millis::from(self.renewals + 1) * self.lifetime.millis() / lifetime.millis();
        Self { lifetime, renewals: (renewals as u32).saturating_sub(1), ..self }
    }

    /// Long enough before the end for a slow request to arrive.
    fn interval(&self) -> Millis {
        self.lifetime.millis() - self.lifetime.millis().min(20 * MINUTE) / 10
    }

    /// All the renewals of one pause never cost more than losing the cache would, nor more than the budget.
    fn allowed(&self, cache: &IdleCache) -> u32 {
        let affordable = cache.rates.rewriting(cache.tokens).min(self.budget_usd) / cache.renewal_usd();
        if cache.rates.are_in_dollars() { self.renewals.min(affordable as u32) } else { 0 }
    }

    /// For a cache that was last used or renewed at `used_at`, after `made` renewals in this pause.
    pub fn renewal(&self, cache: &IdleCache, used_at: Millis, made: u32, now: Millis) -> Renewal {
        if now < used_at + self.interval() {
            Renewal::NotBefore(used_at + self.interval())
        } else if made < self.allowed(cache) && !self.lifetime.has_lapsed(now - used_at) {
            Renewal::Now
        } else {
            Renewal::GiveUp
        }
    }

    /// What following [`Self::renewal`] through a pause of this length comes to.
    pub fn bridge(&self, cache: &IdleCache, idle: Millis) -> Bridged {
        let renewals = (idle / self.interval()).clamp(0, self.allowed(cache).into()) as u32;
        let stays_warm = !self.lifetime.has_lapsed(idle - Millis::from(renewals) * self.interval());
        Bridged { renewals, cost_usd: f64::from(renewals) * cache.renewal_usd(), stays_warm }
    }
}

/// A user's history, as far as the choice of a plan depends on it.
#[derive(Debug, Clone, Default)]
pub struct Pauses {
    /// What writing all new tokens would cost, for each of `LIFETIMES`.
    writing_usd: [f64; 2],
    long: Vec<Pause>,
}

#[derive(Debug, Clone, Copy)]
struct Pause {
    idle: Millis,
    wanted: u64,
    caches: [IdleCache; 2],
}

/// No plan does anything in a shorter one.
const SHORTEST_PAUSE: Millis = 4 * MINUTE;
const LIFETIMES: [Lifetime; 2] = [Lifetime::FiveMinutes, Lifetime::OneHour];

impl Pauses {
    /// Tokens that are written to the cache whatever the plan.
    pub fn note_writing(&mut self, tokens: u64, rates: impl Fn(Lifetime) -> Rates) {
        for (usd, lifetime) in self.writing_usd.iter_mut().zip(LIFETIMES) {
            *usd += rates(lifetime).rewriting(tokens);
        }
    }

    /// A cache of `tokens` lay idle, and then `wanted` of them were sent again.
    pub fn note_pause(&mut self, idle: Millis, tokens: u64, wanted: u64, rates: impl Fn(Lifetime) -> Rates) {
        if idle >= SHORTEST_PAUSE {
            let caches = LIFETIMES.map(|lifetime| IdleCache { tokens, rates: rates(lifetime) });
            self.long.push(Pause { idle, wanted, caches });
        }
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.writing_usd = [0, 1].map(|index| self.writing_usd[index] + other.writing_usd[index]);
        self.long.extend(other.long);
        self
    }

    /// The plan that would have cost least. None with no history.
    pub fn best_plan(&self, budget_usd: f64) -> Option<CachePlan> {
        let mut costed = Vec::new();
        for (index, lifetime) in LIFETIMES.into_iter().enumerate().filter(|_| !self.long.is_empty()) {
            for renewals in 0..=(LONGEST_RENEWAL / lifetime.millis()) as u32 {
                let plan = CachePlan { lifetime, renewals, budget_usd };
                let pauses: f64 = self.long.iter().map(|pause| pause.cost(&plan, &pause.caches[index])).sum();
                costed.push((self.writing_usd[index] + pauses, plan));
            }
        }
        costed.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, plan)| plan)
    }
}

impl Pause {
    fn cost(&self, plan: &CachePlan, cache: &IdleCache) -> f64 {
        let bridged = plan.bridge(cache, self.idle);
        bridged.cost_usd + if bridged.stays_warm { 0.0 } else { cache.rates.rewriting(self.wanted) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context::Models;
    use crate::model::Charge;
    use crate::spend::Tariff;

    fn rates(lifetime: Lifetime) -> Rates {
        let tariff = Tariff::of(&Models::new(&Default::default()).unwrap(), "claude-opus-4-7");
        Rates::new(tariff.as_ref(), &Charge::default(), lifetime)
    }

    fn plan_for(idle: Millis) -> (Lifetime, u32) {
        let mut pauses = Pauses::default();
        for _ in 0..10 {
            pauses.note_pause(idle, 100_000, 100_000, rates);
        }
        pauses.note_pause(Millis::MAX, 100_000, 0, rates);
        pauses.note_writing(220_000, rates);
        pauses.best_plan(2.0).map(|plan| (plan.lifetime, plan.renewals)).unwrap()
    }

    #[test]
    fn the_plan_follows_the_users_pauses() {
        assert_eq!(plan_for(MINUTE), (Lifetime::FiveMinutes, 0));
        assert_eq!(plan_for(6 * MINUTE), (Lifetime::FiveMinutes, 1));
        assert_eq!(plan_for(40 * MINUTE), (Lifetime::OneHour, 0));
        assert_eq!(plan_for(150 * MINUTE), (Lifetime::OneHour, 2));
        assert_eq!(plan_for(900 * MINUTE), (Lifetime::FiveMinutes, 0));
        assert_eq!(Pauses::default().best_plan(2.0), None);
    }

    #[test]
    fn renewals_stop_at_the_budget_and_at_the_cost_of_losing_the_cache() {
        let cache = IdleCache { tokens: 199_000, rates: rates(Lifetime::FiveMinutes) };
        for (budget_usd, expected) in [(0.35, 3), (50.0, 11)] {
            let plan = CachePlan { lifetime: Lifetime::FiveMinutes, renewals: 48, budget_usd };
            let (mut used_at, mut made, mut now) = (0, 0, 0);
            loop {
                match plan.renewal(&cache, used_at, made, now) {
                    Renewal::NotBefore(time) => now = time,
                    Renewal::Now => (used_at, made) = (now, made + 1),
                    Renewal::GiveUp => break,
                }
            }
            assert_eq!((made, plan.bridge(&cache, Millis::MAX).renewals), (expected, expected));
            assert_eq!(plan.renewal(&cache, 0, 0, 5 * MINUTE), Renewal::GiveUp, "a lapsed cache is not rebuilt");
        }
    }
}
