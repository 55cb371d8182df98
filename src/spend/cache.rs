//! The prompt cache: when it expires, what losing it costs, and when an eviction pays for rewriting it.

use serde::Serialize;

use super::Tariff;
use crate::format;
use crate::model::{Charge, Lifetime, Millis};

/// What one token costs to read from the cache and to write to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rates {
    read: f64,
    write: f64,
    /// For an unpriced model they are only in the usual proportion, which is enough to decide by.
    in_dollars: bool,
}

impl Rates {
    /// For a request like `last`.
    pub fn new(tariff: Option<&Tariff>, last: &Charge, lifetime: Lifetime) -> Self {
        let prices = tariff.map(|tariff| tariff.per_token(last));
        let (read, write_5m, write_1h) =
            prices.map_or((0.1, 1.25, 2.0), |price| (price.read, price.write_5m, price.write_1h));
        let write = if lifetime == Lifetime::OneHour { write_1h } else { write_5m };
        Self { read, write, in_dollars: prices.is_some() }
    }

    /// What it costs to carry these tokens through one request.
    pub fn carrying(&self, tokens: u64) -> f64 {
        tokens as f64 * self.read
    }

    /// What writing these tokens again costs above reading them.
    pub fn rewriting(&self, tokens: u64) -> f64 {
        tokens as f64 * (self.write - self.read).max(0.0)
    }

    pub fn are_in_dollars(&self) -> bool {
        self.in_dollars
    }

    fn dollars(&self, amount: f64) -> Option<f64> {
        self.in_dollars.then_some(amount)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CacheClock {
    pub expires_at: Millis,
    pub rates: Rates,
    /// The size of the coming request.
    pub tokens: u64,
}

impl CacheClock {
    pub fn is_cold(&self, now: Millis) -> bool {
        now >= self.expires_at
    }

    /// How much more the coming request costs once the cache has expired. None if unpriced.
    pub fn going_cold_usd(&self) -> Option<f64> {
        self.rates.dollars(self.rates.rewriting(self.tokens))
    }

    /// `cache warm for 52m` or `cache cold`.
    pub fn describe(&self, now: Millis) -> String {
        if self.is_cold(now) {
            "cache cold".to_owned()
        } else {
            format!("cache warm for {}", format::span(self.expires_at - now))
        }
    }

    /// For an eviction that frees `freed` tokens and leaves the first `unchanged` cached. None if it frees nothing.
    pub fn payback(&self, freed: u64, unchanged: u64, now: Millis) -> Option<Payback> {
        let rewritten = if self.is_cold(now) { 0 } else { self.tokens.saturating_sub(freed + unchanged) };
        let (cost, saving) = (self.rates.rewriting(rewritten), self.rates.carrying(freed));
        (freed > 0).then(|| Payback {
            cost_usd: self.rates.dollars(cost),
            saves_usd: self.rates.dollars(saving),
            requests: if cost > 0.0 { (cost / saving).ceil() as u64 } else { 0 },
        })
    }
}

/// What an eviction costs and brings. The dollars are None for an unpriced model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Payback {
    /// For rewriting the cache, once. Zero on a cold cache.
    pub cost_usd: Option<f64>,
    /// On every request.
    pub saves_usd: Option<f64>,
    /// After this many requests it has paid for itself.
    pub requests: u64,
}

impl Payback {
    /// `costs ~$0.42, pays back in 7 requests`, or `costs nothing extra`.
    pub fn describe(&self) -> String {
        let requests = format::count(self.requests as usize, "request");
        match self.cost_usd {
            _ if self.requests == 0 => "costs nothing extra".to_owned(),
            Some(cost) => format!("costs ~{}, pays back in {requests}", format::dollars(cost)),
            None => format!("pays back in ~{requests}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context::Models;
    use crate::model::clock::HOUR;

    fn clock(model: &str) -> CacheClock {
        let tariff = Tariff::of(&Models::new(&Default::default()).unwrap(), model);
        let rates = Rates::new(tariff.as_ref(), &Charge::default(), Lifetime::OneHour);
        CacheClock { expires_at: HOUR, rates, tokens: 200_000 }
    }

    #[test]
    fn an_eviction_pays_for_the_rewrite_only_while_the_cache_is_warm() {
        let clock = clock("claude-opus-4-7");
        assert_eq!(format::dollars(clock.going_cold_usd().unwrap()), "$1.90");
        assert_eq!(clock.payback(140_000, 20_000, 0).unwrap().describe(), "costs ~$0.38, pays back in 6 requests");
        assert_eq!(clock.payback(140_000, 20_000, HOUR).unwrap().describe(), "costs nothing extra");
        assert_eq!(clock.payback(0, 20_000, 0), None);
    }

    #[test]
    fn an_unpriced_model_gets_no_dollars() {
        let clock = clock("claude-opus-9");
        assert_eq!(clock.going_cold_usd(), None);
        assert_eq!(clock.payback(140_000, 20_000, 0).unwrap().describe(), "pays back in ~6 requests");
    }
}
