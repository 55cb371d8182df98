//! The keys and the signs, in as many columns as fit.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use crate::tui::keys;
use crate::tui::paint::theme::ACCENT;
use crate::tui::paint::{Canvas, Cut, text};
use crate::tui::screens::Help;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Help) {
    let columns = (area.width / 70).max(1);
    let (width, page) = (area.width / columns, usize::from(area.height * columns));
    let lines = lines(usize::from(width).saturating_sub(2));
    let top = screen.place.top.min(lines.len().saturating_sub(page));
    (canvas.drawn.rows, canvas.drawn.page) = (top..top + page, page);
    let rows = (0..columns).flat_map(|_| area.cut_left(width).rows());
    rows.zip(lines.into_iter().skip(top)).for_each(|(row, line)| canvas.line(row, line));
}

fn lines(width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for (title, entries) in keys::manual() {
        lines.extend([Line::default(), title.bold().into()]);
        lines.extend(entries.into_iter().flat_map(|(keys, help)| entry(keys, help, width)));
    }
    lines.split_off(1)
}

fn entry(keys: &str, help: &'static str, width: usize) -> Vec<Line<'static>> {
    let key_width = if width < 60 { 10 } else { 20 };
    let mut keys = text::wrap(keys, key_width - 1).take(1);
    let line = |row: &'static str| {
        let keys = format!("{:<key_width$}", keys.next().unwrap_or_default());
        Line::from(vec![keys.fg(ACCENT), row.into()])
    };
    text::wrap(help, width.saturating_sub(key_width)).map(line).collect()
}
