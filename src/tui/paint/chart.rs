//! Column charts.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Canvas, Cut};

const EIGHTHS: [&str; 8] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"];

impl Canvas<'_> {
    /// Takes the scale from the area's left.
    pub fn axis(&mut self, area: &mut Rect, top: &str) {
        for (index, row) in area.cut_left(7).rows().enumerate() {
            self.line(row, if index == 0 { format!("{top:>6}┤") } else { format!("{:>7}", "│") }.dim());
        }
    }

    /// Fills `share` of the area from below. `block` is given a height, as a share of the column's.
    pub fn column(&mut self, area: Rect, share: f64, block: impl Fn(f64) -> Span<'static>) {
        let height = (share.clamp(0.0, 1.0) * f64::from(area.height) * 8.0).ceil() as usize;
        for (floor, row) in (0..height).step_by(8).zip(area.rows().rev()) {
            let filled = (height - floor).min(8);
            let block = block((floor as f64 + filled as f64 / 2.0) / height as f64);
            let symbol = EIGHTHS.get(filled).copied().unwrap_or(&block.content);
            self.line(row, Span::styled(symbol.repeat(row.width.into()), block.style));
        }
    }
}
