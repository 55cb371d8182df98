//! The compaction planner: a note, what stays at any age, and the recent turns without their tool calls.
//!
//! Beside the note and its pointers it only subtracts, so [`super::uncompact`] can match what it left.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::layers::{CLOSE, OPEN};
use super::plan::{first_unread, fixed_tokens, messages};
use super::turn::pointer;
use super::{Layers, PastTurn, Plan, Saved, Verb};
use crate::context::{Conversation, Item, Part};
use crate::model::{Block, ItemId, Kind};
use crate::transcript::{Piece, Role};

/// Less is not worth rewriting the cache for.
const SMALLEST_SAVING: u64 = 200;

/// `turns` is the whole history, which the plan stores so that any turn can be recalled.
pub fn compact(conversation: &Conversation, layers: &Layers, turns: Vec<PastTurn>, pins: &HashSet<ItemId>) -> Plan {
    let parts = conversation.next_context();
    let (messages, _) = messages(&parts);
    let open_end = open_end(&messages, conversation.turn_count());
    let turn_of = turn_numbers(&messages[..open_end], &turns);
    let opened: HashSet<u32> = messages
        .iter()
        .zip(&turn_of)
        .filter(|(part, _)| part.item.block.kind.opens_turn())
        .map(|(_, turn)| *turn)
        .collect();
    let recent: HashMap<u32, &PastTurn> =
        layers.recent.iter().filter(|turn| opened.contains(&turn.number)).map(|turn| (turn.number, turn)).collect();

    let mut rebuild = Rebuild::new(conversation, &messages, pins, open_end);
    let mut start = 0;
    for run in turn_of.chunk_by(|first, second| first == second) {
        if let Some(turn) = recent.get(&run[0]) {
            rebuild.add_turn(turn, start..start + run.len());
        }
        start += run.len();
    }
    (open_end..messages.len()).for_each(|index| rebuild.take(index));
    let recent_pieces = std::mem::take(&mut rebuild.pieces);
    let notes = messages.iter().map(|part| &*part.item.block).filter(|block| block.kind == Kind::Memory);
    let note = layers.note(|turn| recent.contains_key(&turn), &notes.map(Block::text).collect::<String>());
    rebuild.add_new(Block::new(Kind::Memory, "memory of earlier turns", note));
    rebuild.add_standing();
    rebuild.pieces.extend(recent_pieces);

    let mut plan = Plan::nothing(Verb::Compact, conversation);
    let gone = messages.iter().zip(&rebuild.taken).filter(|(_, taken)| !**taken);
    let leaving: Vec<Saved> = gone.map(|(part, _)| Saved::of(part)).collect();
    let freed = leaving.iter().map(|saved| saved.tokens).sum::<u64>();
    if layers.recent.is_empty() || freed < rebuild.new_tokens + SMALLEST_SAVING {
        return plan;
    }
    plan.unchanged_tokens = fixed_tokens(&parts);
    plan.tokens_after = plan.unchanged_tokens + rebuild.kept_tokens + rebuild.new_tokens;
    plan.snapshot = messages.iter().map(|part| Saved::lasting(part.item, part.tokens.count(), conversation)).collect();
    Plan { pieces: rebuild.pieces, leaving, turns, ..plan }
}

/// Where the part begins that must stay as it is: calls whose results are unread, and unanswered prompts.
fn open_end(messages: &[Part], newest_turn: u32) -> usize {
    let unread = first_unread(messages);
    let waiting: HashSet<&str> = messages[unread..].iter().filter_map(|part| part.item.block.tool_use_id()).collect();
    let is_open = |(index, part): (usize, &Part)| {
        part.item.block.tool_use_id().is_some_and(|id| waiting.contains(id))
            || (index >= unread && part.item.turn > newest_turn)
    };
    messages.iter().enumerate().position(is_open).unwrap_or(messages.len())
}

/// The turn of each message. Where the transcript that had a turn is gone, the stored turn knows its prompt.
fn turn_numbers(messages: &[Part], turns: &[PastTurn]) -> Vec<u32> {
    let stored: HashMap<ItemId, u32> =
        turns.iter().flat_map(|turn| turn.item_ids.iter().map(|id| (*id, turn.number))).collect();
    let mut current = 0;
    let mut numbers = Vec::with_capacity(messages.len());
    for Part { item, .. } in messages {
        if item.turn > 0 {
            current = item.turn;
        } else if item.block.kind.opens_turn() {
            current = stored.get(&item.id).copied().unwrap_or(current);
        }
        numbers.push(current);
    }
    // The client's caveat comes before the command that it is about.
    for index in (1..messages.len()).filter(|index| messages[index - 1].item.block.is_command_caveat()) {
        numbers[index - 1] = numbers[index];
    }
    numbers
}

struct Rebuild<'a> {
    conversation: &'a Conversation,
    messages: &'a [Part<'a>],
    pins: &'a HashSet<ItemId>,
    open_end: usize,
    /// The calls that stay with their results, at any age.
    lasting_calls: HashSet<&'a str>,
    taken: Vec<bool>,
    pieces: Vec<Piece>,
    kept_tokens: u64,
    new_tokens: u64,
}

