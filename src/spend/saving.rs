//! What the evictions and compactions of a session have really saved.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Tariff;
use crate::context::{Conversation, MarkKind, Miss, Models, Request};
use crate::format;
use crate::model::{Charge, Lifetime, Millis};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    /// What carrying the evicted tokens would have cost.
    pub gross_usd: f64,
    pub rewrites_usd: f64,
    /// For misses: the requests that went back for something, and carrying what came back.
    pub recalls_usd: f64,
    #[serde(default)]
    pub misses: u64,
    pub summaries_usd: f64,
    /// Requests that were smaller for it, but whose model has no price.
    pub unpriced_requests: u64,
}

impl Saving {
    /// Compares each request made after `since` with the one that would have been made without our
    /// rewrites. The client would have cut that one short at `compacts_at`, so no more is claimed past it.
    pub fn of(conversation: &Conversation, models: &Models, compacts_at: u64, since: Millis) -> Self {
        Tally::of(conversation, models, compacts_at, since).saving
    }

    /// Each miss with its share of `recalls_usd`, which is None until a priced request has carried it.
    pub fn misses(conversation: &Conversation, models: &Models, compacts_at: u64) -> Vec<(Miss, Option<f64>)> {
        Tally::of(conversation, models, compacts_at, Millis::MIN).misses
    }

    pub fn net_usd(&self) -> f64 {
        self.gross_usd - self.rewrites_usd - self.recalls_usd - self.summaries_usd
    }

    /// `saved ~$12.40 net: $15.00, less $2.10 for cache rewrites, $0.40 for 3 misses and $0.10 for summaries`.
    pub fn describe(&self) -> String {
        if self.unpriced_requests > 0 && self.gross_usd == 0.0 {
            return "saved an unknown amount, because the model is unpriced".to_owned();
        }
        let [net, gross, rewrites, recalls, summaries] =
            [self.net_usd().abs(), self.gross_usd, self.rewrites_usd, self.recalls_usd, self.summaries_usd]
                .map(format::dollars);
        let misses = if self.misses == 1 { "1 miss".to_owned() } else { format!("{} misses", self.misses) };
        let costs = format!("{rewrites} for cache rewrites, {recalls} for {misses} and {summaries} for summaries");
        if self.net_usd() < 0.0 {
            format!("cost ~{net} more than it saved: {costs}, against {gross}")
        } else {
            format!("saved ~{net} net: {gross}, less {costs}")
        }
    }
}

/// Goes through a conversation's requests, beside those that would have been made without us.
struct Tally<'a> {
    conversation: &'a Conversation,
    saving: Saving,
    misses: Vec<(Miss, Option<f64>)>,
    /// The misses whose content the real context holds and the other would not.
    carried: Range<usize>,
    /// What the other context holds and the real one does not.
    absent: u64,
    lifetime: Lifetime,
}

/// What happened between a request and the one before.
struct Gap {
    was_rewritten: bool,
    /// The cache would have lasted, had we done nothing.
    is_warm: bool,
}

impl<'a> Tally<'a> {
    fn of(conversation: &'a Conversation, models: &Models, compacts_at: u64, since: Millis) -> Self {
        let misses = conversation.misses().into_iter().map(|miss| (miss, None)).collect();
        let (saving, lifetime) = (Saving::default(), Lifetime::default());
        let mut tally = Self { conversation, saving, misses, carried: 0..0, absent: 0, lifetime };
        for (index, request) in conversation.requests.iter().enumerate().skip(1) {
            let gap = tally.cross_gap(index, compacts_at);
            let differs = gap.was_rewritten || tally.absent > 0 || !tally.carried.is_empty();
            if request.time() <= since || !differs {
                continue;
            }
            match Tariff::of(models, &request.response.model) {
                Some(tariff) => tally.compare(index, &gap, &tariff),
                None => tally.saving.unpriced_requests += 1,
            }
        }
        tally
    }

    fn cross_gap(&mut self, index: usize, compacts_at: u64) -> Gap {
        let Conversation { requests, marks, .. } = self.conversation;
        let (previous, request) = (&requests[index - 1], &requests[index]);
        self.lifetime = self.lifetime.after(&previous.response.charge.usage);
        let mut gap =
            Gap { was_rewritten: false, is_warm: !self.lifetime.has_lapsed(request.time() - previous.time()) };
        let first_mark = marks.partition_point(|mark| mark.request < index);
        for mark in marks[first_mark..].iter().take_while(|mark| mark.request == index) {
            match mark.kind {
                MarkKind::Rewrite => {
                    gap.was_rewritten = true;
                    self.absent = self.absent.saturating_add_signed(mark.freed.unwrap_or(0));
                }
                MarkKind::Compaction => self.start_afresh(),
                MarkKind::ModelSwitch => gap.is_warm = false,
                _ => {}
            }
        }
        self.carried.end = self.misses.partition_point(|(miss, _)| miss.request < index);
        let returned: u64 = self.misses[self.carried.clone()].iter().map(|(miss, _)| miss.tokens).sum();
        if request.context() + self.absent > compacts_at.saturating_add(returned) {
            self.start_afresh();
        }
        gap
    }

    /// Both contexts are summarised, and so alike again.
    fn start_afresh(&mut self) {
        (self.absent, self.carried.start) = (0, self.carried.end);
    }

    fn compare(&mut self, index: usize, gap: &Gap, tariff: &Tariff) {
        let request = &self.conversation.requests[index];
        let (previous, charge) = (&self.conversation.requests[index - 1].response.charge, &request.response.charge);
        let (lifetime, context) = (self.lifetime, request.context());
        let cost =
            |context, read| tariff.cost(&Charge { usage: lifetime.reshape(&charge.usage, context, read), ..*charge });
        let mut read = charge.usage.read;
        if gap.was_rewritten && gap.is_warm {
            read = read.max(context.saturating_sub(new_tokens(self.conversation, request, previous)));
        }
        // Where the cache was lost anyway, what is absent would have been written, not read.
        let is_hit = if gap.was_rewritten { gap.is_warm } else { read * 2 >= previous.usage.context() };
        let if_hit = |tokens: u64| if is_hit { tokens } else { 0 };
        let unbroken = cost(context, read);
        self.saving.rewrites_usd += cost(context, charge.usage.read) - unbroken;
        self.saving.gross_usd += cost(context + self.absent, read + if_hit(self.absent)) - unbroken;

        let carried = &mut self.misses[self.carried.clone()];
        let new = carried.iter().filter(|(miss, _)| miss.request + 1 == index).count();
        let price = tariff.per_token(charge);
        let asking = previous.usage.context() as f64 * price.read + previous.usage.output as f64 * price.output;
        for (miss, total) in carried {
            let is_new = miss.request + 1 == index;
            let cached = if is_new { 0 } else { if_hit(miss.tokens) };
            let mut usd = unbroken - cost(context.saturating_sub(miss.tokens), read.saturating_sub(cached));
            if is_new {
                usd += asking / new as f64;
                self.saving.misses += 1;
            }
            *total.get_or_insert(0.0) += usd;
            self.saving.recalls_usd += usd;
        }
    }
}

impl std::ops::AddAssign for Saving {
    fn add_assign(&mut self, other: Self) {
        self.gross_usd += other.gross_usd;
        self.rewrites_usd += other.rewrites_usd;
        self.recalls_usd += other.recalls_usd;
        self.misses += other.misses;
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
