//! The short parts of a session's row, which look the same wherever it is shown.

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::context::WindowSource;
use crate::format;
use crate::model::Millis;
use crate::monitor::Row;
use crate::session::State;
use crate::tui::paint::theme::{self, ACCENT, BRANCH, GOOD, WARNING};

/// Offering to evict less than this is noise.
pub const SMALLEST_OFFER: u64 = 1_000;

pub fn look(state: State) -> (&'static str, Style) {
    match state {
        State::Waiting => ("◆", Style::new().fg(WARNING).bold()),
        State::Working => ("●", Style::new().fg(GOOD)),
        State::Idle => ("○", Style::new()),
        State::Ended => (" ", Style::new().dim()),
    }
}

/// `◆ waiting 2m`, `● working`, `○ idle 12m` or `ended 3d`.
pub fn state(row: &Row, now: Millis) -> Span<'static> {
    let state = row.summary.state;
    let (sign, style) = look(state);
    let since = row.need().map_or(row.summary.digest.last_activity, |need| need.since);
    let length = format::span(now - since);
    match state {
        State::Working => Span::styled(format!("{sign} {state}"), style),
        State::Waiting => Span::styled(format!("{sign} {state} {length}"), style.reversed()),
        State::Idle | State::Ended => Span::styled(format!("{sign} {state} {length}"), style),
    }
}

/// The project, its branch, the signs and the title. The first two make way for some of the title.
pub fn name(row: &Row, twig: Option<&'static str>, style: Style, width: u16) -> Line<'static> {
    let is_quiet = !row.summary.is_live() && style == Style::new();
    let mut line = Line::from(twig.unwrap_or_default().dim());
    let name = format::shorten(row.name(), (width * 2 / 5).max(10));
    line.push_span(Span::styled(name, if is_quiet || twig.is_some() { style } else { style.bold() }));
    if let Some(branch) = row.branch() {
        // What comes before a slash, such as `feature/`, is the same for many.
        let last_part = branch.rsplit('/').next().unwrap_or(branch);
        line.push_span(format!(":{}", format::shorten(last_part, (width / 3).max(8))).fg(BRANCH));
    }
    for (is_set, sign) in [(row.autopilot, " ↯"), (row.hands_off, " ⇥")] {
        line.extend(is_set.then(|| sign.fg(ACCENT).bold()));
    }
    let title = Span::raw(format!(" {}", row.title()));
    line + if is_quiet || twig.is_some() { title.dim() } else { title }
}

/// `163.1k`, or `~45k` for the coming request where that differs.
pub fn tokens(row: &Row) -> String {
    let mark = if row.tokens() != row.summary.context_tokens() { "~" } else { "" };
    format!("{mark}{}", format::tokens(row.tokens()))
}

/// `163.1k/1M`, as wide for every row.
pub fn size(row: &Row) -> Line<'static> {
    let window = row.summary.window;
    let assumed = if window.source == WindowSource::Assumed { "?" } else { "" };
    let tokens = Span::raw(format!("{:>7}", tokens(row)));
    let window = format!("/{:<4}", format::tokens(window.size) + assumed).dim();
    vec![if row.summary.is_live() { tokens.bold() } else { tokens }, window].into()
}

/// `72%!!`, as wide for every row. A session that has ended needs no warning.
pub fn fullness(row: &Row) -> Span<'static> {
    let window = row.summary.window;
    let (style, cue) = theme::warning(window.level(if row.summary.is_live() { row.tokens() } else { 0 }));
    Span::styled(format!("{:>3}%{cue:<2}", window.percent(row.tokens())), style)
}

/// What `e` would free, if that is worth saying.
pub fn worth_evicting(row: &Row) -> Option<u64> {
    row.summary.detail.as_ref().map(|detail| detail.evictable).filter(|tokens| *tokens >= SMALLEST_OFFER)
}
