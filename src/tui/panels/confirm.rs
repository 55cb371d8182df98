//! A change that waits for the user's yes.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::tui::paint::theme::{BAD, GOOD};
use crate::tui::paint::{Canvas, Cut, text};
use crate::tui::screens::Confirm;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Confirm) {
    canvas.line(area.cut_top(2), screen.title.as_str().bold());
    let mut rows = Vec::new();
    for line in &screen.lines {
        let style = match line.chars().next() {
            Some('+') => Style::new().fg(GOOD),
            Some('-') => Style::new().fg(BAD),
            _ => Style::new(),
        };
        rows.extend(line.is_empty().then(Span::default));
        rows.extend(text::wrap(line, area.width.into()).map(|row| Span::styled(row, style)));
    }
    let page = usize::from(area.height);
    let top = screen.place.top.min(rows.len().saturating_sub(page));
    (canvas.drawn.rows, canvas.drawn.page) = (top..top + page, page);
    area.rows().zip(rows.into_iter().skip(top)).for_each(|(row, text)| canvas.line(row, text));
}