impl<'a> Rebuild<'a> {
    fn new(
        conversation: &'a Conversation,
        messages: &'a [Part<'a>],
        pins: &'a HashSet<ItemId>,
        open_end: usize,
    ) -> Self {
        // A tool that was searched for is offered only as long as the result that loaded it is there.
        let lasts = |(index, part): &(usize, &Part)| {
            *index >= open_end || is_pinned(part.item, pins) || part.item.block.content.tool_references > 0
        };
        let lasting = messages.iter().enumerate().filter(lasts);
        Self {
            conversation,
            messages,
            pins,
            open_end,
            lasting_calls: lasting.filter_map(|(_, part)| part.item.block.tool_use_id()).collect(),
            taken: vec![false; messages.len()],
            pieces: Vec::new(),
            kept_tokens: 0,
            new_tokens: 0,
        }
    }

    /// Takes a recent turn, which stands at `places`. Its calls leave, with the reminders that they brought.
    fn add_turn(&mut self, turn: &PastTurn, places: std::ops::Range<usize>) {
        let blocks = self.messages[places.clone()].iter().map(|part| &part.item.block);
        let answers: HashSet<&str> =
            blocks.filter(|block| block.holds_users_words()).filter_map(|block| block.tool_use_id()).collect();
        let call_stays = |id: &str| answers.contains(id) || self.lasting_calls.contains(id);
        let mut pointers = pointers(turn, call_stays);
        let mut follows_folded_call = false;
        let mut due = None;
        for index in places {
            let block = &self.messages[index].item.block;
            let stays = match (block.kind, block.tool_use_id()) {
                (_, Some(id)) => answers.contains(id) || self.lasting_calls.contains(id),
                (Kind::Memory, _) => false,
                (Kind::Reminder | Kind::Hook | Kind::Notice, _) => {
                    !follows_folded_call || block.is_brought_in() || self.stands(index)
                }
                _ => true,
            };
            if block.kind.is_tool_io() || block.kind.is_users() || block.kind == Kind::Reply {
                follows_folded_call = !stays;
            }
            if block.kind.is_assistants() {
                due.take().into_iter().for_each(|pointer| self.add_new(pointer));
            }
            if stays {
                self.take(index);
            }
            if let Some(place) = pointers.iter().position(|(opener, _)| opener.content == block.content) {
                // The calls before it left no reply, and their pointer still comes first.
                let earlier = due.replace(pointers.remove(place).1);
                earlier.into_iter().for_each(|pointer| self.add_new(pointer));
            }
        }
        let rest = due.into_iter().chain(pointers.into_iter().map(|(_, pointer)| pointer));
        rest.for_each(|pointer| self.add_new(pointer));
    }

    /// What stays whatever its age: instructions, loaded tools and pinned items.
    fn stands(&self, index: usize) -> bool {
        let item = self.messages[index].item;
        if let Some(id) = item.block.tool_use_id() {
            return self.lasting_calls.contains(id);
        }
        matches!(item.block.kind, Kind::ClaudeMd | Kind::Skill | Kind::McpListing | Kind::Summary)
            || item.block.is_session_start_output()
            || item.row.as_ref().is_some_and(|row| row.restated)
            || is_pinned(item, self.pins)
    }

    fn add_standing(&mut self) {
        let kept = self.messages.iter().zip(&self.taken).filter(|(_, taken)| **taken);
        let mut seen: HashSet<ItemId> = kept.map(|(part, _)| ItemId::of(&part.item.block)).collect();
        for index in 0..self.open_end {
            if self.taken[index] || !self.stands(index) {
                continue;
            }
            let item = self.messages[index].item;
            let is_listing = item.row.as_ref().is_some_and(|row| row.role == Role::Attachment && row.blocks > 1);
            if seen.insert(ItemId::of(&item.block)) || is_listing {
                self.take(index);
            }
        }
    }

    /// Of thinking, only a progress note can stay.
    fn take(&mut self, index: usize) {
        let Part { item, tokens, .. } = self.messages[index];
        if let Some(note) = item.progress_note() {
            self.new_tokens += self.conversation.estimator.block(&note);
            self.pieces.push(Piece { block: Arc::new(note), row: item.row.clone(), changed: true });
        } else if item.block.kind != Kind::Thinking {
            self.taken[index] = true;
            self.kept_tokens += tokens.count();
            self.pieces.push(item.piece());
        }
    }

    fn add_new(&mut self, block: Block) {
        self.new_tokens += self.conversation.estimator.block(&block);
        self.pieces.push(Piece::new(Arc::new(block)));
    }
}

fn is_pinned(item: &Item, pins: &HashSet<ItemId>) -> bool {
    pins.contains(&item.id) && !item.evicted && item.block.kind != Kind::Thinking
}

/// One pointer for all the calls between two things that the user said, with the words that it follows. It is in
/// the user's role, because in the assistant's the model would learn to write pointers instead of making calls.
fn pointers(turn: &PastTurn, call_stays: impl Fn(&str) -> bool) -> Vec<(&Block, Block)> {
    let stretches = turn.items.chunk_by(|_, item| !item.block.kind.is_users());
    let with_pointer = stretches.filter_map(|stretch| {
        let is_folded = |item: &&Saved| item.block.tool_use_id().is_some_and(|id| !call_stays(id));
        let folded: Vec<Saved> = stretch.iter().filter(is_folded).cloned().collect();
        let text = format!("{OPEN}{}{CLOSE}", pointer(turn.number, &folded)?.replace(CLOSE, ""));
        Some((&*stretch[0].block, Block::new(Kind::Memory, "tool calls", text)))
    });
    with_pointer.collect()
}
