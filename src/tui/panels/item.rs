//! The viewer.

use std::ops::Range;

use memchr::memmem;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::format;
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::{ACCENT, BAD, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::Item;
use crate::tui::work::{Document, Syntax};

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Item) {
    let Some(document) = &screen.document else { return canvas.remark(area, "Reading…") };
    canvas.line(area.cut_top(1), format::shorten(&document.block.label, area.width).bold());
    let facts = [
        format!("line {}/{}", document.line_at(screen.top).0 + 1, document.line_count()),
        screen.source.item().map(|id| id.to_string()).unwrap_or_default(),
        humansize::format_size(document.block.content.whole().len(), humansize::DECIMAL),
        document.block.kind.name().replace('_', " "),
    ];
    canvas.line(area.cut_top(1), dotted(facts.map(Stylize::dim), area.width));
    canvas.rule(area.cut_top(1));
    (canvas.drawn.page, canvas.drawn.text_width) = (area.height.into(), area.width.into());
    for (row, bytes) in area.rows().zip(document.rows(screen.top, area.width.into())) {
        canvas.line(row, styled(document, bytes, screen));
    }
}

fn styled<'a>(document: &'a Document, bytes: Range<usize>, screen: &Item) -> Line<'a> {
    let line = document.line_at(bytes.start).1;
    let (first, plain) = (&document.text[line.start..], Style::new());
    let mut styles = vec![plain; bytes.len()];
    let mut paint = |range: Range<usize>, style: Style| {
        let within = |offset: usize| offset.clamp(bytes.start, bytes.end) - bytes.start;
        styles[within(range.start)..within(range.end)].fill(style);
    };
    match document.syntax {
        Syntax::Diff if first.starts_with('+') => paint(line, plain.fg(GOOD)),
        Syntax::Diff if first.starts_with('-') => paint(line, plain.fg(BAD)),
        Syntax::Diff if first.starts_with("@@") => paint(line, plain.fg(ACCENT)),
        Syntax::Json => {
            let head = &document.text.as_bytes()[line.start..line.end.min(line.start + 200)];
            paint(line.start..line.start + memmem::find(head, b"\": ").map_or(0, |end| end + 1), plain.fg(ACCENT));
        }
        Syntax::Diff | Syntax::Text => {}
    }
    if !screen.needle.is_empty() {
        // A match may run over from the row before, or into the next.
        let (length, folded) = (screen.needle.len(), document.folded.as_bytes());
        let from = bytes.start.saturating_sub(length);
        for start in memmem::find_iter(&folded[from..folded.len().min(bytes.end + length)], &screen.needle) {
            let found = from + start..from + start + length;
            let style = if screen.found.as_ref() == Some(&found) { plain.reversed() } else { plain.underlined() };
            paint(found, style.fg(WARNING).bold());
        }
    }
    let mut rest = &document.text[bytes];
    let span = |run: &[Style]| {
        let text;
        (text, rest) = rest.split_at(rest.ceil_char_boundary(run.len()));
        Span::styled(text, run[0])
    };
    styles.chunk_by(Style::eq).map(span).collect()
}
