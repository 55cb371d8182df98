//! What a record says that a response cost.

use super::wire;
use crate::model::{Charge, Millis, Usage};

/// Bedrock's inference profiles that keep a request within one part of the world.
const REGIONS: [&str; 8] = ["us", "us-gov", "eu", "apac", "jp", "au", "ca", "in"];

/// What one line of a response says it cost.
pub struct Billed<'a> {
    pub model: &'a str,
    /// The call whose input is the conversation's context.
    pub main: Charge,
    /// Earlier iterations and advisor calls, with their models.
    pub others: Vec<(&'a str, Charge)>,
}

impl Billed<'_> {
    /// A gateway reported nothing, or the client has written an old row again.
    pub fn is_empty(&self) -> bool {
        self.main.usage == Usage::default() && self.others.is_empty()
    }

    /// Each iteration's key is the response's plus its number.
    pub fn set_key(&mut self, key: u64) {
        for charge in self.others.iter_mut().map(|(_, charge)| charge).chain([&mut self.main]) {
            charge.key = charge.key.wrapping_add(key);
        }
    }
}

/// The charges lack the response's key. None for synthetic rows, and for those of a copy.
pub fn billed<'a>(record: &'a wire::Record, fallback_time: Millis) -> Option<Billed<'a>> {
    let message = record.message.get().filter(|_| record.kind.is("assistant"))?;
    let usage = message.usage.get()?;
    let model = message.model.get().unwrap_or("unknown");
    if model == "<synthetic>" || (usage.is_zero() && is_zeroed_by_a_copy(usage, model)) {
        return None;
    }
    let searches = usage.server_tool_use.get().map_or(0, |tools| tools.web_search_requests.0);
    let whole = Charge {
        key: 0,
        time: record.time().unwrap_or(fallback_time),
        usage: Usage::from_wire(usage),
        web_searches: searches.try_into().unwrap_or(u16::MAX),
        fast: usage.speed.is("fast"),
        regional: usage.inference_geo.is("us") || is_regional(model) || is_regional(record.requested_model.or_empty()),
        output_final: message.stop_reason.get().is_some(),
    };
    let mut billed = Billed { model, main: whole, others: Vec::new() };
    let steps = &usage.iterations.0;
    let is_answer = |step: &wire::Usage| step.kind.is("message") || step.kind.is("fallback_message");
    let answer = steps.iter().rposition(|step| step.get().is_some_and(is_answer));
    if steps.len() < 2 || answer.is_none() || usage.is_zero() {
        return Some(billed);
    }
    // An attempt that was declined before any output is free, but for a few reasons that usage does not give.
    let fell_back = steps.iter().any(|step| step.get().is_some_and(|step| step.kind.is("fallback_message")));
    for (index, step) in steps.iter().enumerate() {
        let Some(step) = step.get() else { continue };
        let model = step.model.get().unwrap_or(model);
        let charge = Charge { key: index as u64, usage: Usage::from_wire(step), ..whole };
        if Some(index) == answer {
            (billed.model, billed.main) = (model, charge);
        } else if !(fell_back && charge.usage.output == 0) {
            let fast = whole.fast && !step.kind.is("advisor_message");
            billed.others.push((model, Charge { web_searches: 0, fast, ..charge }));
        }
    }
    Some(billed)
}

/// Copies that version 0.1.0 wrote have no mark. It left only the four counts, where the client adds more fields.
fn is_zeroed_by_a_copy(usage: &wire::Usage, model: &str) -> bool {
    usage.copied.0 || (usage.cache_creation.get().is_none() && model.contains("claude"))
}

/// Such as `eu.anthropic.claude-…`, alone or at the end of an ARN.
fn is_regional(model: &str) -> bool {
    let Some((before, after)) = model.split_once('.') else { return false };
    let region = before.rsplit('/').next().unwrap_or(before);
    after.starts_with("anthropic.") && REGIONS.contains(&region)
}

impl wire::Usage<'_> {
    fn is_zero(&self) -> bool {
        let counts =
            [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens, self.output_tokens];
        counts.iter().all(|count| count.0 == 0)
    }
}

impl Usage {
    fn from_wire(usage: &wire::Usage) -> Self {
        // A row that the client writes again keeps its split, and nothing else.
        if usage.is_zero() {
            return Self::default();
        }
        let split = usage.cache_creation.get();
        let short = split.map_or(0, |split| split.ephemeral_5m_input_tokens.0);
        let long = split.map_or(0, |split| split.ephemeral_1h_input_tokens.0);
        let written = match usage.cache_creation_input_tokens.0 {
            0 => short + long,
            total => total,
        };
        let write_1h = long.min(written);
        Self {
            input: usage.input_tokens.0,
            write_5m: written - write_1h,
            write_1h,
            read: usage.cache_read_input_tokens.0,
            output: usage.output_tokens.0,
        }
    }
}
