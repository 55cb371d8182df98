//! Below the list: the selected row in words and, where there is room, its chart, make-up and findings.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::WIDE;
use crate::format;
use crate::monitor::Row;
use crate::tui::paint::text::{dotted, wrap};
use crate::tui::paint::{Canvas, Cut};
use crate::tui::panels::{NARROW, cells, facts, growth, session};
use crate::tui::world::World;

/// The list keeps at least this many lines.
const SHORTEST_LIST: u16 = 6;
const WITH_CHART: u16 = 120;
const FACTS_WIDTH: u16 = 52;
const LEGEND_WIDTH: u16 = 42;

/// Takes its room from the area's bottom. The height does not depend on the row, so that the list stays still.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, row: &Row, world: &World) {
    let wanted = match area.width {
        WITH_CHART.. => (area.height * 2 / 5).clamp(7, 16),
        WIDE.. => (area.height / 3).clamp(7, 10),
        NARROW.. => (area.height / 4).clamp(5, 7),
        _ => (area.height / 4).clamp(6, 9),
    };
    let height = wanted.min(area.height.saturating_sub(SHORTEST_LIST));
    if height < 3 {
        return;
    }
    let mut pane = area.cut_bottom(height);
    area.cut_bottom(u16::from(area.height > 15 && area.width >= WIDE));
    heading(canvas, pane.cut_top(1), row);
    if pane.width < WIDE {
        return words(canvas, pane, row, world);
    }
    let has_chart = pane.width >= WITH_CHART;
    words(canvas, pane.cut_left(FACTS_WIDTH), row, world);
    let mut right = pane.cut_right(LEGEND_WIDTH);
    if let Some(detail) = &row.summary.detail {
        let is_pending = row.summary.pending_tokens().is_some();
        canvas.legend(&mut right, if is_pending { &detail.next_composition } else { &detail.composition });
    }
    let preview = world.board.as_ref().and_then(|board| board.preview.as_ref());
    let Some(preview) = preview.filter(|preview| preview.context == row.context()) else { return };
    right.cut_top(1);
    for (finding, line) in preview.findings.iter().zip(right.rows()) {
        session::finding(canvas, line, finding, Style::new());
    }
    if has_chart {
        pane.cut_right(3);
        growth::draw(canvas, pane, &preview.growth, None);
    }
}

/// A rule with the row's name in it.
fn heading(canvas: &mut Canvas, mut area: Rect, row: &Row) {
    canvas.rule(area);
    area.cut_left(1);
    area.cut_right(1);
    if area.width >= NARROW {
        canvas.right(&mut area, format!(" {} ", format::short_id(row.summary.id())).dim());
    }
    let name = cells::name(row, None, Style::new(), area.width.saturating_sub(2));
    let mut line = Line::from(" ");
    line.extend(name.spans);
    canvas.line(area, line + Span::raw(" "));
}

fn words(canvas: &mut Canvas, mut area: Rect, row: &Row, world: &World) {
    if let Some(need) = facts::need(row) {
        canvas.paragraph(&mut area, &need.content, need.style);
    }
    for line in facts::main(row, world.now, area.width) {
        canvas.line(area.cut_top(1), dotted(line, area.width));
    }
    for note in facts::notes(row) {
        if wrap(&note, area.width.into()).count() > area.height.into() {
            break;
        }
        canvas.paragraph(&mut area, &note, Style::new().dim());
    }
}
