//! The rows of a narrow list: two lines for a live session where there is room, and else one.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::Entry;
use crate::format;
use crate::model::Millis;
use crate::monitor::Row;
use crate::session::State;
use crate::tui::paint::theme::WARNING;
use crate::tui::paint::{Canvas, Cut};
use crate::tui::panels::{NARROW, cells};

/// `is_roomy` if all live sessions fit at two lines each. One that waits always has two.
pub fn height(row: &Row, is_roomy: bool) -> u16 {
    1 + u16::from(is_card(row, is_roomy) || row.summary.state == State::Waiting)
}

fn is_card(row: &Row, is_roomy: bool) -> bool {
    is_roomy && row.summary.is_live() && !row.is_subagent()
}

pub fn row(canvas: &mut Canvas, mut area: Rect, entry: &Entry, style: Style, now: Millis) {
    let row = entry.row;
    let mut first = area.cut_top(1);
    if area.is_empty() {
        figures(canvas, &mut first, entry, now);
    } else {
        canvas.right(&mut first, cells::state(row, now));
        second_line(canvas, area, entry);
    }
    canvas.line(first, cells::name(row, entry.twig, style, first.width));
}

/// Of a row of one line. Takes their room from the area's right.
fn figures(canvas: &mut Canvas, area: &mut Rect, entry: &Entry, now: Millis) {
    let (row, is_narrow) = (entry.row, area.width < NARROW);
    let (sign, style) = cells::look(row.summary.state);
    let cost = format!("{:>6}", row.cost.total.describe_cost()).dim();
    let age = format::span(now - row.summary.digest.last_activity);
    let last: Line = match row.summary.state {
        _ if is_narrow && row.is_subagent() => cost.clone().into(),
        State::Ended if is_narrow => format!("{age:>3}").dim().into(),
        State::Ended => format!("{age}  ").dim().into(),
        _ => vec![Span::styled(sign, style), cells::fullness(row)].into(),
    };
    if !is_narrow {
        canvas.right(&mut area.cut_right(8), cost);
    }
    canvas.right(&mut area.cut_right(if is_narrow { last.width() as u16 + 1 } else { 8 }), last);
    let tokens = Span::raw(format!("{:>6}", cells::tokens(row)));
    canvas.right(area, if row.summary.is_live() { tokens } else { tokens.dim() });
    if !is_narrow {
        let mut bar = area.cut_right(area.width / 4);
        bar.cut_left(1);
        canvas.context_bar(bar, &row.summary, entry.scale);
    }
}

/// Whether it has a bar in a list of this width.
pub fn has_bar(row: &Row, is_roomy: bool, width: u16) -> bool {
    is_card(row, is_roomy) || width >= NARROW + 2
}

fn second_line(canvas: &mut Canvas, mut area: Rect, entry: &Entry) {
    let (row, is_narrow) = (entry.row, area.width < NARROW);
    if let Some(need) = row.need() {
        return canvas.line(area, need.describe().fg(WARNING));
    }
    if !is_narrow {
        canvas.right(&mut area, format!("{:>7}", row.cost.total.describe_cost()).dim());
    }
    canvas.right(&mut area, cells::fullness(row));
    canvas.right(&mut area, cells::size(row));
    canvas.context_bar(area, &row.summary, entry.scale);
}
