//! One transcript's requests again under a scenario, each priced beside what it really cost.

use super::bills::{Bill, Bills};
use super::pilot::{Outlook, Pilot};
use super::{Replayed, Scenario, Shadow, Trace};
use crate::model::{Charge, Lifetime, Millis};
use crate::policy::{IdleCache, Pauses, Place, is_losing_money};
use crate::spend::uncached_cost;
use crate::transcript::TOOL_SEARCH;

/// The output of a request that only fetches something: evicted content, or a deferred tool.
const FETCH_CALL_TOKENS: f64 = 60.0;
/// Between two responses less far apart, the client may not have been idle at all.
const SHORTEST_PAUSE: Millis = 30_000;
/// A deferred tool's name is still sent.
const TOOL_NAME_TOKENS: u64 = 4;

pub(super) struct Run<'a> {
    trace: &'a Trace,
    scenario: Scenario<'a>,
    shadow: Shadow<'a>,
    pilot: Option<Pilot<'a>>,
    /// The size of each deferred schema, and the step that first holds a call of its tool.
    deferred: Vec<(u64, Option<usize>)>,
    overhead: u64,
    /// As it really was.
    lifetime: Lifetime,
    previous: Option<Previous<'a>>,
    /// Also outside the filter's dates, which the autopilot would not know of.
    net_usd: f64,
    misses: usize,
    replayed: Replayed,
}

#[derive(Clone, Copy)]
struct Previous<'a> {
    bill: Bill<'a>,
    turn: u32,
    /// Under the scenario.
    context: u64,
}

/// A request as it would have been.
#[derive(Default)]
struct Changed {
    context: u64,
    read: u64,
    /// What an eviction just before it left cached.
    unchanged: Option<u64>,
    /// The extra requests before it.
    fetches: f64,
    /// What they brought into it.
    fetched: u64,
}

impl<'a> Run<'a> {
    pub fn new(trace: &'a Trace, scenario: Scenario<'a>) -> Self {
        let can_defer = trace.schemas.iter().any(|(tool, _)| tool == TOOL_SEARCH);
        let habits = scenario.lean_tools.filter(|_| can_defer);
        let deferred = trace.schema_sizes().filter(|(tool, _)| habits.is_some_and(|habits| habits.defers(tool)));
        let first_call = |tool: &str| trace.called.iter().find(|(called, _)| called == tool).map(|call| call.1);
        let fixed = trace.first().iter().filter(|held| trace.items[held.item].profile.place == Place::Fixed);
        Self {
            trace,
            scenario,
            shadow: Shadow::new(trace),
            pilot: scenario.eviction.map(Pilot::new),
            deferred: deferred
                .map(|(tool, tokens)| (tokens.saturating_sub(TOOL_NAME_TOKENS), first_call(tool)))
                .collect(),
            overhead: fixed.map(|held| held.tokens).sum(),
            lifetime: Lifetime::default(),
            previous: None,
            net_usd: 0.0,
            misses: 0,
            replayed: Replayed::default(),
        }
    }

    /// Also notes its pauses, if given somewhere to.
    pub fn finish(mut self, bills: &mut Bills<'a>, mut pauses: Option<&mut Pauses>) -> Replayed {
        while let Some(index) = self.shadow.advance() {
            let Some(bill) = bills.claim(self.trace.steps[index].key) else { continue };
            let changed = self.change(index, &bill);
            self.charge(&bill, &changed);
            if let Some(pauses) = &mut pauses {
                self.note_pause(pauses, Some((&bill, &changed)));
            }
            self.lifetime = self.lifetime.after(&bill.charge.usage);
            self.previous = Some(Previous { bill, turn: self.shadow.step().turn, context: changed.context });
        }
        // Nobody knows that a session is over, so its cache is renewed once more for as long as is allowed.
        self.pause(Millis::MAX);
        if let Some(pauses) = pauses {
            self.note_pause(pauses, None);
        }
        self.replayed
    }

    /// The one before `request`, or with none, the session's end.
    fn note_pause(&self, pauses: &mut Pauses, request: Option<(&Bill, &Changed)>) {
        let cached = self.previous.map_or(0, |previous| previous.context);
        let mut wanted = 0;
        if let Some((bill, changed)) = request {
            wanted = cached.min(changed.context).min(changed.unchanged.unwrap_or(u64::MAX));
            pauses.note_writing(changed.context - wanted, |lifetime| bill.rates(lifetime));
        }
        if let Some(Previous { bill: last, .. }) = self.previous {
            let idle = request.map_or(Millis::MAX, |(bill, _)| bill.charge.time - last.charge.time);
            pauses.note_pause(idle, cached, wanted, |lifetime| last.rates(lifetime));
        }
    }

