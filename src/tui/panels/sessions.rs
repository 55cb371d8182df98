//! The list of sessions, and more about the selected one.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};

use super::{NARROW, growth, overview};
use crate::format;
use crate::model::ContextId;
use crate::monitor::Row;
use crate::tui::paint::text::dotted;
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::{Sessions, Sort};
use crate::tui::world::World;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Sessions, world: &World) {
    if screen.sort != Sort::Activity || !screen.filter.is_empty() {
        let filter = if screen.filter.is_empty() { String::new() } else { format!("filter: {}", screen.filter) };
        let sort = format!("by {}", screen.sort);
        canvas.line(area.cut_top(2), dotted([sort.dim(), filter.into()], area.width));
    }
    let Some(selected) = screen.cursor.selected().and_then(|id| world.row(id)) else {
        return canvas.remark(area, &absence(screen, world));
    };
    let strip_height = if area.width < NARROW { 7 } else { 4 };
    match canvas.side_pane(&mut area) {
        Some(pane) => detail(canvas, pane, selected, world),
        None if area.height >= strip_height + 3 * overview::HEIGHT => {
            let mut strip = area.cut_bottom(strip_height);
            canvas.rule(strip.cut_top(1));
            notes(canvas, &mut strip, selected, area.width.saturating_sub(2), world);
        }
        None => {}
    }
    canvas.list(area, screen.cursor.place, overview::HEIGHT + 1, |canvas, area, index, style| {
        if let Some(row) = world.row(&screen.cursor.keys()[index]) {
            overview::draw(canvas, area, row, style, world.now);
        }
    });
}

fn absence(screen: &Sessions, world: &World) -> String {
    match &world.problems {
        _ if !screen.filter.is_empty() => "No session matches. Esc clears the filter.".to_owned(),
        None => "Looking for sessions…".to_owned(),
        Some(_) => format!(
            "No sessions yet under {}. One appears here with its first prompt. To look around first, run throughline-top --demo.",
            world.setup.paths.describe_claude_dirs()
        ),
    }
}

fn notes(canvas: &mut Canvas, area: &mut Rect, row: &Row, list_width: u16, world: &World) {
    for note in overview::notes(row, list_width, world.now) {
        canvas.paragraph(area, &note, Style::new().dim());
    }
}

fn detail(canvas: &mut Canvas, mut pane: Rect, row: &Row, world: &World) {
    let summary = &row.summary;
    let mut title = pane.cut_top(1);
    canvas.right(
        &mut title,
        format!("{} · {}", format::count(summary.turns as usize, "turn"), format::short_id(summary.id())).dim(),
    );
    canvas.line(title, format::shorten(summary.project(), title.width).bold());
    notes(canvas, &mut pane, row, NARROW, world);
    pane.cut_top(1);
    let Some(opened) = world.opened(&ContextId::main(summary.id())) else { return };
    growth::draw(canvas, pane.cut_top((pane.height / 3).min(12)), opened, None);
    pane.cut_top(1);
    if let Some(detail) = &summary.detail {
        canvas.legend(
            &mut pane,
            if summary.pending_tokens().is_some() { &detail.next_composition } else { &detail.composition },
        );
    }
    pane.cut_top(1);
    for (finding, row) in opened.findings.iter().zip(pane.rows()) {
        super::session::finding(canvas, row, finding, Style::new());
    }
}
