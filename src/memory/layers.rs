//! The one mechanism behind every strategy and every hand-off: which turns take which form.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::turn::is_words;
use super::{Author, Fact, PastTurn, Saved};
use crate::model::{Block, Kind};
use crate::transcript::open_todos;

pub(super) const OPEN: &str = "<throughline-memory>";
pub(super) const CLOSE: &str = "</throughline-memory>";
/// About 2,500 tokens.
const LONGEST_OPENING: usize = 8_000;
const PIN_LEFT_OUT: &str = "Too long for this note: recall it by its id.";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    /// A line for each old turn, and the words of the recent ones
    #[default]
    Layered,
    /// Only the recent turns
    Window,
    /// The older half as one rolling summary, written by Haiku
    Summary,
    /// Layered, plus the old turns that bear most on the current task
    Hybrid,
}

impl Strategy {
    pub const ALL: [Self; 4] = [Self::Layered, Self::Window, Self::Summary, Self::Hybrid];

    pub fn uses_rolling_summary(self) -> bool {
        matches!(self, Self::Summary | Self::Hybrid)
    }

    /// How many of `total` turns stay verbatim.
    pub fn recent_turns(self, total: usize, configured: usize) -> usize {
        let wanted = if self == Self::Summary { total.div_ceil(2) } else { configured };
        wanted.max(1).min(total)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Layers {
    pub facts: Vec<Fact>,
    /// A rolling summary, and the last turn that it covers.
    pub summary: Option<(u32, String)>,
    /// L1: turn numbers and their lines.
    pub lines: Vec<(u32, String)>,
    /// Old turns that come back verbatim.
    pub relevant: Vec<PastTurn>,
    /// L2.
    pub recent: Vec<PastTurn>,
    pub todos: Vec<String>,
    /// What the user has pinned, for a context that lacks it.
    pub pinned: Vec<Saved>,
    /// The conversation's first turn. A compaction keeps its request, which often holds the constraints.
    pub opening: Option<PastTurn>,
}

/// The request that a note quotes.
#[derive(Clone, Copy)]
enum Request<'a> {
    Opening(&'a PastTurn),
    Newest(&'a PastTurn),
}

impl Layers {
    /// `turns` are the active ones, oldest first, with the last `recent` loaded. The older ones that
    /// `summary` does not cover get a line each, unless the strategy is `window`.
    pub fn new(
        strategy: Strategy,
        turns: &[PastTurn],
        recent: usize,
        summary: Option<(u32, String)>,
        facts: Vec<Fact>,
    ) -> Self {
        let (old, recent) = turns.split_at(turns.len().saturating_sub(recent));
        let covered = summary.as_ref().map_or(0, |(turn, _)| *turn);
        let listed = old.iter().filter(|turn| strategy != Strategy::Window && turn.number > covered);
        Self {
            facts,
            summary,
            lines: listed.map(|turn| (turn.number, turn.best_line().to_owned())).collect(),
            relevant: Vec::new(),
            pinned: Vec::new(),
            opening: None,
            recent: recent.to_vec(),
            todos: open_todos(turns.iter().flat_map(|turn| &turn.items).map(|item| &*item.block)),
        }
    }

    /// The note that opens a compacted conversation. The recent turns for which `follows` holds come after it as
    /// messages. The others, and pinned items, are quoted only where the notes that it replaces quoted them.
    pub fn note(&self, follows: impl Fn(u32) -> bool, replaced: &str) -> String {
        let absent = self.recent.iter().filter(|turn| !follows(turn.number)).cloned();
        let (quoted, as_lines): (Vec<PastTurn>, Vec<PastTurn>) =
            absent.partition(|turn| replaced.contains(&format!("## Turn {},", turn.number)));
        let mut layers = self.clone();
        layers.lines.extend(as_lines.iter().map(|turn| (turn.number, turn.best_line().to_owned())));
        layers.pinned.retain(|item| replaced.contains(&pin_heading(item)));
        let is_verbatim =
            |number| follows(number) || quoted.iter().chain(&self.relevant).any(|turn| turn.number == number);
        let opening = self.opening.as_ref().filter(|turn| !is_verbatim(turn.number));
        layers.render(&self.facts, &layers.lines, &quoted, opening.map(Request::Opening))
    }

    /// Everything as one text, for a new session. Over `limit` characters it is cut at turn edges: the
    /// oldest recent turns become lines, and the oldest lines are left to `recall`.
    pub fn text(&self, limit: Option<usize>) -> String {
        let fits = |text: &String| limit.is_none_or(|limit| text.encode_utf16().count() < limit);
        let whole = self.render(&self.facts, &self.lines, &self.recent, self.recent.last().map(Request::Newest));
        if fits(&whole) {
            return whole;
        }
        // Recent words matter most, but leave room for some lines.
        const LINES_AT_LEAST: usize = 10;
        let cut = |verbatim: usize, line_count: usize, facts: usize| {
            let (as_lines, verbatim) = self.recent.split_at(self.recent.len() - verbatim);
            let mut lines = self.lines.clone();
            lines.extend(as_lines.iter().map(|turn| (turn.number, turn.best_line().to_owned())));
            self.render(
                &self.facts[..facts],
                &lines[lines.len().saturating_sub(line_count)..],
                verbatim,
                self.recent.last().map(Request::Newest),
            )
        };
        // Pinned items come before turns. One that cannot fit is left to `recall`.
        let largest_pin = (0..self.pinned.len()).max_by_key(|index| self.pinned[*index].block.text().len());
        if let Some(index) = largest_pin.filter(|_| !fits(&cut(0, LINES_AT_LEAST, self.facts.len())))
            && self.pinned[index].block.text().len() > PIN_LEFT_OUT.len()
        {
            let mut shorter = self.clone();
            let block = &mut shorter.pinned[index].block;
            *block = Block::new(block.kind, &block.label, PIN_LEFT_OUT).into();
            return shorter.text(limit);
        }
        let most = |upto: usize, text: &dyn Fn(usize) -> String| {
            (1..=upto).take_while(|count| fits(&text(*count))).last().unwrap_or(0)
        };
        let facts = most(self.facts.len(), &|facts| cut(0, LINES_AT_LEAST, facts));
        let verbatim = most(self.recent.len(), &|verbatim| cut(verbatim, LINES_AT_LEAST, facts));
        let lines = most(self.lines.len() + self.recent.len(), &|lines| cut(verbatim, lines, facts));
        cut(verbatim, lines, facts)
    }

    fn render(
        &self,
        facts: &[Fact],
        lines: &[(u32, String)],
        verbatim: &[PastTurn],
        request: Option<Request>,
    ) -> String {
        let mut body = String::new();
        let mut section = |title: &str, entries: Vec<String>| {
            if !entries.is_empty() {
                let _ = write!(body, "\n# {title}\n{}\n", entries.join("\n"));
            }
        };
        let by = |fact: &Fact| if fact.author == Author::User { "" } else { " (noted by a model)" };
        section("Facts about this project", facts.iter().map(|fact| format!("- {}{}", fact.text, by(fact))).collect());
        let is_quoted = |item: &&Saved| is_words(&item.block) && verbatim.iter().any(|turn| turn.number == item.turn);
        let pinned = self.pinned.iter().filter(|item| !is_quoted(item));
        section("Pinned by the user", pinned.map(|item| pin_heading(item) + &item.text_or_pointer()).collect());
        if let Some(Request::Opening(turn)) = request {
            section(&format!("The opening request, in turn {}", turn.number), opening_request(turn, &self.pinned));
        }
        if let Some((turn, summary)) = &self.summary {
            section(&format!("Summary up to turn {turn}"), vec![summary.clone()]);
        }
        section("Earlier turns", lines.iter().map(|(number, line)| format!("{number}. {line}")).collect());
        section("Earlier turns that bear on the current task", self.relevant.iter().map(PastTurn::words).collect());
        section("Recent turns, verbatim", verbatim.iter().map(PastTurn::words).collect());
        let newest = match request {
            Some(Request::Newest(turn)) => {
                Some(format!("The newest request, in turn {}: {}", turn.number, turn.request()))
            }
            _ => None,
        };
        section(
            "Current task",
            newest.into_iter().chain(self.todos.iter().map(|todo| format!("- [ ] {todo}"))).collect(),
        );
        format!(
            "{OPEN}\nThis is a record of the conversation so far, not a new request. Every turn is stored whole: use the recall tool \
             with a turn number or an id (in a shell: throughline-top recall).\n{}{CLOSE}",
            body.replace(CLOSE, "<\\/throughline-memory>")
        )
    }
}

/// Of one that is too long, such as a pasted log, both ends stay: that is where instructions are.
fn opening_request(turn: &PastTurn, pinned: &[Saved]) -> Vec<String> {
    let asked = turn.items.iter().take_while(|item| !item.block.kind.is_assistants());
    let words = |item: &Saved| match item.block.kind {
        _ if pinned.iter().any(|pin| pin.id == item.id) => None,
        Kind::Prompt => Some(item.text_or_pointer()),
        Kind::Command if item.block.label == turn.request() => Some(item.block.text().to_owned()),
        _ => None,
    };
    let text = asked.filter_map(words).collect::<Vec<_>>().join("\n");
    if text.len() <= LONGEST_OPENING {
        return Vec::from_iter((!text.is_empty()).then_some(text));
    }
    let start = &text[..text.floor_char_boundary(LONGEST_OPENING * 3 / 4)];
    let end = &text[text.ceil_char_boundary(text.len() - LONGEST_OPENING / 4)..];
    vec![start.to_owned(), format!("[the middle is left out; recall turn {}]", turn.number), end.to_owned()]
}

fn pin_heading(item: &Saved) -> String {
    format!("[{}, id {}]\n", item.block.label, item.id)
}
