//! Fitting text to a width in terminal cells.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

/// The bytes of `text` that make its first row: up to a space where there is one, and never none.
pub fn first_row(text: &str, width: usize) -> usize {
    let (mut used, mut after_space) = (0, None);
    for (start, character) in text.char_indices() {
        // A variation selector makes the character before it wide.
        used += if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(0) };
        if used > width && start > 0 {
            return after_space.filter(|_| character != ' ').unwrap_or(start);
        }
        if character == ' ' && used > width / 2 {
            after_space = Some(start + 1);
        }
    }
    text.len()
}

pub fn wrap(mut text: &str, width: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (row, rest) = text.split_at(first_row(text, width));
        text = rest.trim_start();
        (!row.is_empty()).then_some(row.trim_end())
    })
}

/// As many of `facts` as fit, with dots between them.
pub fn dotted<'a>(facts: impl IntoIterator<Item = Span<'a>>, width: u16) -> Line<'a> {
    let mut line = Line::default();
    for fact in facts.into_iter().filter(|fact| fact.width() > 0) {
        if line.spans.is_empty() {
            line.push_span(fact);
        } else if line.width() + 3 + fact.width() <= width.into() {
            line.extend([" · ".dim(), fact]);
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_cells() {
        assert_eq!(wrap("接続 失敗した", 5).collect::<Vec<_>>(), ["接続", "失敗", "した"]);
    }
}
