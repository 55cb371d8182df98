//! The query, and its hits.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{NARROW, footer};
use crate::format;
use crate::search::{Hit, Scope};
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::{ACCENT, WARNING};
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::Search;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Search) {
    let mut field = area.cut_top(2);
    canvas.right(&mut field, screen.genre.map(|genre| format!("{genre} only").fg(ACCENT)).unwrap_or_default());
    footer::field(canvas, field, "/", &screen.input);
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
        let mut heading = area.cut_top(1);
        canvas.right(&mut heading, whereabouts(hit, area.width));
        let title = format!(" {}", hit.title.as_deref().unwrap_or_default());
        canvas.line(heading, vec![Span::styled(format::project_name(&hit.project), style.bold()), title.into()]);
        canvas.line(area, snippet(hit));
    });
}

fn whereabouts(hit: &Hit, width: u16) -> Line<'_> {
    let place = if hit.agent.is_some() { "subagent".to_owned() } else { format!("turn {}", hit.turn) };
    let call = if hit.kind.starts_with("tool_") { format::shorten(&hit.label, width / 5) } else { String::new() };
    let facts = [place, hit.kind.replace('_', " "), call, format::local_time(hit.time)];
    dotted(facts.map(Stylize::dim), if width < NARROW { width * 2 / 5 } else { width * 3 / 5 })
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
