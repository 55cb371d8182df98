//! The compaction planner: a conversation rebuilt as a note and the words of the recent turns.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::layers::{CLOSE, OPEN};
use super::plan::{first_unread, fixed_tokens, messages};
use super::turn::pointer;
use super::{Layers, PastTurn, Plan, Saved, Verb};
use crate::context::{Conversation, Part};
use crate::model::{Block, ItemId, Kind};
use crate::transcript::{Piece, Role};

/// Less is not worth rewriting the cache for.
const SMALLEST_SAVING: u64 = 200;

/// `turns` is the whole history, which the plan stores so that any turn can be recalled.
pub fn compact(conversation: &Conversation, layers: &Layers, turns: Vec<PastTurn>, pins: &HashSet<ItemId>) -> Plan {
    let parts = conversation.next_context();
    let (messages, _) = messages(&parts);
    let open_end = open_end(&messages, conversation.turn_count());
    let mut rebuild = Rebuild::new(conversation, &messages, pins, open_end);
    for turn in &layers.recent {
        rebuild.add_turn(turn);
    }
    for index in (open_end..messages.len()).filter(|index| messages[*index].item.block.kind != Kind::Thinking) {
        rebuild.take(index);
    }
    let recent = std::mem::take(&mut rebuild.pieces);
    rebuild.add_new(Block::new(Kind::Memory, "memory of earlier turns", layers.note()));
    rebuild.add_standing();
    rebuild.pieces.extend(recent);

    let mut plan = Plan::nothing(Verb::Compact, conversation);
    let fixed = fixed_tokens(&parts);
    let gone = messages.iter().zip(&rebuild.taken).filter(|(_, taken)| !**taken).map(|(part, _)| Saved::of(part));
    let leaving: Vec<Saved> = gone.collect();
    let freed = leaving.iter().map(|saved| saved.tokens).sum::<u64>();
    if layers.recent.is_empty() || freed < rebuild.new_tokens + SMALLEST_SAVING {
        return plan;
    }
    (plan.unchanged_tokens, plan.tokens_after) = (fixed, fixed + rebuild.kept_tokens + rebuild.new_tokens);
    plan.snapshot = messages.iter().map(Saved::of).collect();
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

struct Rebuild<'a> {
    conversation: &'a Conversation,
    messages: &'a [Part<'a>],
    pins: &'a HashSet<ItemId>,
    open_end: usize,
    /// Where each content stands in `messages`, by turn.
    places: HashMap<(u32, ItemId), VecDeque<usize>>,
    calls: HashMap<&'a str, Vec<usize>>,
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
        let (mut places, mut calls) = (HashMap::<_, VecDeque<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, item) in messages.iter().map(|part| part.item).enumerate() {
            match item.block.tool_use_id() {
                Some(id) => calls.entry(id).or_default().push(index),
                None => places.entry((item.turn, ItemId::of(&item.block))).or_default().push_back(index),
            }
        }
        let taken = vec![false; messages.len()];
        Self {
            conversation,
            messages,
            pins,
            open_end,
            places,
            calls,
            taken,
            pieces: Vec::new(),
            kept_tokens: 0,
            new_tokens: 0,
        }
    }

    /// One pointer stands for all the calls between two things that the user said. It is in the user's
    /// role, because in the assistant's the model would learn to write pointers instead of making calls.
    fn add_turn(&mut self, turn: &PastTurn) {
        for stretch in turn.items.chunk_by(|before, item| !item.block.kind.is_users() || before.block.kind.is_users()) {
            let answer = stretch.iter().position(|item| item.block.kind.is_assistants()).unwrap_or(stretch.len());
            let (opening, answer) = stretch.split_at(answer);
            for item in opening {
                self.add_item(turn.number, item, item.block.kind != Kind::Memory);
            }
            let is_folded = |item: &&Saved| {
                item.block.kind.is_tool_io() && !self.call_stays(&item.block) && !self.is_open(&item.block)
            };
            let folded: Vec<Saved> = answer.iter().filter(is_folded).cloned().collect();
            if let Some(pointer) = pointer(turn.number, &folded) {
                self.add_new(Block::new(
                    Kind::Memory,
                    "tool calls",
                    format!("{OPEN}{}{CLOSE}", pointer.replace(CLOSE, "")),
                ));
            }
            for item in answer {
                self.add_item(turn.number, item, false);
            }
        }
    }

    /// `beside_prompt` marks what rides with a prompt's row in a running client, and so stays with it.
    fn add_item(&mut self, turn: u32, item: &Saved, beside_prompt: bool) {
        let block = &item.block;
        if block.kind.is_tool_io() {
            if block.kind == Kind::ToolResult && self.call_stays(block) {
                self.take_call(block);
            }
            return;
        }
        let is_speech = (block.kind.is_users() || block.kind == Kind::Reply) && !block.text().trim().is_empty();
        match self.places.get_mut(&(turn, ItemId::of(block))).and_then(VecDeque::pop_front) {
            Some(index) if index >= self.open_end => {}
            Some(index) if is_speech || beside_prompt || self.stands(index) => self.take(index),
            None if is_speech && !block.is_rewrite_command() => self.add_new((**block).clone()),
            _ => {}
        }
    }

    /// What stays whatever its age: instructions and pinned items.
    fn stands(&self, index: usize) -> bool {
        let item = self.messages[index].item;
        let is_instruction = matches!(item.block.kind, Kind::ClaudeMd | Kind::Skill | Kind::McpListing | Kind::Summary);
        is_instruction || item.row.as_ref().is_some_and(|row| row.restated) || self.is_pinned(index)
    }

    fn is_pinned(&self, index: usize) -> bool {
        let item = self.messages[index].item;
        self.pins.contains(&item.id) && !item.evicted && item.block.kind != Kind::Thinking
    }

    fn add_standing(&mut self) {
        let kept = self.messages.iter().zip(&self.taken).filter(|(_, taken)| **taken);
        let mut seen: HashSet<ItemId> = kept.map(|(part, _)| ItemId::of(&part.item.block)).collect();
        for index in 0..self.open_end {
            let block = &self.messages[index].item.block;
            if self.taken[index] || !self.stands(index) {
                continue;
            }
            let is_listing = self.messages[index]
                .item
                .row
                .as_ref()
                .is_some_and(|row| row.role == Role::Attachment && row.blocks > 1);
            if block.kind.is_tool_io() {
                self.take_call(block);
            } else if seen.insert(ItemId::of(block)) || is_listing {
                self.take(index);
            }
        }
    }

    fn places_of(&self, block: &Block) -> &[usize] {
        block.tool_use_id().and_then(|id| self.calls.get(id)).map_or(&[], Vec::as_slice)
    }

    fn is_open(&self, block: &Block) -> bool {
        self.places_of(block).iter().any(|index| *index >= self.open_end)
    }

    fn call_stays(&self, block: &Block) -> bool {
        self.places_of(block)
            .iter()
            .any(|index| self.is_pinned(*index) || self.messages[*index].item.block.holds_users_words())
    }

    /// A call and its result, side by side. The call gets a row of its own, apart from its parallel ones.
    fn take_call(&mut self, block: &Block) {
        if let [call, result] = *self.places_of(block)
            && !self.is_open(block)
            && !self.taken[call]
        {
            self.take(call);
            if let Some(piece) = self.pieces.last_mut() {
                *piece = Piece::new(piece.block.clone());
            }
            self.take(result);
        }
    }

    fn take(&mut self, index: usize) {
        self.taken[index] = true;
        self.kept_tokens += self.messages[index].tokens.count();
        self.pieces.push(self.messages[index].item.piece());
    }

    fn add_new(&mut self, block: Block) {
        self.new_tokens += self.conversation.estimator.block(&block);
        self.pieces.push(Piece::new(Arc::new(block)));
    }
}
