//! The exact token figures of a response.

use serde::{Deserialize, Serialize};

use super::lines::short_hash;
use super::{Millis, wire};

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

    pub fn written(&self) -> u64 {
        self.write_5m + self.write_1h
    }

    fn from_wire(usage: &wire::Usage) -> Self {
        let written = usage.cache_creation_input_tokens.0;
        let write_1h = usage.cache_creation.get().map_or(0, |split| split.ephemeral_1h_input_tokens.0).min(written);
        Self {
            input: usage.input_tokens.0,
            write_5m: written - write_1h,
            write_1h,
            read: usage.cache_read_input_tokens.0,
            output: usage.output_tokens.0,
        }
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
    /// From `message.id`: equal wherever the response is repeated, in any file.
    pub key: u64,
    pub time: Millis,
    pub usage: Usage,
    pub web_searches: u16,
    pub fast: bool,
    pub us_only: bool,
    /// False where the client never wrote the final count, so `output` is a lower bound.
    pub output_final: bool,
}

impl Charge {
    /// Folds in another line of the same response: the largest output count is the right one.
    pub fn merge(&mut self, other: &Self) {
        let (time, output_final) = (self.time.min(other.time), self.output_final || other.output_final);
        if other.usage.output > self.usage.output {
            *self = *other;
        }
        (self.time, self.output_final) = (time, output_final);
    }
}

/// What one line of a response says it cost.
pub struct Billed<'a> {
    pub model: &'a str,
    /// The call whose input is the conversation's context.
    pub main: Charge,
    /// Earlier iterations and advisor calls, with their models.
    pub others: Vec<(&'a str, Charge)>,
}

/// None for what no model was paid for: synthetic rows, and rows rewritten with zero usage.
pub fn billed<'a>(record: &'a wire::Record, fallback_time: Millis) -> Option<Billed<'a>> {
    let message = record.message.get().filter(|_| record.kind.is("assistant"))?;
    let usage = message.usage.get()?;
    let model = message.model.get().unwrap_or("unknown");
    let total = Usage::from_wire(usage);
    if model == "<synthetic>" || total == Usage::default() {
        return None;
    }
    let id = message.id.get().or(record.uuid.get()).or(record.timestamp.get())?;
    let searches = usage.server_tool_use.get().map_or(0, |tools| tools.web_search_requests.0);
    let whole = Charge {
        key: short_hash(id.as_bytes()),
        time: record.time().unwrap_or(fallback_time),
        usage: total,
        web_searches: searches.try_into().unwrap_or(u16::MAX),
        fast: usage.speed.is("fast"),
        us_only: usage.inference_geo.is("us"),
        output_final: message.stop_reason.get().is_some(),
    };
    let last_message =
        usage.iterations.0.iter().rposition(|step| step.get().is_some_and(|step| step.kind.is("message")));
    let mut billed = Billed { model, main: whole, others: Vec::new() };
    if usage.iterations.0.len() > 1 && last_message.is_some() {
        for (index, step) in usage.iterations.0.iter().enumerate() {
            let Some(step) = step.get() else { continue };
            let charge = Charge { key: whole.key.wrapping_add(index as u64), usage: Usage::from_wire(step), ..whole };
            if Some(index) == last_message {
                billed.main = charge;
            } else {
                let fast = whole.fast && !step.kind.is("advisor_message");
                billed.others.push((step.model.get().unwrap_or(model), Charge { web_searches: 0, fast, ..charge }));
            }
        }
    }
    Some(billed)
}
