//! List prices. A model that the table lacks has no cost at all, which is not a cost of zero.

use chrono::NaiveTime;

use crate::context::{LongContext, ModelName, Models, Price};
use crate::model::{Charge, Millis, Usage};

const PER_TOKEN: f64 = 1e-6;
const REGIONAL_FACTOR: f64 = 1.1;
const FIRST_WITH_REGIONAL_PREMIUM: (u32, u32) = (4, 5);
const WEB_SEARCH_USD: f64 = 0.01;

/// All that one model's charges depend on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tariff {
    price: Price,
    fast: f64,
    regional: f64,
    is_always_regional: bool,
    /// With the time at which it ended.
    long_context: Option<(LongContext, Millis)>,
}

impl Tariff {
    pub fn of(models: &Models, model: &str) -> Option<Self> {
        let settings = models.get(model)?.settings;
        let end = |tier: &LongContext| {
            tier.until.map_or(Millis::MAX, |day| day.and_time(NaiveTime::MIN).and_utc().timestamp_millis())
        };
        let has_premium = ModelName::parse(model).is_none_or(|name| name.version >= FIRST_WITH_REGIONAL_PREMIUM);
        Some(Self {
            regional: if has_premium { REGIONAL_FACTOR } else { 1.0 },
            is_always_regional: models.all_regional,
            price: settings.price?,
            fast: settings.fast.unwrap_or(1.0),
            long_context: settings.long_context.map(|tier| (tier, end(&tier))),
        })
    }

    /// Dollars for one token of each kind in this request.
    pub fn per_token(&self, charge: &Charge) -> Price {
        let speed = if charge.fast { self.fast } else { 1.0 };
        let place = if charge.regional || self.is_always_regional { self.regional } else { 1.0 };
        let factor = PER_TOKEN * speed * place;
        let tier = self.long_context.filter(|(tier, end)| charge.usage.context() > tier.above && charge.time < *end);
        let (input, output) = tier.map_or((factor, factor), |(tier, _)| (factor * tier.input, factor * tier.output));
        Price {
            input: self.price.input * input,
            write_5m: self.price.write_5m * input,
            write_1h: self.price.write_1h * input,
            read: self.price.read * input,
            output: self.price.output * output,
        }
    }

    pub fn cost(&self, charge: &Charge) -> f64 {
        let (price, usage) = (self.per_token(charge), &charge.usage);
        usage.read as f64 * price.read
            + uncached_cost(&price, usage)
            + usage.output as f64 * price.output
            + f64::from(charge.web_searches) * WEB_SEARCH_USD
    }
}

/// What the input that was not read from the cache cost.
pub fn uncached_cost(price: &Price, usage: &Usage) -> f64 {
    usage.input as f64 * price.input + usage.write_5m as f64 * price.write_5m + usage.write_1h as f64 * price.write_1h
}

/// The cost of one ordinary request made at `time`. None if the model is unpriced.
pub fn cost(models: &Models, model: &str, usage: Usage, time: Millis) -> Option<f64> {
    Some(Tariff::of(models, model)?.cost(&Charge { usage, time, ..Charge::default() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2026-03-13 00:00 UTC.
    const TIERS_ENDED: Millis = 1_773_360_000_000;

    #[test]
    fn every_surcharge_applies_where_it_should() {
        let models = Models::new(&Default::default()).unwrap();
        let usage = Usage { input: 1_000, write_5m: 2_000, write_1h: 4_000, read: 93_000, output: 1_000 };
        let plain = Charge { usage, time: TIERS_ENDED, ..Charge::default() };
        let long = Charge { usage: Usage { input: 200_001, output: 1_000, ..Usage::default() }, ..plain };
        for (model, charge, dollars) in [
            ("claude-opus-4-8", plain, 0.129),
            ("claude-opus-4-8", Charge { fast: true, ..plain }, 0.258),
            ("claude-opus-4-7", Charge { fast: true, ..plain }, 0.774),
            ("claude-opus-4-5", Charge { fast: true, ..plain }, 0.129),
            ("claude-opus-4-8", Charge { regional: true, web_searches: 2, ..plain }, 0.129 * 1.1 + 0.02),
            ("claude-opus-4-6", long, 1.025_005),
            ("claude-opus-4-6", Charge { time: TIERS_ENDED - 1, ..long }, 2.037_51),
            ("claude-sonnet-4-5", long, 1.222_506),
            ("claude-haiku-5-5", plain, 0.002_58),
            ("claude-haiku-5-5", long, 0.102_500_5),
        ] {
            let cost = Tariff::of(&models, model).unwrap().cost(&charge);
            assert!((cost - dollars).abs() < 1e-9, "{model} {charge:?}: {cost}");
        }
        assert_eq!(cost(&models, "claude-opus-9", usage, 0), None);
    }
}
