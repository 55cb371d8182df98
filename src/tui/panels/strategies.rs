//! The compaction strategies, side by side.

use clap::ValueEnum;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::format;
use crate::tui::paint::theme::{BAD, GOOD};
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::Strategies;

pub fn draw(canvas: &mut Canvas, area: Rect, screen: &Strategies) {
    canvas.list(area, screen.cursor.place, 5, |canvas, mut area, index, style| {
        let (strategy, mut title, gauge) = (screen.cursor.keys()[index], area.cut_top(1), area.cut_top(1));
        let help = strategy.to_possible_value().and_then(|value| value.get_help().map(ToString::to_string));
        let mut about = help.unwrap_or_default();
        match screen.previews.get(index) {
            Some(Ok(preview)) => {
                let [before, after] = [preview.before, preview.after].map(format::tokens);
                canvas.right(&mut title, vec![format!("~{before} → ").dim(), format!("~{after}").bold()]);
                canvas.line(gauge, "░".repeat(gauge.width.into()).dim());
                canvas.line(
                    gauge,
                    bar::share_bar(preview.after as f64 / preview.before.max(1) as f64, gauge.width, GOOD),
                );
                about = preview.note.clone().unwrap_or(about);
            }
            Some(Err(cause)) => canvas.line(gauge, cause.as_str().fg(BAD)),
            None => canvas.line(gauge, "planning…".dim()),
        }
        canvas.line(title, Span::styled(strategy.to_string(), style.bold()));
        canvas.paragraph(&mut area.cut_top(2), &about, Style::new().dim());
    });
}
