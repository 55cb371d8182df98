//! A trace's context, request by request, as it would be under our changes.

use super::Trace;
use super::needs::Need;
use super::trace::{Held, Step};
use crate::model::Kind;
use crate::policy::{Activity, Entry, Situation, Verdict};

/// What has become of an item.
#[derive(Debug, Clone, Copy, Default)]
struct Fate {
    /// What is left in its place, if it has left.
    left: Option<u64>,
    is_stub: bool,
    missed_at: Option<u32>,
    /// How often it stands in the real context.
    copies: u32,
}

/// An item that a later call takes something from, and that nothing newer could stand in for.
#[derive(Debug, Clone, Copy)]
pub struct Needed {
    pub item: usize,
    /// The share of an edit's quoted lines that it holds. None for an identifier.
    pub quoted: Option<f32>,
}

pub struct Shadow<'a> {
    trace: &'a Trace,
    /// The context as it really was.
    context: Vec<Held>,
    fates: Vec<Fate>,
    activity: Activity,
    /// How many steps, added items and distinct items have been taken in.
    steps: usize,
    added: usize,
    noted: usize,
    /// What our changes have taken off the context.
    absent: u64,
    last_rewrite: usize,
}

impl<'a> Shadow<'a> {
    /// Before the first request.
    pub fn new(trace: &'a Trace) -> Self {
        Self {
            trace,
            context: Vec::new(),
            fates: vec![Fate::default(); trace.items.len()],
            activity: Activity::default(),
            steps: 0,
            added: 0,
            noted: 0,
            absent: 0,
            last_rewrite: 0,
        }
    }

    /// Moves on to the next request, and returns its index.
    pub fn advance(&mut self) -> Option<usize> {
        let (index, step) = (self.steps, self.trace.steps.get(self.steps)?);
        for held in self.context.split_off(self.context.len().saturating_sub(step.dropped)) {
            self.absent -= self.absent_from(&held);
            self.fates[held.item].copies -= 1;
        }
        for held in self.trace.added_by(step, self.added) {
            self.absent += self.absent_from(held);
            self.fates[held.item].copies += 1;
            self.context.push(*held);
            self.added += 1;
        }
        for item in self.trace.items[self.noted..].iter().take_while(|item| item.step <= index) {
            self.activity.note(&item.profile);
            self.noted += 1;
        }
        if step.follows_boundary {
            self.last_rewrite = index;
        }
        self.steps += 1;
        Some(index)
    }

    /// Gives `ask` the situation before the present request, and the item that each entry is.
    pub fn ask<T>(&self, cache_is_cold: bool, pins: &[usize], ask: impl FnOnce(&Situation, &[usize]) -> T) -> T {
        let (now, traced) = (self.steps - 1, &self.trace.items);
        let last_words = self.context.iter().rposition(|held| traced[held.item].profile.kind.is_assistants());
        // Results can be written between the calls of one response, but are sent after all of them.
        let may_interleave = now > 0 && !self.step().follows_boundary;
        let (mut entries, mut items) = (Vec::new(), Vec::new());
        for (place, held) in self.context.iter().enumerate() {
            let (item, fate) = (&traced[held.item], self.fates[held.item]);
            if fate.left.is_some() && !fate.is_stub {
                continue;
            }
            let is_new_result = may_interleave && item.step == now && item.profile.kind == Kind::ToolResult;
            items.push(held.item);
            entries.push(Entry {
                profile: &item.profile,
                tokens: held.tokens - self.absent_from(held),
                is_stub: fate.is_stub || item.profile.is_stub,
                is_pinned: pins.contains(&held.item),
                is_unread: is_new_result || last_words.is_none_or(|last| place > last),
                missed_at: fate.missed_at,
                carriers: (now - item.step.max(self.last_rewrite)) as u64,
            });
        }
        ask(&Situation { entries: &entries, activity: &self.activity, cache_is_cold }, &items)
    }

