//! A transcript cut down to what its cost depends on: which items each request held, and their sizes.
//!
//! A trace holds no price, no setting and no decision, so it is made once for each state of a file and then kept.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::CauseKind;
use super::needs::{self, Need};
use super::notes::Notes;
use crate::context::{Conversation, Item, MarkKind, Rebuild, RebuildCause};
use crate::format;
use crate::model::{Block, Kind, Millis, one_line};
use crate::policy::{Profile, Profiler, thinks_manually};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub(super) title: String,
    /// The rows that items and rebuilds are charged to.
    pub(super) sources: Vec<(CauseKind, String)>,
    pub(super) items: Vec<Traced>,
    pub(super) steps: Vec<Step>,
    /// When each turn began, and its number.
    pub(super) turns: Vec<(Millis, u32)>,
    pub(super) notes: Notes,
    /// What all steps add, one after another.
    added: Vec<Held>,
    /// In the order of their steps.
    pub(super) needs: Vec<Need>,
    /// The built-in tools that the first request sent, by name and item.
    pub(super) schemas: Vec<(String, usize)>,
    /// The tools that were called, each with the step that first held such a call.
    pub(super) called: Vec<(String, usize)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Traced {
    pub source: usize,
    /// The first step that held it.
    pub step: usize,
    pub profile: Profile,
}

/// An item in a context.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Held {
    pub item: usize,
    pub tokens: u64,
}

/// One request, as a change to the context of the one before.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    pub key: u64,
    pub turn: u32,
    /// How many items left the end of the context.
    pub dropped: usize,
    added: usize,
    /// The model had stopped: a prompt or a notification started it again, not a tool's result.
    pub follows_stop: bool,
    /// It is the first after a compaction or a rewrite.
    pub follows_boundary: bool,
    pub follows_lapse: bool,
    pub thinks_manually: bool,
    /// The source to charge, and the tokens that were written again.
    pub rebuild: Option<(usize, u64)>,
}

/// One session's. `main` is empty if its transcript is gone or unreadable.
#[derive(Debug, Default)]
pub struct Traces {
    pub main: Vec<Trace>,
    /// The subagents in which some clients write their summary.
    pub compactions: Vec<Trace>,
    /// With their agents' ids.
    pub subagents: Vec<(String, Trace)>,
}

impl Traces {
    /// Its subagents' aside.
    pub fn requests(&self) -> usize {
        self.main.iter().map(|trace| trace.steps.len()).max().unwrap_or(0)
    }
}

/// What a trace is made for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Costs,
    /// Also finding misses, which takes a pass over all text.
    Replay,
}

/// How a transcript follows on from another.
#[derive(Debug, Clone, Copy, Default)]
pub struct Origin {
    pub turns_before: u32,
    pub is_copy: bool,
}

impl Trace {
    /// Raise it when a trace changes its shape or meaning, and the stored ones are made again.
    pub const FORMAT: u32 = 3;

    pub fn new(conversation: &Conversation, title: &str, origin: Origin, depth: Depth) -> Self {
        let turns = conversation.turns.iter().map(|turn| (turn.time, origin.turns_before + turn.number)).collect();
        let mut trace = Self { title: one_line(title, 80), turns, ..Self::default() };
        let (mut items, mut sources) = (HashMap::new(), HashMap::new());
        let (profiler, mut originals) = (Profiler::new(conversation), Vec::new());
        for (step, request) in conversation.requests.iter().enumerate() {
            let (dropped, parts) = conversation.change_at(step);
            for part in &parts {
                let Item { id, evicted, block, .. } = part.item;
                let item = *items.entry((*id, *evicted)).or_insert_with(|| {
                    let source = *sources.entry(CauseKind::of_carrying(block)).or_insert_with_key(|source| {
                        trace.sources.push(source.clone());
                        trace.sources.len() - 1
                    });
                    trace.note_tool(block, step);
                    originals.push(part.item);
                    trace.items.push(Traced { source, step, profile: profiler.profile(part.item) });
                    trace.items.len() - 1
                });
                trace.added.push(Held { item, tokens: part.tokens.count() });
            }
            let (key, turn) = (request.response.charge.key, origin.turns_before + request.turn);
            let mut unread =
                parts.iter().map(|part| part.item.block.kind).rev().take_while(|kind| !kind.is_assistants());
            let follows_stop = unread.all(|kind| kind != Kind::ToolResult);
            trace.steps.push(Step {
                key,
                turn,
                dropped,
                added: parts.len(),
                follows_stop,
                follows_boundary: false,
                follows_lapse: false,
                thinks_manually: thinks_manually(&request.response.model),
                rebuild: None,
            });
        }
        for mark in
            conversation.marks.iter().filter(|mark| matches!(mark.kind, MarkKind::Rewrite | MarkKind::Compaction))
        {
            trace.steps.get_mut(mark.request).into_iter().for_each(|step| step.follows_boundary = true);
        }
        let copied = conversation.requests.first().filter(|_| origin.is_copy).map(|first| Rebuild {
            request: 0,
            tokens: first.context() - first.response.charge.usage.read,
            cause: RebuildCause::Rewrite,
        });
        for rebuild in copied.into_iter().chain(conversation.cache_rebuilds()) {
            trace.steps[rebuild.request].follows_lapse = rebuild.cause == RebuildCause::Expired;
            trace.steps[rebuild.request].rebuild = Some((trace.sources.len(), rebuild.tokens));
            trace.sources.push(describe(conversation, &rebuild));
        }
        trace.notes = Notes::of(conversation);
        if depth == Depth::Replay {
            trace.needs = needs::find(&originals, |item| trace.items[item].step);
        }
        trace
    }

