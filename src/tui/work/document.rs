//! An item's text, made safe to show and indexed so that any part of it is wrapped at once.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use memchr::memmem;

use super::layout::{Syntax, lay_out};
use crate::actions::recall::{self, Turns};
use crate::app::App;
use crate::format;
use crate::memory::PastTurn;
use crate::model::{Block, ItemId, Kind};
use crate::tui::paint::text::first_row;

/// A longer line is wrapped piece by piece.
const LONGEST_PIECE: usize = 8 << 10;

#[derive(Debug, Clone)]
pub enum Source {
    Item(ItemId, Arc<Block>),
    Stored(ItemId),
    Turn(u32),
}

impl Source {
    pub fn item(&self) -> Option<ItemId> {
        match self {
            Self::Item(id, _) | Self::Stored(id) => Some(*id),
            Self::Turn(_) => None,
        }
    }
}

/// By id, so that comparing two never reads their content.
impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Turn(one), Self::Turn(other)) => one == other,
            _ => self.item() == other.item(),
        }
    }
}

pub struct Document {
    pub block: Arc<Block>,
    pub syntax: Syntax,
    pub text: String,
    /// `text` in ASCII lower case, which moves no byte.
    pub folded: String,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn load(app: &App, session: &str, source: &Source) -> Result<Self> {
        Ok(Self::new(match source {
            Source::Item(_, block) => block.clone(),
            Source::Stored(id) => recall::item(app, *id, Some(session), None)?.block,
            Source::Turn(number) => {
                let turns = recall::turns(app, session, &Turns::Numbered(*number..=*number))?;
                let text: String = turns.iter().map(PastTurn::whole).collect();
                Arc::new(Block::new(Kind::Memory, format!("turn {number}, whole"), text))
            }
        }))
    }

    fn new(block: Arc<Block>) -> Self {
        let (text, syntax) = lay_out(&block);
        let text = format::inert(text.replace("\r\n", "\n").trim_end_matches('\n')).replace('\t', "    ");
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self { block, syntax, folded: text.to_ascii_lowercase(), text, line_starts }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The number, from 0, and the bytes of the line that holds `offset`.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
        (line, self.line_starts[line]..self.line_starts.get(line + 1).map_or(self.text.len(), |next| next - 1))
    }

    /// The stretch of a line around `offset` that is wrapped by itself.
    fn piece_at(&self, offset: usize) -> Range<usize> {
        let (_, line) = self.line_at(offset);
        let edge = |piece: usize| self.text.floor_char_boundary((line.start + piece * LONGEST_PIECE).min(line.end));
        let mut piece = (offset - line.start) / LONGEST_PIECE;
        if edge(piece + 1) <= offset && edge(piece + 1) < line.end {
            piece += 1;
        } else if piece > 0 && edge(piece) == line.end {
            piece -= 1;
        }
        edge(piece)..edge(piece + 1)
    }

    /// The wrapped rows, from the one that holds `offset`.
    pub fn rows(&self, offset: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
        let row_from = move |start: usize| start..start + first_row(&self.text[start..self.piece_at(start).end], width);
        let after = move |row: &Range<usize>| match self.text.as_bytes().get(row.end)? {
            b'\n' => Some(row.end + 1),
            _ => Some(row.end),
        };
        let rows =
            std::iter::successors(Some(row_from(self.piece_at(offset).start)), move |row| after(row).map(row_from));
        rows.skip_while(move |row| after(row).is_some_and(|next| next <= offset))
    }

    /// The start of the row that is `count` above the one that holds `offset`.
    pub fn rows_back(&self, offset: usize, mut count: usize, width: usize) -> usize {
        let mut end = offset;
        loop {
            let rows = self.rows(self.piece_at(end).start, width).map(|row| row.start);
            let starts: Vec<usize> = rows.take_while(|start| *start <= end).collect();
            match (starts.iter().rev().nth(count), starts.first()) {
                (Some(start), _) => return *start,
                (None, Some(first @ 1..)) => {
                    (count, end) = (count - starts.len(), self.text.floor_char_boundary(first - 1))
                }
                (None, _) => return 0,
            }
        }
    }

    /// Where to start the screen so that a little of what precedes `offset` shows.
    pub fn start_of_context(&self, offset: usize) -> usize {
        let start = self.line_starts[self.line_at(offset).0.saturating_sub(2)];
        self.text.floor_char_boundary(start.max(offset.saturating_sub(120)))
    }

    /// The nearest match after or before `from`, going round at the ends. `needle` is in lower case.
    pub fn find(&self, needle: &str, from: usize, forward: bool) -> Option<Range<usize>> {
        let (text, needle) = (self.folded.as_bytes(), needle.as_bytes());
        let start = match forward {
            true => memmem::find(&text[from..], needle).map(|at| from + at).or_else(|| memmem::find(text, needle)),
            false => memmem::rfind(&text[..from], needle).or_else(|| memmem::rfind(text, needle)),
        };
        start.map(|start| start..start + needle.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_cover_the_text_and_scrolling_up_retraces_them() {
        let long = format!("{} {}", "語".repeat(3_000), "wörd ".repeat(3_000));
        let text = format!("one\n\n{long}\n{}\nend", "x".repeat(LONGEST_PIECE));
        let document = Document::new(Arc::new(Block::new(Kind::ToolResult, "", text.as_str())));
        let rows: Vec<_> = document.rows(0, 77).collect();
        assert_eq!(rows.iter().map(|row| &text[row.clone()]).collect::<String>(), text.replace('\n', ""));
        for pair in rows.windows(2) {
            assert_eq!(document.rows_back(pair[1].start, 1, 77), pair[0].start);
        }
    }
}
