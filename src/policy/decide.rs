//! What an eviction does with each item. It only ever subtracts, and a call stays real or goes.

use foldhash::HashSet;

use super::profile::{Key, Place};
use super::situation::{Entry, Exchange, Situation};
use super::{Chance, WorkingSet};
use crate::model::Kind;
use crate::transcript::Effect;

/// A result up to this size stays, unless the user picks it.
const SHORT_RESULT_BYTES: u32 = 300;
/// A stub is about this long, so less is never worth one.
const STUB_BYTES: u32 = 130;
/// A call up to this size can stay as it was written, with a stub for its result.
const SMALL_CALL_BYTES: u32 = 400;
/// This many of the newest small calls stay real, so that the model keeps seeing how a call is made.
const EXAMPLES: usize = 6;
/// Fewer small calls in a row are no shorter as a record than with stubs.
const SHORTEST_RUN: usize = 2;
/// The usual size of a stub, and of a call's share of a record.
const STUB_TOKENS: u64 = 48;
const FOLDED_TOKENS: u64 = 50;

pub const WHY_THINKING_GOES: &str = "the API refuses thinking that follows a change, so it goes with any eviction";

#[derive(Debug, Clone, Copy)]
pub enum Keep<'a> {
    WorkingSet(&'a WorkingSet),
    /// The newest tool I/O, up to this many tokens.
    Newest(u64),
    /// All but the entries that are marked here.
    Unpicked(&'a [bool]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Stay,
    /// It leaves nothing behind.
    Drop,
    Stub,
    /// The call and its result become a line of a record.
    Fold,
}

#[derive(Debug, Clone)]
pub struct Decision {
    /// One for each entry. All stay where an eviction would gain nothing.
    pub verdicts: Vec<Verdict>,
    pub chance: Chance,
}

impl Verdict {
    /// About how much of an entry's `tokens` is left.
    pub fn leaves(self, entry: &Entry) -> u64 {
        match self {
            Self::Stay => entry.tokens,
            Self::Stub => entry.tokens.min(STUB_TOKENS),
            Self::Fold if entry.profile.kind == Kind::ToolInput => entry.tokens.min(FOLDED_TOKENS),
            Self::Drop if entry.profile.is_progress_note => entry.tokens.min(u64::from(entry.profile.bytes) / 3),
            Self::Fold | Self::Drop => 0,
        }
    }
}

/// Why an item can never be evicted, wherever it stands.
pub fn why_it_stays(kind: Kind, is_protected: bool, is_pinned: bool) -> Option<&'static str> {
    match kind {
        Kind::Thinking => None,
        _ if is_pinned => Some("it is pinned"),
        _ if kind.is_users() => Some("it holds your words"),
        Kind::Reply | Kind::Summary | Kind::Memory => Some("it is part of the conversation"),
        Kind::ToolInput | Kind::ToolResult if is_protected => Some("it holds your words, or loads a skill or tool"),
        Kind::ToolInput | Kind::ToolResult | Kind::Reminder | Kind::Hook => None,
        Kind::Unattributed => Some("it is not in the transcript"),
        _ => Some("it is an instruction"),
    }
}

pub fn decide(situation: &Situation, keep: Keep) -> Decision {
    let entries = situation.entries;
    let mut verdicts = decide_on_text(entries, keep);
    let exchanges = situation.exchanges();
    let released = match keep {
        Keep::Unpicked(picked) => exchanges.iter().map(|exchange| exchange.places.map(|place| picked[place])).collect(),
        Keep::Newest(tokens) => without_open_matters(situation, &exchanges, older_than(tokens, &exchanges)),
        Keep::WorkingSet(set) => {
            let outside = set.members(situation, &exchanges).into_iter().map(|member| [!member; 2]).collect();
            without_open_matters(situation, &exchanges, outside)
        }
    };
    let mut fates = fates(situation, &exchanges, &released, matches!(keep, Keep::Unpicked(_)));
    withdraw_false_claims(&exchanges, &mut fates);
    for (exchange, fate) in exchanges.iter().zip(fates) {
        let [call, result] = exchange.places;
        verdicts[result] = fate;
        verdicts[call] = if fate == Verdict::Fold { fate } else { Verdict::Stay };
    }

    let gains = |(entry, verdict): (&Entry, &Verdict)| *verdict != Verdict::Stay && entry.tokens > 0;
    if entries.iter().zip(&verdicts).any(gains) {
        // Thinking is bound to all that precedes it, and may have no gaps: any change takes all of it.
        for (_, verdict) in entries.iter().zip(&mut verdicts).filter(|(entry, _)| entry.profile.kind == Kind::Thinking)
        {
            *verdict = Verdict::Drop;
        }
    } else {
        verdicts.fill(Verdict::Stay);
    }
    Decision { chance: Chance::of(situation, &verdicts), verdicts }
}

fn may_leave(entry: &Entry) -> bool {
    !entry.is_unread && why_it_stays(entry.profile.kind, entry.profile.is_protected, entry.is_pinned).is_none()
}

