//! One session at a glance, as the list and the session's own screen both show it.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::NARROW;
use crate::claude::live::Queued;
use crate::context::{ModelName, WindowSource};
use crate::format;
use crate::model::Millis;
use crate::monitor::Row;
use crate::session::{State, Summary};
use crate::tui::alerts::describe_receipt;
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::{self, ACCENT, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut};

pub const HEIGHT: u16 = 4;

pub fn draw(canvas: &mut Canvas, mut area: Rect, row: &Row, name_style: Style, now: Millis) {
    let (summary, width) = (&row.summary, area.width);
    let mut line = area.cut_top(1);
    canvas.right(&mut line, state(summary, now));
    let project = format::project_name(summary.project());
    canvas
        .line(line, vec![Span::styled(project, name_style.bold()), "  ".into(), summary.digest.title.as_str().into()]);
    gauge(canvas, area.cut_top(1), summary);

    let flag = |is_set: bool, text: &'static str| if is_set { text.fg(ACCENT) } else { Span::default() };
    let agents = (row.working_agents > 0).then(|| format::count(row.working_agents, "subagent").fg(GOOD));
    let facts = [
        ModelName::short(summary.model()).dim(),
        row.spend.totals.describe_cost().dim(),
        cache(row, now, width >= NARROW).dim(),
        flag(row.autopilot, "autopilot"),
        flag(row.hands_off, "hand-off armed"),
        agents.unwrap_or_default(),
    ];
    canvas.line(area.cut_top(1), dotted(facts, width));

    let left = format!(
        "{} left",
        format::tokens(summary.window.left(summary.pending_tokens().unwrap_or(summary.context_tokens())))
    );
    let payback =
        row.spend.payback(summary, now).map(|payback| payback.describe()).filter(|_| row.waiting_copy.is_none());
    canvas.line(area.cut_top(1), dotted([left.dim(), offer(row), payback.unwrap_or_default().dim()], width));
}

/// The bar, and its figures.
pub fn gauge(canvas: &mut Canvas, mut row: Rect, summary: &Summary) {
    let (window, last) = (summary.window, summary.context_tokens());
    let shown = summary.pending_tokens().unwrap_or(last);
    let (style, cue) = theme::warning(window.level(shown));
    let assumed = if window.source == WindowSource::Assumed { "?" } else { "" };
    let figure = match summary.pending_tokens() {
        Some(next) if row.width >= NARROW => format!("{} → ~{}", format::tokens(last), format::tokens(next)),
        Some(next) => format!("→ ~{}", format::tokens(next)),
        None => format::tokens(last),
    };
    let (figure, size) = (format!("{figure:>6}"), format!("/{:<4}", format::tokens(window.size) + assumed));
    let percent = format!("{:>4}", format!("{}%", window.percent(shown)));
    canvas.right(&mut row, vec![figure.bold(), size.dim(), Span::styled(format!("{percent}{cue:<2}"), style)]);
    canvas.context_bar(row, summary);
}

pub fn state(summary: &Summary, now: Millis) -> Line<'static> {
    let since = format::span(now - summary.digest.last_activity);
    match summary.state {
        State::Waiting => "◆ waiting".fg(WARNING).into(),
        State::Working => "● working".fg(GOOD).into(),
        State::Idle => format!("○ idle {since}").into(),
        State::Ended => format!("ended {since}").dim().into(),
    }
}

fn cache(row: &Row, now: Millis, with_cost: bool) -> String {
    let Some(cache) = row.spend.cache else { return String::new() };
    match cache.going_cold_usd().filter(|_| with_cost).map(format::dollars) {
        Some(cost) if cache.is_cold(now) => format!("cache cold, ~{cost} to rebuild"),
        Some(cost) => format!("{}, then ~{cost} to rebuild", cache.describe(now)),
        None => cache.describe(now),
    }
}

/// What `e` would do, or what has come of it.
fn offer(row: &Row) -> Span<'static> {
    match (&row.queued, &row.waiting_copy, &row.summary.detail) {
        (Some(Queued::Waiting), ..) => "waiting for the turn to end".fg(WARNING),
        (_, Some(copy), _) => format!("resume copy {}: y", format::short_id(copy)).fg(WARNING),
        (.., Some(detail)) if detail.evictable > 0 => format!("e frees ~{}", format::tokens(detail.evictable)).fg(GOOD),
        (.., Some(_)) => "nothing to evict".dim(),
        (.., None) => Span::default(),
    }
}

/// What an overview of this width has no room for, a sentence each.
pub fn notes(row: &Row, width: u16, now: Millis) -> Vec<String> {
    let (summary, window) = (&row.summary, row.summary.window);
    let [size, point] = [window.size, window.compacts_at].map(format::tokens);
    let mut notes =
        vec![format!("{size} window ({})", window.source.describe()), format!("the client compacts at {point}")];
    if width > NARROW {
        notes = vec![notes.join("; ")];
    } else if width < NARROW {
        notes.push(cache(row, now, true));
        notes.extend(row.spend.payback(summary, now).map(|payback| format!("e {}", payback.describe())));
    }
    notes.extend(summary.detail.as_ref().and_then(|detail| describe_receipt(detail.last_receipt.as_ref()?)));
    notes.extend(row.lacks_mod.then(|| "no mod: e writes a copy; I installs it".to_owned()));
    notes
}
