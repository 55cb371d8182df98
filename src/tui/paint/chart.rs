//! Column charts.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::theme::Palette;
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
        let exact = share.clamp(0.0, 1.0) * f64::from(area.height) * 8.0;
        // Against the exact height, so that a layer of one size is level across columns.
        let (height, at) = (exact.ceil() as usize, |eighth: usize| block(((eighth as f64 + 0.5) / exact).min(0.999)));
        for (floor, row) in (0..height).step_by(8).zip(area.rows().rev()) {
            let (filled, top) = ((height - floor).min(8), at((floor + 7).min(height - 1)));
            // A full cell can show two colours: a low block in one, on a background of the other.
            let below = (floor..floor + filled).take_while(|eighth| at(*eighth) == at(floor)).count();
            let is_split = filled == 8 && below < 8 && self.palette == Palette::Colour && top.content == "█";
            let block = at(floor + if is_split { below } else { filled } / 2);
            let (symbol, style) = match is_split {
                true => (EIGHTHS[below], Style { bg: top.style.fg, ..block.style }),
                false => (EIGHTHS.get(filled).copied().unwrap_or(&block.content), block.style),
            };
            self.line(row, Span::styled(symbol.repeat(row.width.into()), style));
        }
    }
}
