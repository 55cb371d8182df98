//! Horizontal bars.

use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};

use super::theme::{self, colour_of};
use super::{Canvas, Cut};
use crate::context::{Category, Composition, Level};
use crate::format;
use crate::session::Summary;

impl Canvas<'_> {
    /// A session's context in its window: by category, then what is pending, then the compaction point.
    pub fn context_bar(&mut self, area: Rect, summary: &Summary) {
        let (window, last) = (summary.window, summary.context_tokens());
        let next = summary.pending_tokens().unwrap_or(last);
        let solid = match &summary.detail {
            Some(detail) if next < last => detail.next_composition,
            Some(detail) if detail.composition.total() > 0 => detail.composition,
            _ => Composition::from_iter([(Category::Unattributed, last.min(next))]),
        };
        let cells =
            |tokens: u64| (tokens * u64::from(area.width)).div_ceil(window.size).min(area.width.into()) as usize;
        let (filled, style) = (cells(last.min(next)), theme::warning(window.level(next)).0);
        let mut line = self.stack(&solid, filled);
        let point = cells(window.compacts_at).min(usize::from(area.width).saturating_sub(1));
        line.extend((filled..area.width.into()).map(|cell| match cell {
            _ if cell == point => Span::styled("╎", style),
            _ if cell < cells(last.max(next)) => self.palette.pending().fg(colour_of(Category::ToolIo)).dim(),
            _ if window.level(next) == Level::Calm => "░".dim(),
            _ => Span::styled("░", style.not_bold()),
        }));
        self.line(area, line);
    }

    /// `cells` blocks, shared among the categories.
    pub fn stack(&self, composition: &Composition, cells: usize) -> Line<'static> {
        let total = composition.total();
        let block = |cell: u64| {
            let category = composition.category_at((2 * cell + 1) * total / (2 * cells as u64));
            self.palette.block(category).fg(colour_of(category))
        };
        (0..cells as u64).map(block).collect()
    }

    /// A row for each category that holds anything, largest first. Takes them from the area's top.
    pub fn legend(&mut self, area: &mut Rect, composition: &Composition) {
        let mut parts: Vec<_> = composition.iter().filter(|(_, tokens)| *tokens > 0).collect();
        parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        for (category, tokens) in &parts {
            let mut row = area.cut_top(1);
            self.left(&mut row, format!("{:<14}", category.title()));
            self.right(&mut row, percent(*tokens as f64, composition.total() as f64).dim());
            self.right(&mut row, format!("{:>7}", format!("~{}", format::tokens(*tokens))));
            self.line(row, share_bar(*tokens as f64 / parts[0].1 as f64, row.width, colour_of(*category)));
        }
    }
}

/// Fills `share` of `width` cells. Its blocks are not full height, so that bars in a list stay apart.
pub fn share_bar(share: f64, width: u16, colour: Color) -> Span<'static> {
    bar(share, width, ["▏", "▇"]).fg(colour)
}

/// For a row under another.
pub fn thin_bar(share: f64, width: u16, colour: Color) -> Span<'static> {
    bar(share, width, ["╸", "━"]).fg(colour)
}

fn bar(share: f64, width: u16, [sliver, block]: [&str; 2]) -> String {
    let cells = (share.clamp(0.0, 1.0) * f64::from(width)).round() as usize;
    if cells == 0 && share > 0.0 && width > 0 { sliver.to_owned() } else { block.repeat(cells) }
}

/// `▰▰▱▱▱`
pub fn meter(share: f64, cells: usize, style: Style) -> [Span<'static>; 2] {
    let full = (share.clamp(0.0, 1.0) * cells as f64).round() as usize;
    [Span::styled("▰".repeat(full), style), "▱".repeat(cells - full).dim()]
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:>3.0}%", if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
}
