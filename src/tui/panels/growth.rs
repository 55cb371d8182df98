//! The chart of a session's context, request by request, with what changed it marked below.

use std::collections::BTreeSet;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use crate::context::Category;
use crate::format;
use crate::monitor::{Growth, Upheaval};
use crate::tui::paint::theme::{ACCENT, BAD, GOOD, WARNING, colour_of};
use crate::tui::paint::{Canvas, Cut, Hit};

/// `cursor` is the index of a request.
pub fn draw(canvas: &mut Canvas, mut area: Rect, growth: &Growth, cursor: Option<usize>) {
    let peak = growth.columns.iter().map(|column| column.composition.total().max(1)).max();
    let Some(peak) = peak.filter(|_| area.height > 2) else { return };
    let (key, mut signs) = (area.cut_bottom(1), area.cut_bottom(1));
    canvas.axis(&mut area, &format::tokens(peak));
    signs.cut_left(area.x - signs.x);
    let (palette, width) = (canvas.palette, usize::from(area.width));
    let first_at = |cell: usize| cell * growth.columns.len() / width;
    // A cell shows two colours at most, so thin layers would come and go from one column to the next.
    let fixed = growth.columns[0].composition.iter().filter(|(category, _)| *category <= Category::ClaudeMd);
    let is_fixed_part_thin = fixed.map(|(_, tokens)| tokens).sum::<u64>() * u64::from(area.height) < 4 * peak;
    let mut seen = BTreeSet::new();
    for (cell, (strip, under)) in area.columns().zip(signs.columns()).enumerate() {
        let columns = &growth.columns[first_at(cell)..first_at(cell + 1).max(first_at(cell) + 1)];
        let at_cursor = cursor.and_then(|cursor| columns.iter().find(|column| column.requests.contains(&cursor)));
        let shown = at_cursor.unwrap_or(&columns[columns.len() - 1]);
        let total = shown.composition.total() as f64;
        canvas.column(strip, total / peak as f64, |height| {
            let mut category = shown.composition.category_at((height * total) as u64);
            if is_fixed_part_thin && category <= Category::ClaudeMd {
                category = Category::BuiltinTools;
            }
            if shown.is_pending { palette.pending() } else { palette.block(category) }.fg(colour_of(category))
        });
        // A column that is several cells wide has its sign under the first.
        let is_first = cell == 0 || first_at(cell - 1) != first_at(cell);
        let upheaval = columns.iter().filter_map(|column| column.upheaval).min().filter(|_| is_first);
        seen.extend(upheaval);
        let sign = match (upheaval, at_cursor) {
            (Some(upheaval), Some(_)) => look(upheaval).0.reversed(),
            (Some(upheaval), None) => look(upheaval).0,
            (None, Some(_)) => "▲".fg(ACCENT),
            (None, None) => "─".dim(),
        };
        canvas.line(under, sign);
        canvas.drawn.hits.extend(cursor.map(|_| (strip, Hit::Request(shown.requests.end - 1))));
    }
    draw_key(canvas, key, &seen);
}

fn draw_key(canvas: &mut Canvas, mut area: Rect, seen: &BTreeSet<Upheaval>) {
    for (symbol, name) in seen.iter().rev().copied().map(look) {
        let entry = Line::from(vec![" ".into(), symbol, format!(" {name}").dim()]);
        if entry.width() <= area.width.into() {
            canvas.right(&mut area, entry);
        }
    }
}

fn look(upheaval: Upheaval) -> (Span<'static>, &'static str) {
    match upheaval {
        Upheaval::Rewrite => ("▼".fg(GOOD), "evicted"),
        Upheaval::Compaction => ("✕".fg(BAD), "compacted"),
        Upheaval::Rebuild => ("↻".fg(WARNING), "cache rebuilt"),
        Upheaval::Other => ("◇".dim(), "other change"),
    }
}
