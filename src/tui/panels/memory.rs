//! A session's memory.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::format;
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::{Layer, Memory};
use crate::tui::work::Layers;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Memory) {
    let Some(layers) = &screen.layers else { return canvas.remark(area, "Reading the memory…") };
    let title = |layer: &Layer| format!("{} {}", about(*layer, layers).0, screen.entries(*layer).len());
    canvas.tabs(&mut area, &screen.tabs.all.iter().map(title).collect::<Vec<_>>(), screen.tabs.index);
    canvas.paragraph(&mut area, &about(screen.tabs.current(), layers).1, Style::new().dim());
    area.cut_top(1);
    let entries = screen.entries(screen.tabs.current());
    if entries.is_empty() {
        return canvas.remark(area, "None yet.");
    }
    canvas.list(area, screen.cursor.place, 1, |canvas, mut row, index, style| {
        let entry = &entries[index];
        canvas.left(&mut row, format!("{:>3}", entry.turn.map(|turn| turn.to_string()).unwrap_or_default()).dim());
        canvas.right(&mut row, entry.remark.as_str().dim());
        canvas.line(row, Span::styled(format::shorten(&entry.text, row.width), style));
    });
}

/// A layer's name, and what it is.
fn about(layer: Layer, layers: &Layers) -> (&'static str, String) {
    match layer {
        Layer::Facts => {
            ("facts", "What every compaction and hand-off in this project carries, by source turn.".to_owned())
        }
        Layer::Lines => {
            let calls = format::count(layers.summary_calls as usize, "summary call");
            (
                "old turns",
                format!("One line for each old turn. {calls} so far, for {}.", format::dollars(layers.summary_usd)),
            )
        }
        Layer::Verbatim => ("recent", "The recent turns, whose words stay verbatim.".to_owned()),
        Layer::Evicted => {
            ("evicted", format!("~{} tokens in the store, for recall.", format::tokens(layers.evicted_tokens)))
        }
        Layer::Lineage => ("sessions", "The sessions of this line of work, by their first turn.".to_owned()),
    }
}
