//! What the evictions and compactions of a session have really saved.

use serde::{Deserialize, Serialize};

use super::Tariff;
use crate::context::{Conversation, MarkKind, Models, Request};
use crate::format;
use crate::model::{Charge, Kind, Lifetime, Millis};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    /// What carrying the evicted tokens would have cost.
    pub gross_usd: f64,
    pub rewrites_usd: f64,
    /// The requests that asked for something back, and carrying what came back.
    pub recalls_usd: f64,
    pub summaries_usd: f64,
    /// Requests that were smaller for it, but whose model has no price.
    pub unpriced_requests: u64,
}

impl Saving {
    /// Compares each request made after `since` with the one that would have been made without our
    /// rewrites. The client would have cut that one short at `compacts_at`, so no more is claimed past it.
    pub fn of(conversation: &Conversation, models: &Models, compacts_at: u64, since: Millis) -> Self {
        let (mut saving, mut lifetime) = (Self::default(), Lifetime::default());
        let (mut absent, mut recalled) = (0_u64, 0_u64);
        let mut marks = conversation.marks.iter().peekable();
        let mut recalls = recalls(conversation).into_iter().peekable();
        for (index, pair) in (1..).zip(conversation.requests.windows(2)) {
            let (previous, charge) = (&pair[0].response.charge, &pair[1].response.charge);
            lifetime = lifetime.after(&previous.usage);
            let (mut rewritten, mut came_back) = (false, 0);
            let mut is_warm = !lifetime.has_lapsed(charge.time - previous.time);
            while let Some(mark) = marks.next_if(|mark| mark.request <= index) {
                match mark.kind {
                    MarkKind::Rewrite => {
                        (rewritten, absent) = (true, absent.saturating_add_signed(mark.freed.unwrap_or(0)));
                    }
                    MarkKind::Compaction => (absent, recalled) = (0, 0),
                    MarkKind::ModelSwitch => is_warm = false,
                    _ => {}
                }
            }
            while let Some((_, tokens)) = recalls.next_if(|(time, _)| *time <= charge.time) {
                came_back += tokens;
            }
            recalled += came_back;
            let context = charge.usage.context();
            if context + absent > compacts_at + recalled {
                (absent, recalled) = (0, 0);
            }
            if charge.time <= since || (absent + recalled == 0 && !rewritten) {
                continue;
            }
            let Some(tariff) = Tariff::of(models, &pair[1].response.model) else {
                saving.unpriced_requests += 1;
                continue;
            };
            let cost = |context, read| {
                tariff.cost(&Charge { usage: lifetime.reshape(&charge.usage, context, read), ..*charge })
            };
            let mut read = charge.usage.read;
            if rewritten && is_warm {
                read = read.max(context.saturating_sub(new_tokens(conversation, &pair[1], previous)));
            }
            // Where the cache was lost anyway, what is absent would have been written, not read.
            let hit = u64::from(if rewritten { is_warm } else { read * 2 >= previous.usage.context() });
            let (paid, unbroken) = (cost(context, charge.usage.read), cost(context, read));
            saving.rewrites_usd += paid - unbroken;
            saving.gross_usd += cost(context + absent, read + absent * hit) - unbroken;
            let carried = recalled.saturating_sub(came_back) * hit;
            saving.recalls_usd += unbroken - cost(context.saturating_sub(recalled), read.saturating_sub(carried));
            if came_back > 0 {
                saving.recalls_usd += previous.usage.context() as f64 * tariff.per_token(charge).read
                    + previous.usage.output as f64 * tariff.per_token(charge).output;
            }
        }
        saving
    }

    pub fn net_usd(&self) -> f64 {
        self.gross_usd - self.rewrites_usd - self.recalls_usd - self.summaries_usd
    }

    /// `~$12.40 net: $15.00, less $2.10 for cache rewrites, $0.40 for recalls and $0.10 for summaries`.
    pub fn describe(&self) -> String {
        if self.unpriced_requests > 0 && self.gross_usd == 0.0 {
            return "unpriced".to_owned();
        }
        let [net, gross, rewrites, recalls, summaries] =
            [self.net_usd(), self.gross_usd, self.rewrites_usd, self.recalls_usd, self.summaries_usd]
                .map(format::dollars);
        format!(
            "~{net} net: {gross}, less {rewrites} for cache rewrites, {recalls} for recalls and {summaries} for summaries"
        )
    }
}

impl std::ops::AddAssign for Saving {
    fn add_assign(&mut self, other: Self) {
        self.gross_usd += other.gross_usd;
        self.rewrites_usd += other.rewrites_usd;
        self.recalls_usd += other.recalls_usd;
        self.summaries_usd += other.summaries_usd;
        self.unpriced_requests += other.unpriced_requests;
    }
}

/// What `request` would have had to write to the cache in any case.
fn new_tokens(conversation: &Conversation, request: &Request, previous: &Charge) -> u64 {
    let parts = conversation.context_of(request);
    let new = parts.iter().filter(|part| part.item.row.is_some() && !part.item.replayed);
    previous.usage.output + new.map(|part| part.tokens.count()).sum::<u64>()
}

/// When each result of our recall tool or command came, and its size.
fn recalls(conversation: &Conversation) -> Vec<(Millis, u64)> {
    let results = conversation.items.iter().filter(|item| item.block.kind == Kind::ToolResult && !item.replayed);
    let recalls = results.filter(|item| item.block.is_recall());
    recalls.map(|item| (item.time, conversation.estimator.block(&item.block))).collect()
}
