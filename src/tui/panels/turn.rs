//! One turn, as a tree with bars.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::NARROW;
use crate::context::{Order, Tokens};
use crate::format;
use crate::model::Kind;
use crate::monitor::Opened;
use crate::tui::paint::theme::{GOOD, WARNING, colour_of};
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::{TreeRow, Turn, TurnTab};
use crate::tui::world::{Standing, World};

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Turn, opened: &Opened, world: &World) {
    let total = screen.composition.total();
    let mut title = area.cut_top(1);
    let size =
        if screen.tabs.current() == TurnTab::Context { Tokens::Measured(total) } else { Tokens::Estimated(total) };
    canvas.right(&mut title, size.to_string().bold());
    canvas.line(title, opened.conversation().turn(screen.number).map_or("", |turn| &turn.label));
    canvas.line(area.cut_top(2), canvas.stack(&screen.composition, if total > 0 { area.width.into() } else { 0 }));
    if let Some((pane, row)) = canvas.side_pane(&mut area).zip(screen.selected()) {
        preview(canvas, pane, row, screen);
    }
    if area.width >= NARROW {
        canvas.right(&mut { area }, if screen.order == Order::Size { "largest first" } else { "oldest first" }.dim());
    }
    canvas.tabs(&mut area, &["context", "added", "next request"].map(str::to_owned), screen.tabs.index);
    if screen.rows.is_empty() {
        return canvas.remark(area, "This turn is not in this session's transcript.");
    }
    let marks = world.marks.of(&screen.target);
    canvas.list(area, screen.cursor.place, 1, |canvas, mut area, index, style| {
        let (row, width) = (&screen.rows[index], area.width);
        if width >= NARROW {
            canvas.right(&mut area, bar::percent(row.tokens.count() as f64, total as f64).dim());
        }
        canvas.right(&mut area, format!("{:>7}", row.tokens));
        let cells = area.cut_right(if width < NARROW { 4 } else { width / 5 });
        let bar = if row.depth == 0 { bar::share_bar } else { bar::thin_bar };
        canvas.line(
            cells,
            bar(row.tokens.count() as f64 / row.scale.max(1) as f64, cells.width, colour_of(row.category)),
        );
        area.cut_right(1);
        if width >= NARROW {
            canvas.right(
                &mut area,
                row.leaf.as_ref().map(|leaf| format!("turn {}", leaf.item.turn)).unwrap_or_default().dim(),
            );
        }
        area.cut_left(row.depth as u16 * if width < NARROW { 1 } else { 2 });
        let sign = match &row.leaf {
            _ if !row.is_unfolded && marks.is_some_and(|marks| row.items.iter().any(|id| marks.contains(id))) => {
                "✓".fg(GOOD).bold()
            }
            Some(leaf) if opened.pins.contains(&leaf.item.id) => "⚑".fg(WARNING),
            Some(leaf) if leaf.item.block.kind == Kind::ToolInput => "→".dim(),
            Some(_) => " ".into(),
            None => if row.is_unfolded { "▾" } else { "▸" }.dim(),
        };
        canvas.left(&mut area, sign);
        let state = state(row, screen);
        canvas.right(&mut area, state.dim());
        let style = if row.depth == 0 {
            style.bold()
        } else if state.is_empty() {
            style
        } else {
            style.dim()
        };
        canvas.line(area, Span::styled(format::shorten(&row.label, area.width), style));
    });
}

fn state(row: &TreeRow, screen: &Turn) -> &'static str {
    match &row.leaf {
        Some(leaf) if leaf.item.evicted || screen.standings.get(&leaf.item.id) == Some(&Standing::Evicted) => "evicted",
        Some(leaf) if leaf.cleared => "cleared",
        _ => "",
    }
}

fn preview(canvas: &mut Canvas, mut pane: Rect, row: &TreeRow, screen: &Turn) {
    canvas.line(pane.cut_top(1), format::shorten(&row.label, pane.width).bold());
    let measure = if row.tokens.is_measured() { "measured" } else { "estimated" };
    let Some(leaf) = &row.leaf else {
        canvas.line(
            pane.cut_top(2),
            format!("{} · {} tokens, {measure}", format::count(row.items.len(), "item"), row.tokens).dim(),
        );
        return canvas.legend(&mut pane, &screen.composition);
    };
    let (item, text) = (&leaf.item, leaf.item.block.text());
    canvas.line(
        pane.cut_top(2),
        format!("{} {} · {} tokens, {measure}", item.block.kind.name(), item.id, row.tokens).dim(),
    );
    let start = &text[..text.floor_char_boundary(4 * pane.area() as usize)];
    for line in format::inert(start).replace('\t', "  ").lines() {
        canvas.paragraph(&mut pane, if line.is_empty() { " " } else { line }, Style::new());
    }
}