    fn change(&mut self, index: usize, bill: &Bill) -> Changed {
        let (usage, step) = (&bill.charge.usage, self.shadow.step());
        let mut changed = Changed { read: usage.read, ..Changed::default() };
        if let Some(previous) = self.previous {
            let idle = bill.charge.time - previous.bill.charge.time;
            let cache_is_cold = !self.pause(idle);
            match (self.lifetime.has_lapsed(idle), cache_is_cold) {
                (false, true) => changed.read = 0,
                (true, false) if !step.follows_boundary && bill.tariff == previous.bill.tariff => {
                    let before = previous.bill.charge.usage;
                    changed.read = usage.read.max(before.read + before.written()).min(usage.context());
                }
                _ => {}
            }
            let outlook = Outlook {
                step: index,
                rates: previous.bill.rates(self.lifetime_in_force()),
                was_idle: previous.turn != step.turn || (step.follows_stop && idle >= SHORTEST_PAUSE),
                idle,
                cache_is_cold,
                is_losing_money: is_losing_money(self.net_usd, self.misses),
            };
            if let Some(evicted) = self.pilot.as_mut().and_then(|pilot| pilot.act(&mut self.shadow, &outlook)) {
                (changed.unchanged, changed.fetches) = (Some(evicted.unchanged_tokens), evicted.assumed_misses);
                self.replayed.evictions += u64::from(bill.counts);
            }
        }
        // The cache reaches as far into the context as it really did.
        let absent = self.shadow.absent() - self.shadow.absent_from_newest(usage.context() - changed.read);
        let recalled = self.pilot.as_ref().map_or(0, |pilot| pilot.recalled);
        let read = (changed.read + if absent > 0 { recalled } else { 0 }).saturating_sub(absent);
        changed.read = read.min(changed.unchanged.unwrap_or(u64::MAX)).saturating_sub(self.unsent_schemas(index));
        self.fetch(index, bill, &mut changed);
        changed.context =
            (usage.context() + recalled).saturating_sub(self.shadow.absent() + self.unsent_schemas(index + 1));
        changed
    }

    /// Adds the requests that this one's calls would have needed first.
    fn fetch(&mut self, index: usize, bill: &Bill, changed: &mut Changed) {
        if self.pilot.as_ref().is_some_and(Pilot::finds_misses) {
            for item in self.shadow.missed() {
                changed.fetched += self.shadow.fetch(item);
                changed.fetches += 1.0;
                self.misses += 1;
                self.replayed.misses += u64::from(bill.counts);
            }
        }
        changed.fetches += self.deferred.iter().filter(|(_, call)| *call == Some(index + 1)).count() as f64;
    }

    /// What deferring keeps out of a request that holds no call later than step `index`.
    fn unsent_schemas(&self, index: usize) -> u64 {
        self.deferred.iter().filter(|(_, call)| call.is_none_or(|call| call > index)).map(|(tokens, _)| tokens).sum()
    }

    /// Pays for the renewals of a pause, and returns whether the cache lasts through it.
    fn pause(&mut self, idle: Millis) -> bool {
        let (Some(plan), Some(previous)) = (self.scenario.cache, self.previous) else {
            return !self.lifetime.has_lapsed(idle);
        };
        let bridged =
            plan.bridge(&IdleCache { tokens: previous.context, rates: previous.bill.rates(plan.lifetime) }, idle);
        if previous.bill.counts {
            self.replayed.renewals += u64::from(bridged.renewals);
            self.replayed.remaining.renewals += bridged.cost_usd;
            self.replayed.saved_usd -= bridged.cost_usd;
        }
        bridged.stays_warm
    }

    fn lifetime_in_force(&self) -> Lifetime {
        self.scenario.cache.map_or(self.lifetime, |plan| plan.lifetime)
    }

    fn charge(&mut self, bill: &Bill, changed: &Changed) {
        let mut usage = self.lifetime.reshape(&bill.charge.usage, changed.context, changed.read);
        if let Some(plan) = self.scenario.cache {
            usage = plan.lifetime.imposed_on(&usage);
        }
        let charge = Charge { usage, ..*bill.charge };
        let price = bill.tariff.per_token(&charge);
        let fetching = changed.fetches * fetch_usd(bill, changed.context);
        let cost = bill.tariff.cost(&charge);
        let saved = bill.cost() - cost - fetching;
        self.net_usd += saved;
        if !bill.counts {
            return;
        }
        self.replayed.saved_usd += saved;

        let uncached = usage.context() - usage.read;
        let uncached_usd = uncached_cost(&price, &usage);
        let share = |tokens: u64| uncached_usd * tokens as f64 / uncached.max(1) as f64;
        let really_before = self.previous.map_or(0, |previous| previous.bill.charge.usage.context());
        let new = bill.charge.usage.context().saturating_sub(really_before).min(uncached);
        let fetched = changed.fetched.min(uncached - new);
        let (remaining, overhead) = (&mut self.replayed.remaining, self.overhead.min(usage.read));
        remaining.reading_overhead += overhead as f64 * price.read;
        remaining.reading_messages += (usage.read - overhead) as f64 * price.read;
        remaining.new_input += share(new);
        remaining.misses += fetching + share(fetched);
        remaining.rewriting += share(uncached - new - fetched);
        remaining.output += cost - uncached_usd - usage.read as f64 * price.read;
    }
}

/// The cost of a request like `bill`'s that only fetches something.
pub(super) fn fetch_usd(bill: &Bill, context: u64) -> f64 {
    let price = bill.tariff.per_token(bill.charge);
    context as f64 * price.read + FETCH_CALL_TOKENS * price.output
}
