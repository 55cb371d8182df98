//! How long the prompt cache lives.

use serde::{Deserialize, Serialize};

use super::clock::{HOUR, MINUTE};
use super::{Millis, Usage};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Lifetime {
    #[default]
    #[serde(rename = "5m")]
    #[strum(to_string = "5m")]
    FiveMinutes,
    #[serde(rename = "1h")]
    #[strum(to_string = "1h")]
    OneHour,
}

impl Lifetime {
    pub fn new(lasts_1h: bool) -> Self {
        if lasts_1h { Self::OneHour } else { Self::FiveMinutes }
    }

    /// As it is after a request. One that writes nothing tells nothing.
    pub fn after(self, usage: &Usage) -> Self {
        if usage.written() > 0 { Self::new(usage.write_1h > 0) } else { self }
    }

    pub fn millis(self) -> Millis {
        match self {
            Self::FiveMinutes => 5 * MINUTE,
            Self::OneHour => HOUR,
        }
    }

    /// Whether a cache that was last used this long ago is gone.
    pub fn has_lapsed(self, idle: Millis) -> bool {
        idle >= self.millis()
    }

    /// `usage` with all its writes made for this lifetime.
    pub fn imposed_on(self, usage: &Usage) -> Usage {
        let write_1h = if self == Self::OneHour { usage.written() } else { 0 };
        Usage { write_5m: usage.written() - write_1h, write_1h, ..*usage }
    }

    /// `usage` with this many tokens read from the cache and the rest of `context` written to it.
    pub fn reshape(self, usage: &Usage, context: u64, read: u64) -> Usage {
        let read = read.min(context);
        let is_cached = usage.read + usage.written() > 0;
        let input = if is_cached { usage.input.min(context - read) } else { context - read };
        let written = context - read - input;
        // One request can write with both lifetimes, and then keeps its proportion.
        let write_1h = match usage.written() {
            0 => written * u64::from(self == Self::OneHour),
            all => (u128::from(written) * u128::from(usage.write_1h) / u128::from(all)) as u64,
        };
        Usage { input, write_5m: written - write_1h, write_1h, read, output: usage.output }
    }
}
