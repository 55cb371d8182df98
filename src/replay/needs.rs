//! What each tool call took from earlier tool I/O: the lines that it quotes, and its rare identifiers.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::context::Item;
use crate::model::{Block, Kind};
use crate::policy::{Key, key};
use crate::transcript::{Call, without_line_number};

/// A shorter line could come from anywhere.
const SHORTEST_LINE: usize = 20;
const SHORTEST_IDENTIFIER: usize = 8;
/// An identifier that more items hold is not rare. Of a line's holders, the newest this many count.
const MOST_HOLDERS: usize = 6;
/// A record keeps about this much of a call's subject.
const SUBJECT_IN_RECORD: usize = 70;

/// Something that a call used. The call misses if the shares of what has left add up to more than half.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Need {
    /// The request that made the call.
    pub step: usize,
    pub call: usize,
    pub share: f32,
    /// Lines that an edit quotes, as opposed to an identifier.
    pub is_quotation: bool,
    /// The tool I/O that held it, oldest first. Nothing else did.
    pub holders: Vec<usize>,
}

#[derive(Default)]
struct Holders {
    items: Vec<usize>,
    /// Something holds it that no eviction takes, or it is too common to have come from one place.
    is_at_hand: bool,
}

/// The lines that an edit must have seen, in order to quote them.
pub fn quoted_lines(call: &Call) -> impl Iterator<Item = &str> {
    call.edits.iter().flat_map(|edit| edit.old.lines()).map(str::trim).filter(|line| line.len() >= SHORTEST_LINE)
}

/// `items` are a trace's, and `step_of` says which request first held one.
pub(super) fn find(items: &[&Item], step_of: impl Fn(usize) -> usize) -> Vec<Need> {
    // Only what some call uses is looked for, which keeps the tables small.
    let calls: Vec<Option<Call>> = items.iter().map(|item| item.block.call()).collect();
    let (mut lines, mut words) = (Clues::default(), Clues::default());
    let mut used: Vec<[Vec<Key>; 2]> = Vec::with_capacity(items.len());
    for call in &calls {
        let quoted: Vec<Key> = call.iter().flat_map(quoted_lines).map(key).collect();
        let named: Vec<Key> = call.iter().flat_map(texts).flat_map(identifiers).map(key).collect();
        lines.watch(&quoted);
        words.watch(&named);
        used.push([quoted, named]);
    }

    let mut needs = Vec::new();
    let mut held = 0;
    for (index, [quoted, named]) in used.iter().enumerate().filter(|(index, _)| calls[*index].is_some()) {
        // A call is first held by the request after the one that made it.
        let Some(step) = step_of(index).checked_sub(1) else { continue };
        while step_of(held) <= step {
            note_holder(held, &items[held].block, calls[held].as_ref(), &mut lines, &mut words);
            held += 1;
        }
        if items[index].replayed {
            continue;
        }
        let need = |holders: &[usize], share, is_quotation| Need {
            step,
            call: index,
            share,
            is_quotation,
            holders: holders.to_vec(),
        };
        let line_share = 1.0 / quoted.len() as f32;
        needs.extend(
            lines.held_only_by_tools(quoted).map(|(holders, count)| need(holders, line_share * count as f32, true)),
        );
        needs.extend(words.held_only_by_tools(named).map(|(holders, _)| need(holders, 1.0, false)));
    }
    needs
}

fn note_holder(item: usize, block: &Block, call: Option<&Call>, lines: &mut Clues, words: &mut Clues) {
    if block.kind == Kind::Thinking {
        return;
    }
    let holder = block.kind.is_tool_io().then_some(item);
    let mut scan = |text: &str| {
        if !lines.0.is_empty() {
            let long = text.lines().filter(|line| line.len() >= SHORTEST_LINE);
            long.for_each(|line| lines.hold(key(without_line_number(line).trim()), holder, false));
        }
        identifiers(text).for_each(|word| words.hold(key(word), holder, true));
    };
    match call {
        Some(call) => texts(call).for_each(scan),
        None => scan(block.text()),
    }
    if let Some(subject) = block.tool.as_ref().filter(|_| call.is_some()).map(|tool| tool.subject.as_str()) {
        let is_path = !subject.contains(' ');
        let kept = if is_path { subject } else { &subject[..subject.floor_char_boundary(SUBJECT_IN_RECORD)] };
        identifiers(kept).for_each(|word| words.hold(key(word), None, true));
    }
}

#[derive(Default)]
struct Clues(HashMap<Key, Holders>);

impl Clues {
    fn watch(&mut self, clues: &[Key]) {
        for clue in clues {
            self.0.entry(*clue).or_default();
        }
    }

    /// `holder` is None for what always stays.
    fn hold(&mut self, clue: Key, holder: Option<usize>, must_be_rare: bool) {
        let Some(holders) = self.0.get_mut(&clue).filter(|holders| !holders.is_at_hand) else { return };
        match holder {
            Some(item) if holders.items.last() == Some(&item) => {}
            Some(item) if holders.items.len() < MOST_HOLDERS => holders.items.push(item),
            Some(item) if !must_be_rare => {
                holders.items.remove(0);
                holders.items.push(item);
            }
            _ => holders.is_at_hand = true,
        }
    }

    /// Each set of holders once, with the number of `clues` that it holds.
    fn held_only_by_tools(&self, clues: &[Key]) -> impl Iterator<Item = (&[usize], usize)> {
        let mut sets = std::collections::BTreeMap::new();
        for holders in clues.iter().filter_map(|clue| self.0.get(clue)) {
            if !holders.is_at_hand && !holders.items.is_empty() {
                *sets.entry(holders.items.as_slice()).or_default() += 1;
            }
        }
        sets.into_iter()
    }
}

fn texts(call: &Call) -> impl Iterator<Item = &str> {
    let edits = call.edits.iter().flat_map(|edit| [edit.old.as_str(), edit.new.as_str()]);
    call.arguments.iter().map(|(_, text)| text.as_str()).chain(edits)
}

/// Words that no dictionary has: `snake_case`, `camelCase`, and those with digits.
pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_compound = |word: &[u8]| {
        word.iter().any(u8::is_ascii_alphabetic)
            && word.windows(2).any(|pair| {
                pair[1] == b'_'
                    || pair[1].is_ascii_digit()
                    || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            })
    };
    let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words
        .filter(move |word| word.len() >= SHORTEST_IDENTIFIER && is_compound(word))
        .filter_map(|word| str::from_utf8(word).ok())
}
