//! What a record says that a response cost.

use super::lines::short_hash;
use super::wire;
use crate::model::{Charge, Millis, Usage};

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

impl Usage {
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