/// For all but tool I/O.
fn decide_on_text(entries: &[Entry], keep: Keep) -> Vec<Verdict> {
    let mut verdicts = Vec::with_capacity(entries.len());
    let mut follows_prompt = false;
    for (place, entry) in entries.iter().enumerate() {
        let profile = entry.profile;
        if profile.place == Place::Message && !matches!(profile.kind, Kind::Notice | Kind::Skill) {
            follows_prompt = profile.kind.opens_turn();
        }
        let (is_released, is_picked) = match keep {
            Keep::Unpicked(picked) => (picked[place], picked[place]),
            _ => (true, false),
        };
        verdicts.push(match profile.kind {
            Kind::Thinking if is_released && !profile.is_progress_note => Verdict::Drop,
            // In a running client an attachment goes only if the row before it is rebuilt, and a rebuilt
            // prompt would no longer count as typed by the user.
            Kind::Reminder if is_released && may_leave(entry) && !follows_prompt => Verdict::Drop,
            // Hook output may be a standing instruction, so it goes only when it is picked.
            Kind::Hook if is_picked && may_leave(entry) && !entry.is_stub && profile.bytes > STUB_BYTES => {
                Verdict::Stub
            }
            _ => Verdict::Stay,
        });
    }
    verdicts
}

/// For each exchange, whether its call and its result lie before the newest `tokens`.
fn older_than(tokens: u64, exchanges: &[Exchange]) -> Vec<[bool; 2]> {
    let mut released = vec![[false; 2]; exchanges.len()];
    let mut newer = 0;
    for (released, exchange) in released.iter_mut().zip(exchanges).rev() {
        let is_older = newer + exchange.result.tokens > tokens;
        // A call takes its result along, so it stays while that does.
        *released = [is_older; 2];
        newer += exchange.tokens();
    }
    released
}

/// A failure stays until the same file or program has been tried again. What the model has had to fetch
/// back stays until a newer view of its file makes it stale. Neither stays once it is long past.
fn without_open_matters(situation: &Situation, exchanges: &[Exchange], mut released: Vec<[bool; 2]>) -> Vec<[bool; 2]> {
    for (released, Exchange { asked, answered, result, .. }) in released.iter_mut().zip(exchanges) {
        let (activity, topic) = (situation.activity, situation.activity.on_topic(asked.topic));
        let is_open_error = answered.has_failed && topic.called <= asked.number && !activity.is_long_past(asked.number);
        let is_missed = result.missed_at.is_some_and(|call| topic.seen_whole <= call && !activity.is_long_past(call));
        if !result.is_stub && (is_open_error || is_missed) {
            *released = [false; 2];
        }
    }
    released
}

/// One verdict for each exchange. A stub is for its result alone.
fn fates(situation: &Situation, exchanges: &[Exchange], released: &[[bool; 2]], is_picked: bool) -> Vec<Verdict> {
    let todo_list = exchanges.iter().rposition(|exchange| exchange.asked.is_todo_list);
    let shortest_stubbed = if is_picked { STUB_BYTES } else { SHORT_RESULT_BYTES };
    let mut fates = vec![Verdict::Stay; exchanges.len()];
    let mut could_fold = vec![false; exchanges.len()];
    let mut examples = 0;
    for (index, exchange) in exchanges.iter().enumerate().rev() {
        let Exchange { call, result, .. } = exchange;
        // A rewrite would bring back what the client has cleared.
        let is_cleared = result.tokens == 0 && !result.is_stub;
        let result_may_go = (released[index][1] || is_cleared) && may_leave(result);
        let both_may_go = released[index][0] && may_leave(call) && may_leave(result) && Some(index) != todo_list;
        let is_long = result.profile.bytes > shortest_stubbed || result.profile.has_media;
        // A call that version 0.1 cut short is not one that the model made.
        let is_bulky = call.profile.bytes > SMALL_CALL_BYTES || call.is_stub;
        examples += usize::from(!is_bulky);
        if is_bulky && both_may_go {
            fates[index] = Verdict::Fold;
        } else if result_may_go && is_long && !result.is_stub {
            fates[index] = Verdict::Stub;
        }
        let is_long_past = situation.activity.is_long_past(exchange.asked.number);
        let says_little = is_long || result.is_stub || exchange.answered.is_acknowledgement || is_long_past;
        could_fold[index] = both_may_go && (is_bulky || (says_little && examples > EXAMPLES && !is_picked));
    }

    let is_same_run = |a: &usize, b: &usize| {
        let between = &situation.entries[exchanges[*a].places[0]..exchanges[*b].places[0]];
        a + 1 == *b && !between.iter().any(|entry| entry.profile.kind.is_users())
    };
    let foldable: Vec<usize> = (0..exchanges.len()).filter(|index| could_fold[*index]).collect();
    for index in foldable.chunk_by(is_same_run).filter(|run| run.len() >= SHORTEST_RUN).flatten() {
        fates[*index] = Verdict::Fold;
    }
    fates
}

/// A result that says "you have this file already" goes once something earlier on that file does.
fn withdraw_false_claims(exchanges: &[Exchange], fates: &mut [Verdict]) {
    let mut hidden: HashSet<Key> = HashSet::default();
    for (exchange, fate) in exchanges.iter().zip(fates) {
        let Exchange { asked, answered, result, .. } = exchange;
        let shows_file =
            asked.is_whole_file && (asked.effect == Effect::ChangesFile || !answered.leans_on_earlier_read);
        if *fate != Verdict::Stay || result.is_stub {
            hidden.insert(asked.topic);
        } else if shows_file {
            hidden.remove(&asked.topic);
        } else if answered.leans_on_earlier_read && hidden.contains(&asked.topic) && may_leave(result) {
            *fate = Verdict::Stub;
        }
    }
}
