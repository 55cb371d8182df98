//! The query, and its hits.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::footer;
use crate::format;
use crate::search::{Hit, Scope};
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::WARNING;
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::Search;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Search) {
    footer::field(canvas, area.cut_top(2), "/", &screen.input);
    let title = |scope: &Scope| match scope {
        Scope::Session(_) => "session".to_owned(),
        Scope::Project(_) => "project".to_owned(),
        Scope::Everything => "everything".to_owned(),
    };
    canvas.tabs(&mut area, &screen.tabs.all.iter().map(title).collect::<Vec<_>>(), screen.tabs.index);
    if screen.hits.is_empty() {
        let remark = match screen.is_answered() {
            _ if screen.input.value().trim().is_empty() => {
                "Type to search prompts, replies, tool I/O, summaries and facts, evicted or not."
            }
            true => "No hits. Tab changes where to look.",
            false => "Searching…",
        };
        return canvas.remark(area, remark);
    }
    canvas.list(area, screen.place, 3, |canvas, mut area, index, style| {
        let hit = &screen.hits[index];
        let place = if hit.agent.is_some() { "subagent".to_owned() } else { format!("turn {}", hit.turn) };
        let call = if hit.kind.starts_with("tool_") { hit.label.as_str() } else { "" };
        let project = Span::styled(format::project_name(&hit.project), style.bold());
        let facts =
            [project, place.dim(), hit.kind.replace('_', " ").dim(), format::local_time(hit.time).dim(), call.dim()];
        canvas.line(area.cut_top(1), dotted(facts, area.width));
        canvas.line(area, snippet(hit));
    });
}

fn snippet(hit: &Hit) -> Line<'_> {
    let (mut line, mut done) = (Line::default(), 0);
    for bytes in &hit.highlights {
        line.extend([
            hit.snippet[done..bytes.start].into(),
            hit.snippet[bytes.clone()].fg(WARNING).bold().underlined(),
        ]);
        done = bytes.end;
    }
    line + Span::raw(&hit.snippet[done..])
}
