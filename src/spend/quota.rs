//! A subscription's five-hour and seven-day quota, from the client's own figures alone.

use serde::{Deserialize, Serialize};

use crate::context::Level;
use crate::format;
use crate::model::Millis;
use crate::model::clock::{DAY, HOUR, MINUTE};

/// Reset times this close are those of one period.
const SAME_RESET: Millis = 10 * MINUTE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    FiveHour,
    SevenDay,
}

impl Limit {
    pub const ALL: [Self; 2] = [Self::FiveHour, Self::SevenDay];

    /// From the client's name for it. It has others, which we don't show.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::FiveHour => "5h",
            Self::SevenDay => "7d",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::FiveHour => "5 hours",
            Self::SevenDay => "week",
        }
    }

    /// The period, and how much of the past makes the present pace. A whole day takes in the night.
    fn spans(self) -> (Millis, Millis) {
        match self {
            Self::FiveHour => (5 * HOUR, HOUR),
            Self::SevenDay => (7 * DAY, DAY),
        }
    }
}

/// One figure from the client.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub limit: Limit,
    /// From 0 to 100.
    pub percent: f64,
    pub resets_at: Millis,
}

/// How one limit has filled in its present period.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct QuotaLog {
    resets_at: Millis,
    /// Each rise, and when it was seen.
    rises: Vec<(Millis, f64)>,
}

impl QuotaLog {
    /// Takes in a reading, and returns whether it was news. Idle sessions repeat old figures, so within a
    /// period only a rise counts. A period that ends sooner is another account's, and counts only from a
    /// session that `is_active`.
    pub fn record(&mut self, reading: &Reading, is_active: bool, now: Millis) -> bool {
        let (period, pace_span) = reading.limit.spans();
        let is_possible =
            (now + 1..=now + period + HOUR).contains(&reading.resets_at) && (0.0..=1_000.0).contains(&reading.percent);
        if !is_possible {
            return false;
        }
        let later = reading.resets_at - self.resets_at;
        if later > SAME_RESET || (later < -SAME_RESET && is_active) {
            *self = Self { resets_at: reading.resets_at, rises: Vec::new() };
        } else if later < -SAME_RESET || self.rises.last().is_some_and(|(_, percent)| reading.percent <= *percent) {
            return false;
        }
        self.rises.push((now, reading.percent));
        let old = self.rises.partition_point(|(time, _)| *time <= now - pace_span);
        self.rises.drain(..old.saturating_sub(1));
        true
    }

    /// None once the period has been reset, until the client reports on the next.
    pub fn quota(&self, limit: Limit, now: Millis) -> Option<Quota> {
        let (seen_at, percent) = self.rises.last().copied().filter(|_| now < self.resets_at)?;
        let (period, pace_span) = limit.spans();
        let opened = self.resets_at - period;
        let from = opened.max(now - pace_span);
        // A few minutes of work say nothing about the rest of the period.
        let forecast = (now - from >= pace_span / 6).then(|| {
            let pace = (percent - self.percent_at(from, opened)) / (now - from) as f64;
            let at_reset = percent + pace * (self.resets_at - now) as f64;
            match at_reset >= 100.0 {
                true => Forecast::RunsOutAt(now + ((100.0 - percent).max(0.0) / pace) as Millis),
                false => Forecast::PercentAtReset(at_reset),
            }
        });
        Some(Quota { limit, percent, resets_at: self.resets_at, seen_at, forecast })
    }

    /// Between two readings the use is taken to have risen evenly, from nothing when the period `opened`.
    fn percent_at(&self, time: Millis, opened: Millis) -> f64 {
        let next = self.rises.partition_point(|(seen, _)| *seen <= time);
        let (start, low) = next.checked_sub(1).map_or((opened, 0.0), |previous| self.rises[previous]);
        let risen = |(end, high): &(Millis, f64)| (high - low) * (time - start) as f64 / (end - start) as f64;
        low + self.rises.get(next).map_or(0.0, risen)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Quota {
    pub limit: Limit,
    pub percent: f64,
    pub resets_at: Millis,
    /// When it was last seen to rise.
    pub seen_at: Millis,
    /// At the present pace. None in a period's first minutes.
    pub forecast: Option<Forecast>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Forecast {
    RunsOutAt(Millis),
    PercentAtReset(f64),
}

impl Quota {
    pub fn began_at(&self) -> Millis {
        self.resets_at - self.limit.spans().0
    }

    pub fn level(&self) -> Level {
        match self.percent {
            ..80.0 => Level::Calm,
            ..95.0 => Level::Warning,
            _ => Level::Critical,
        }
    }

    /// `resets in 2h, runs out in ~40m` or `resets in 3d, at ~85% by then`.
    pub fn describe(&self, now: Millis) -> String {
        let reset = format!("resets in {}", format::span(self.resets_at - now));
        match self.forecast {
            _ if self.percent >= 100.0 => format!("used up, {reset}"),
            Some(Forecast::RunsOutAt(time)) => format!("{reset}, runs out in ~{}", format::span(time - now)),
            Some(Forecast::PercentAtReset(percent)) => format!("{reset}, at ~{percent:.0}% by then"),
            None => reset,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn five_hour(percent: f64, resets_at: Millis) -> Reading {
        Reading { limit: Limit::FiveHour, percent, resets_at }
    }

    #[test]
    fn stale_figures_never_win() {
        let mut log = QuotaLog::default();
        assert!(log.record(&five_hour(41.0, 5 * HOUR), false, HOUR));
        assert!(!log.record(&five_hour(12.0, 5 * HOUR + 1_000), true, 2 * HOUR), "lower, in the same period");
        assert_eq!(log.quota(Limit::FiveHour, 5 * HOUR), None, "unknown after the reset");
        assert!(log.record(&five_hour(3.0, 11 * HOUR), false, 6 * HOUR), "lower, in the next period");
        assert!(!log.record(&five_hour(41.0, 5 * HOUR), true, 6 * HOUR), "higher, in the last period");
        assert!(!log.record(&five_hour(70.0, 9 * HOUR), false, 6 * HOUR), "an idle session of another account");
        assert!(!log.record(&five_hour(9.0, 900 * HOUR), true, 6 * HOUR), "no five-hour period ends then");
        assert_eq!(log.quota(Limit::FiveHour, 6 * HOUR).unwrap().percent, 3.0);
    }

    #[test]
    fn the_forecast_follows_the_last_hour() {
        let mut log = QuotaLog::default();
        log.record(&five_hour(10.0, 5 * HOUR), true, HOUR);
        assert_eq!(log.quota(Limit::FiveHour, HOUR).unwrap().describe(HOUR), "resets in 4h, at ~50% by then");
        log.record(&five_hour(70.0, 5 * HOUR), true, 2 * HOUR);
        let said = [2 * HOUR, 4 * HOUR].map(|now| log.quota(Limit::FiveHour, now).unwrap().describe(now));
        assert_eq!(said, ["resets in 3h, runs out in ~30m", "resets in 1h, at ~70% by then"]);
    }
}
