//! What the money went on, dearest first.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::NARROW;
use crate::format;
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::WARNING;
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::Drains;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Drains) {
    let titles: Vec<String> = screen.tabs.all.iter().map(|period| period.name.clone()).collect();
    canvas.tabs(&mut area, &titles, screen.tabs.index);
    let Some(drains) = screen.drains() else {
        return canvas.remark(area, "Sizing every context. Only the first time is slow.");
    };
    let Some(dearest) = drains.causes.first() else {
        return canvas.remark(area, "Nothing priced was spent in this time.");
    };
    let requests = format::count(drains.totals.requests as usize, "request");
    canvas.line(
        area.cut_top(2),
        dotted([drains.totals.describe_cost().bold(), "at API list prices".dim(), requests.dim()], area.width),
    );
    if area.height > 12 {
        let note = "What stays in a context is paid for again on every request.";
        canvas.paragraph(&mut area.cut_bottom(1 + u16::from(area.width < NARROW)), note, Style::new().dim());
    }
    canvas.list(area, screen.cursor.place, 1, |canvas, mut area, index, style| {
        let (row, width) = (&screen.cursor.keys()[index], area.width);
        let Some((cause, drain)) = screen.at(row) else { return };
        let cost = drain.map_or(cause.cost_usd, |drain| drain.cost_usd);
        if width >= NARROW {
            canvas.right(&mut area, bar::percent(cost, drains.total_usd).dim());
        }
        canvas.right(&mut area, format!("{:>7}", format::dollars(cost)));
        let cells = area.cut_right(if width < NARROW { 3 } else { width / 5 });
        canvas.line(
            cells,
            match drain {
                Some(_) => bar::thin_bar(cost / cause.cost_usd, cells.width, WARNING),
                None => bar::share_bar(cost / dearest.cost_usd, cells.width, WARNING),
            },
        );
        area.cut_right(1);
        match drain {
            Some(drain) => {
                area.cut_left(if width < NARROW { 2 } else { 4 });
                canvas.line(area, Span::styled(format::shorten(&drain.name, area.width), style));
            }
            None => {
                canvas.left(&mut area, if screen.unfolded.contains(&cause.kind) { "▾" } else { "▸" }.dim());
                canvas.line(area, Span::styled(cause.kind.title(), style.bold()));
            }
        }
    });
}