    /// Those of the present context, for the calls of the next `requests`.
    pub fn needed_within(&self, requests: usize) -> impl Iterator<Item = Needed> {
        let now = self.steps - 1;
        self.needs_from(now).iter().take_while(move |need| need.step < now + requests).filter_map(move |need| {
            let newest = *need.holders.last()?;
            (self.fates[newest].copies > 0)
                .then_some(Needed { item: newest, quoted: need.is_quotation.then_some(need.share) })
        })
    }

    /// The cache had really lapsed before the present request.
    pub fn follows_lapse(&self) -> bool {
        self.step().follows_lapse
    }

    pub(super) fn step(&self) -> &'a Step {
        &self.trace.steps[self.steps - 1]
    }

    pub(super) fn absent(&self) -> u64 {
        self.absent
    }

    /// What stands for items that are no entries any more: their lines in records, and progress notes.
    pub(super) fn residue(&self) -> u64 {
        let gone = self.context.iter().filter(|held| !self.fates[held.item].is_stub);
        gone.filter_map(|held| Some(self.fates[held.item].left?.min(held.tokens))).sum()
    }

    /// What has been taken off the newest `tokens` of the real context.
    pub(super) fn absent_from_newest(&self, mut tokens: u64) -> u64 {
        let mut absent = 0;
        for held in self.context.iter().rev() {
            if tokens == 0 {
                break;
            }
            let part = held.tokens.min(tokens);
            absent += self.absent_from(held).min(part);
            tokens -= part;
        }
        absent
    }

    /// `leaving` has each item with its verdict, and the tokens left in its place.
    pub(super) fn evict(&mut self, leaving: &[(usize, Verdict, u64)]) {
        for (item, verdict, left) in leaving {
            let fate = &mut self.fates[*item];
            (fate.left, fate.is_stub) = (Some(*left), *verdict == Verdict::Stub);
        }
        self.last_rewrite = self.steps - 1;
        self.recount();
    }

    /// Brings an item back, with its call or result, and returns what the context gains.
    pub(super) fn fetch(&mut self, item: usize) -> u64 {
        let number = |item: usize| self.trace.items[item].profile.tool.map(|tool| tool.number);
        let is_same_call = |other: usize| other == item || (number(item).is_some() && number(other) == number(item));
        for held in self.context.iter().filter(|held| is_same_call(held.item)) {
            let fate = &mut self.fates[held.item];
            *fate = Fate { missed_at: Some(self.activity.next_call()), copies: fate.copies, ..Fate::default() };
        }
        let before = self.absent;
        self.recount();
        before - self.absent
    }

    /// For each call of the present request that misses, the item that it would fetch.
    pub(super) fn missed(&self) -> Vec<usize> {
        let now = self.steps - 1;
        let needs = self.needs_from(now);
        let needs = &needs[..needs.iter().take_while(|need| need.step == now).count()];
        let mut missed: Vec<usize> =
            needs.chunk_by(|a, b| a.call == b.call).filter_map(|call| self.missed_by(call)).collect();
        missed.sort_unstable();
        missed.dedup();
        missed
    }

    fn missed_by(&self, needs: &[Need]) -> Option<usize> {
        let lost_with = |need: &Need| {
            let mut holders = need.holders.iter().filter(|item| self.fates[**item].copies > 0);
            let newest = *holders.clone().next_back()?;
            holders.all(|item| self.fates[*item].left.is_some()).then_some((newest, need.share))
        };
        let lost: Vec<(usize, f32)> = needs.iter().filter_map(lost_with).collect();
        let is_miss = lost.iter().map(|(_, share)| share).sum::<f32>() > 0.5;
        lost.into_iter().filter(|_| is_miss).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(item, _)| item)
    }

    fn needs_from(&self, step: usize) -> &'a [Need] {
        &self.trace.needs[self.trace.needs.partition_point(|need| need.step < step)..]
    }

    fn absent_from(&self, held: &Held) -> u64 {
        self.fates[held.item].left.map_or(0, |left| held.tokens.saturating_sub(left))
    }

    fn recount(&mut self) {
        self.absent = self.context.iter().map(|held| self.absent_from(held)).sum();
    }
}