    /// For the item that is about to be added.
    fn note_tool(&mut self, block: &Block, step: usize) {
        match block.kind {
            Kind::BuiltinTool if step == 0 => self.schemas.push((block.label.clone(), self.items.len())),
            Kind::ToolInput if self.called.iter().all(|(tool, _)| tool != block.tool_name()) => {
                self.called.push((block.tool_name().to_owned(), step));
            }
            _ => {}
        }
    }

    /// The first request's context.
    pub(super) fn first(&self) -> &[Held] {
        self.steps.first().map_or(&[], |step| self.added_by(step, 0))
    }

    pub(super) fn schema_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        let size = |item: usize| self.first().iter().find(|held| held.item == item).map_or(0, |held| held.tokens);
        self.schemas.iter().map(move |(tool, item)| (tool.as_str(), size(*item)))
    }

    /// What `step` adds, where the steps before it have added `before` items.
    pub(super) fn added_by(&self, step: &Step, before: usize) -> &[Held] {
        self.added.get(before..before + step.added).unwrap_or_default()
    }

    /// Each step with the items that it adds.
    pub(super) fn changes(&self) -> impl Iterator<Item = (usize, &Step, &[Held])> {
        let mut rest = self.added.as_slice();
        self.steps
            .iter()
            .enumerate()
            .map(move |(index, step)| (index, step, rest.split_off(..step.added).unwrap_or_default()))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    /// None if the bytes are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let trace: Self = postcard::from_bytes(bytes).ok()?;
        let is_source = |source: usize| source < trace.sources.len();
        let is_item = |item: usize| item < trace.items.len();
        let is_sound = trace.items.iter().all(|item| is_source(item.source) && item.step < trace.steps.len())
            && trace.steps.iter().all(|step| step.rebuild.is_none_or(|(source, _)| is_source(source)))
            && trace.added.iter().all(|held| is_item(held.item))
            && trace.schemas.iter().all(|(_, item)| is_item(*item))
            && trace.needs.iter().flat_map(|need| &need.holders).all(|item| is_item(*item));
        is_sound.then_some(trace)
    }
}

fn describe(conversation: &Conversation, rebuild: &Rebuild) -> (CauseKind, String) {
    let request = &conversation.requests[rebuild.request];
    let idle = request.time() - conversation.requests[rebuild.request.saturating_sub(1)].time();
    let cause = match (rebuild.cause, &request.response.cache_miss_reason) {
        (RebuildCause::Expired, _) => format!("expired after {} idle", format::span(idle)),
        (RebuildCause::ModelSwitch, _) => "model switch".to_owned(),
        (RebuildCause::Compaction, _) => "the client cut the context".to_owned(),
        (RebuildCause::Rewrite, _) => "eviction, compaction or undo".to_owned(),
        (RebuildCause::Rewind, _) => "rewind".to_owned(),
        (RebuildCause::Changed, Some(reason)) if reason != "unavailable" => one_line(&reason.replace('_', " "), 40),
        (RebuildCause::Changed, _) => "tools, system prompt or an earlier message changed".to_owned(),
    };
    let kind =
        if rebuild.cause == RebuildCause::Compaction { CauseKind::Compactions } else { CauseKind::CacheRebuilds };
    (kind, format!("{cause}: {} tokens", format::tokens(rebuild.tokens)))
}
