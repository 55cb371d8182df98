//! The exact token figures of a response.

use serde::{Deserialize, Serialize};

use super::Millis;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub write_5m: u64,
    pub write_1h: u64,
    pub read: u64,
    pub output: u64,
}

impl Usage {
    pub fn context(&self) -> u64 {
        self.input + self.written() + self.read
    }

    /// Whether this can be the whole input of a request that holds about `expected` tokens. A gateway may report
    /// none of it, or only what was not cached, and then says nothing of the cache.
    pub fn covers(&self, expected: u64) -> bool {
        /// Less than the shortest system prompt.
        const SMALLEST_REQUEST: u64 = 100;
        self.read + self.written() > 0 || self.input >= SMALLEST_REQUEST.max(expected / 2)
    }

    pub fn written(&self) -> u64 {
        self.write_5m + self.write_1h
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.write_5m += other.write_5m;
        self.write_1h += other.write_1h;
        self.read += other.read;
        self.output += other.output;
    }
}

/// One billed model call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Charge {
    /// Equal wherever the response is repeated, in any file.
    pub key: u64,
    pub time: Millis,
    pub usage: Usage,
    pub web_searches: u16,
    pub fast: bool,
    /// Inference was kept within one region, which costs more.
    pub regional: bool,
    /// False where the client never wrote the final count, so `output` is a lower bound.
    pub output_final: bool,
}

impl Charge {
    /// Folds in another line of the same response: the largest output count is the right one. A gateway may give
    /// the input on one line only.
    pub fn merge(&mut self, other: &Self) {
        let (time, output_final) = (self.time.min(other.time), self.output_final || other.output_final);
        let output = self.usage.output.max(other.usage.output);
        let rank = |usage: &Usage| (usage.context() > 0, usage.output, usage.context());
        if rank(&other.usage) > rank(&self.usage) {
            *self = *other;
        }
        self.usage.output = output;
        (self.time, self.output_final) = (time, output_final);
    }
}
