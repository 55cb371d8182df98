//! One session in words, as the list and the session's own screen both give them.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{NARROW, cells};
use crate::actions::live::Queued;
use crate::context::ModelName;
use crate::format;
use crate::model::Millis;
use crate::monitor::Row;
use crate::session::Detail;
use crate::tui::alerts::describe_receipt;
use crate::tui::paint::theme::{ACCENT, GOOD, WARNING};

/// Few sessions go on for more requests than this, so a later payback is none.
const LATEST_PAYBACK: u64 = 150;

pub fn need(row: &Row) -> Option<Span<'static>> {
    let jump = if row.client.as_ref()?.tmux_pane.is_some() { " (t goes there)" } else { "" };
    Some(format!("Waiting for {}{jump}", format::shorten(&row.need()?.describe(), 70)).fg(WARNING))
}

/// Lines of facts, the most telling first in each.
pub fn main(row: &Row, now: Millis, width: u16) -> Vec<Vec<Span<'static>>> {
    let summary = &row.summary;
    let rate = (row.cost.last_hour.requests > 0).then(|| format!("{}/h", row.cost.last_hour.describe_cost()));
    let mut money = vec![
        ModelName::short(summary.model()).into(),
        row.cost.total.describe_cost().into(),
        rate.unwrap_or_default().into(),
        format::count(summary.turns as usize, "turn").dim(),
    ];
    let left = format!("{} left", format::tokens(summary.window.left(row.tokens())));
    let turns = row.turns_left.map(|turns| format!("~{} at this pace", format::count(turns as usize, "turn")));
    let room = vec![left.into(), turns.unwrap_or_default().dim()];
    let eviction = vec![offer(row), payback(row, now, width >= NARROW).dim()];
    let mut lines = if width >= NARROW {
        money.extend(room);
        vec![money, eviction]
    } else {
        vec![money, room, eviction]
    };
    lines.extend(working_set(row).map(|text| vec![text.dim()]));
    lines.extend(cache(row, now).map(|cache| vec![cache.dim()]));
    let flags = [(row.autopilot, "↯ autopilot"), (row.hands_off, "⇥ hand-off armed")];
    let flags: Vec<Span> = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.fg(ACCENT)).collect();
    lines.extend((!flags.is_empty()).then_some(flags));
    lines
}

fn cache(row: &Row, now: Millis) -> Option<String> {
    let cache = row.cache?;
    let state = cache.describe(now);
    let cost = cache.going_cold_usd().map(|cost| format!(", ~{} to rebuild", format::dollars(cost)));
    Some(state + &cost.unwrap_or_default())
}

/// What `e` would do, or what has come of it.
fn offer(row: &Row) -> Span<'static> {
    match (&row.queued, &row.unused_copy, cells::worth_evicting(row)) {
        (Some(Queued::Waiting), ..) => "a change is queued; u cancels it".fg(WARNING),
        (_, Some(copy), _) => format!("y copies the command to resume {}", format::short_id(copy)).fg(WARNING),
        (.., Some(tokens)) => format!("e frees ~{}", format::tokens(tokens)).fg(GOOD),
        _ if row.summary.detail.is_some() => "nothing worth evicting".dim(),
        _ => Span::default(),
    }
}

fn working_set(row: &Row) -> Option<String> {
    let detail = row.summary.detail.as_ref().filter(|detail| detail.working_set >= cells::SMALLEST_OFFER)?;
    let size = format::tokens(detail.working_set);
    Some(match detail.evictable {
        0 => format!("e would take the ~{size} still in use"),
        _ => format!("~{size} in use stays; a second e takes it"),
    })
}

fn payback(row: &Row, now: Millis, with_cost: bool) -> String {
    let is_offered = row.unused_copy.is_none() && cells::worth_evicting(row).is_some();
    match row.payback(now).filter(|_| is_offered) {
        None => String::new(),
        Some(payback) if payback.requests > LATEST_PAYBACK => "room, but no saving".to_owned(),
        Some(payback) if with_cost || payback.requests == 0 => payback.describe(),
        Some(payback) => format!("pays off in {}", format::count(payback.requests as usize, "request")),
    }
}

/// What matters less, a sentence each.
pub fn notes(row: &Row) -> Vec<String> {
    let mut notes = Vec::new();
    notes.extend(row.summary.detail.as_ref().and_then(receipt));
    if row.lacks_plugin {
        notes.push("Without the plugin, e only writes a copy. Press I to install it.".to_owned());
    }
    let window = row.summary.window;
    let size = format::tokens(window.size);
    notes.push(format!("The window is {size} ({}); {}.", window.source.describe(), window.describe_limit()));
    notes
}

/// `Evicted 131k, measured. The model went back for something 2 times, at ~$0.04.`
fn receipt(detail: &Detail) -> Option<String> {
    let receipt = describe_receipt(detail.last_receipt.as_ref()?)?;
    let (times, cost) = (format::count(detail.misses, "time"), format::dollars(detail.misses_usd));
    Some(match detail.misses {
        0 => format!("{receipt}."),
        _ if detail.misses_usd == 0.0 => format!("{receipt}. The model went back for something {times}."),
        _ => format!("{receipt}. The model went back for something {times}, at ~{cost}."),
    })
}
