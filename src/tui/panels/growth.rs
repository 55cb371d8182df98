//! The chart of a session's context, request by request, with what changed it marked below.

use std::collections::BTreeSet;
use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use crate::context::{Composition, MarkKind};
use crate::format;
use crate::monitor::Opened;
use crate::tui::paint::theme::{ACCENT, BAD, GOOD, WARNING, colour_of};
use crate::tui::paint::{Canvas, Cut, Hit};

/// Where one column has several, the first is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Rewrite,
    Compaction,
    Rebuild,
    Other,
}

impl Sign {
    fn look(self) -> (Span<'static>, &'static str) {
        match self {
            Self::Rewrite => ("▼".fg(GOOD), "evicted"),
            Self::Compaction => ("✕".fg(BAD), "compacted"),
            Self::Rebuild => ("↻".fg(WARNING), "cache rebuilt"),
            Self::Other => ("◆".dim(), "other change"),
        }
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, opened: &Opened, cursor: Option<usize>) {
    let (conversation, summary) = (opened.conversation(), &opened.row.summary);
    let next = summary.pending_tokens().and(summary.detail.as_ref()).map(|detail| &detail.next_composition);
    let contexts: Vec<&Composition> =
        conversation.requests.iter().map(|request| &request.composition).chain(next).collect();
    let Some(peak) = contexts.iter().map(|context| context.total().max(1)).max().filter(|_| area.height > 2) else {
        return;
    };
    let (mut key, mut signs) = (area.cut_bottom(1), area.cut_bottom(1));
    canvas.axis(&mut area, &format::tokens(peak));
    signs.cut_left(area.x - signs.x);
    let (palette, width, mut seen) = (canvas.palette, usize::from(area.width), BTreeSet::new());
    for (index, (column, under)) in area.columns().zip(signs.columns()).enumerate() {
        let start = index * contexts.len() / width;
        let requests = start..((index + 1) * contexts.len() / width).max(start + 1);
        let is_first = index == 0 || (index - 1) * contexts.len() / width != start;
        let has_cursor = cursor.is_some_and(|cursor| requests.contains(&cursor));
        let shown = cursor.filter(|_| has_cursor).unwrap_or(requests.end - 1);
        let context = contexts[shown];
        canvas.column(column, context.total() as f64 / peak as f64, |height| {
            let category = context.category_at((height * context.total() as f64) as u64);
            let is_pending = shown == conversation.requests.len();
            if is_pending { palette.pending() } else { palette.block(category) }.fg(colour_of(category))
        });
        let sign = is_first.then(|| sign(opened, &requests)).flatten();
        seen.extend(sign);
        match sign {
            Some(sign) => canvas.line(under, if has_cursor { sign.look().0.reversed() } else { sign.look().0 }),
            None if has_cursor => canvas.line(under, "▲".fg(ACCENT)),
            None => canvas.line(under, "─".dim()),
        }
        canvas.drawn.hits.extend(cursor.map(|_| (column, Hit::Request(shown))));
    }
    for (symbol, name) in seen.into_iter().rev().map(Sign::look) {
        let entry = Line::from(vec![" ".into(), symbol, format!(" {name}").dim()]);
        if entry.width() <= key.width.into() {
            canvas.right(&mut key, entry);
        }
    }
}

fn sign(opened: &Opened, requests: &Range<usize>) -> Option<Sign> {
    let marks = opened.conversation().marks.iter().filter(|mark| requests.contains(&mark.request));
    let marks = marks.map(|mark| match mark.kind {
        MarkKind::Rewrite => Sign::Rewrite,
        MarkKind::Compaction | MarkKind::Microcompaction => Sign::Compaction,
        MarkKind::Drop | MarkKind::ModelSwitch | MarkKind::Rewind => Sign::Other,
    });
    let is_rebuilt = opened.rebuilds.iter().any(|rebuild| requests.contains(&rebuild.request));
    marks.chain(is_rebuilt.then_some(Sign::Rebuild)).min()
}
