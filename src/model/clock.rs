//! The time, for everything outside the pure modules.

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

pub const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

pub fn now() -> Millis {
    chrono::Utc::now().timestamp_millis()
}
