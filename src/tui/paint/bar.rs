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
    /// A session's context: by category, then what is pending, then the compaction point. The whole bar
    /// stands for `scale` tokens.
    pub fn context_bar(&mut self, area: Rect, summary: &Summary, scale: u64) {
        let (window, last) = (summary.window, summary.context_tokens());
        let next = summary.pending_tokens().unwrap_or(last);
        let width = usize::from(area.width);
        let cells = |tokens: u64| width.min((tokens * width as u64).div_ceil(scale.max(1)) as usize);
        let filled = cells(last.min(next));
        if !summary.is_live() && summary.detail.is_none() {
            return self.line(area, "━".repeat(filled).dim());
        }
        let solid = match &summary.detail {
            Some(detail) if next < last => detail.next_composition,
            Some(detail) if detail.composition.total() > 0 => detail.composition,
            _ => Composition::from_iter([(Category::Unattributed, last.min(next))]),
        };
        let mut line = self.stack(&solid, filled);
        let level = window.level(next);
        let track = if level == Level::Calm { Style::new().dim() } else { theme::warning(level).0.not_bold() };
        let point = (window.compacts_at < scale).then(|| cells(window.compacts_at).min(width.saturating_sub(1)));
        line.extend((filled..cells(window.size)).map(|cell| match cell {
            _ if Some(cell) == point => Span::styled("╎", theme::warning(level).0),
            _ if cell < cells(last.max(next)) => self.palette.pending().fg(colour_of(Category::ToolIo)).dim(),
            _ => Span::styled("·", track),
        }));
        self.line(area, line);
    }

    /// `cells` blocks, shared among the categories.
    pub fn stack(&self, composition: &Composition, cells: usize) -> Line<'static> {
        let total = composition.total();
        let block = |cell: u64| {
            let category = composition.category_at((2 * cell + 1) * total / (2 * cells as u64));
            self.palette.bar_block(category).fg(colour_of(category))
        };
        (0..cells as u64).map(block).collect()
    }

    /// A row for each category that holds anything, largest first. Takes them from the area's top.
    pub fn legend(&mut self, area: &mut Rect, composition: &Composition) {
        let mut parts: Vec<_> = composition.iter().filter(|(_, tokens)| *tokens > 0).collect();
        parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        for (category, tokens) in &parts {
            let mut row = area.cut_top(1);
            self.left(&mut row, format!("{:<16}", category.title()));
            self.right(&mut row, percent(*tokens as f64, composition.total() as f64).dim());
            self.right(&mut row, format!("{:>7}", format!("~{}", format::tokens(*tokens))));
            self.line(row, share_bar(*tokens as f64 / parts[0].1 as f64, row.width, colour_of(*category)));
        }
    }
}

/// Fills `share` of `width` cells. Its blocks are not full height, so that bars in a list stay apart.
pub fn share_bar(share: f64, width: u16, colour: Color) -> Span<'static> {
    bar(share, width, ["▖", "▆"]).fg(colour)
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
