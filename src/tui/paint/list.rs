//! Lists that scroll as little as shows the selected row.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::theme::ACCENT;
use super::{Canvas, Cut, Hit};
use crate::tui::cursor::Place;

/// The rows that fit in `lines`, given each one's height.
pub fn visible_rows(lines: u16, place: Place, height: impl Fn(usize) -> u16) -> Range<usize> {
    let fitting = |rows: &mut dyn Iterator<Item = usize>| {
        let used = rows.scan(0, |used, row| {
            *used += height(row);
            Some(*used)
        });
        used.take_while(|used| *used <= lines).count().max(1)
    };
    if place.rows == 0 {
        return 0..0;
    }
    let first_with_selected = place.index + 1 - fitting(&mut (0..=place.index).rev());
    let first_with_last = place.rows - fitting(&mut (0..place.rows).rev());
    let top = place.top.clamp(first_with_selected, place.index).min(first_with_last);
    top..top + fitting(&mut (top..place.rows))
}

impl Canvas<'_> {
    /// Rows of equal height. `draw` gets a row's area, its index, and the style for its name.
    pub fn list(&mut self, area: Rect, place: Place, height: u16, draw: impl FnMut(&mut Self, Rect, usize, Style)) {
        // The last line of a tall row is a gap, which need not fit.
        let rows = visible_rows(area.height + u16::from(height > 2), place, |_| height);
        self.rows(area, place, rows, |_| height, draw);
    }

    /// The `rows` of a list, as [`visible_rows`] gives them.
    pub fn rows(
        &mut self,
        mut area: Rect,
        place: Place,
        rows: Range<usize>,
        height: impl Fn(usize) -> u16,
        mut draw: impl FnMut(&mut Self, Rect, usize, Style),
    ) {
        (self.drawn.rows, self.drawn.page) = (rows.clone(), rows.len());
        for index in rows.clone() {
            let mut row = area.cut_top(height(index));
            self.drawn.hits.push((row, Hit::Row(index)));
            let (marker, style) = match index {
                _ if index == place.index => ("▶".fg(ACCENT), Style::new().bold().fg(ACCENT)),
                _ if index == rows.start && index > 0 => ("↑".dim(), Style::new()),
                _ if index + 1 == rows.end && rows.end < place.rows => ("↓".dim(), Style::new()),
                _ => (Span::default(), Style::new()),
            };
            self.line(row.cut_left(2), marker);
            draw(self, row, index, style);
        }
    }
}
