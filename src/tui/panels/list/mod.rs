//! The list of sessions: a line of totals, the rows, and more about the selected one.

mod cards;
mod detail;
mod table;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{NARROW, cells};
use crate::format;
use crate::monitor::{Row, Sort};
use crate::session::State;
use crate::tui::keys::Command;
use crate::tui::paint::list::visible_rows;
use crate::tui::paint::{Canvas, Cut, Hit};
use crate::tui::screens::{Scale, Sessions};
use crate::tui::world::World;

/// From this width, the rows are a table.
const WIDE: u16 = 96;
/// A bar's scale is one of these, so that it seldom changes and a growing context is seen to grow.
const SCALES: [u64; 8] = [50_000, 100_000, 150_000, 200_000, 300_000, 400_000, 500_000, 750_000];

/// One row, as the cards and the table draw it.
struct Entry<'a> {
    row: &'a Row,
    /// What leads up to a subagent's name. None for a session.
    twig: Option<&'static str>,
    /// The tokens of a full bar.
    scale: u64,
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Sessions, world: &World) {
    let rows: Vec<&Row> = screen.cursor.keys().iter().filter_map(|context| world.row(context)).collect();
    let (place, is_table) = (screen.cursor.place, area.width >= WIDE);
    if !screen.filter.is_empty() {
        canvas.line(area.cut_top(1), vec!["filter: ".dim(), screen.filter.as_str().into()]);
    }
    let Some(selected) = rows.get(place.index) else { return canvas.remark(area, &absence(screen, world)) };
    let mut heading = area.cut_top(1 + u16::from(area.height > 22));
    detail::draw(canvas, &mut area, selected, world);

    let titles = area.cut_top(u16::from(is_table));
    let live_lines: u16 = rows.iter().filter(|row| row.summary.is_live()).map(|row| cards::height(row, true)).sum();
    let is_roomy = !is_table && live_lines <= area.height;
    let height = |index: usize| if is_table { 1 } else { cards::height(rows[index], is_roomy) };
    let shown = visible_rows(area.height, place, height);
    let with_bars = rows[shown.clone()].iter().filter(|row| cards::has_bar(row, is_roomy, area.width));
    let common_scale = common_scale(with_bars.copied()).filter(|_| screen.scale == Scale::Largest);

    arrangement(canvas, &mut heading, screen, common_scale, is_table);
    canvas.line(heading, totals(world, heading.width));
    if is_table {
        table::titles(canvas, titles, screen);
    }
    canvas.rows(area, place, shown, height, |canvas, area, index, style| {
        let row = rows[index];
        let twig = if rows.get(index + 1).is_some_and(|next| next.is_subagent()) { "├ " } else { "└ " };
        let scale = common_scale.unwrap_or(row.summary.window.size);
        let entry = Entry { row, twig: row.is_subagent().then_some(twig), scale };
        let draw = if is_table { table::row } else { cards::row };
        draw(canvas, area, &entry, style, world.now);
    });
}

fn common_scale<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> Option<u64> {
    let largest = rows.clone().map(|row| row.tokens().max(row.summary.context_tokens())).max()?;
    let window = rows.map(|row| row.summary.window.size).max()?;
    Some(SCALES.into_iter().find(|scale| *scale > largest).map_or(window, |scale| scale.min(window)))
}

/// `◆ 1 waiting  ● 2 working  ○ 3 idle  $4.20/h`
fn totals(world: &World, width: u16) -> Line<'static> {
    let count = |state: State| {
        let count = world.rows().iter().filter(|row| row.summary.state == state).count();
        let (sign, style) = cells::look(state);
        let is_named = width >= 48 || state == State::Waiting;
        let text = if is_named { format!("{sign} {count} {state}") } else { format!("{sign} {count}") };
        (count > 0).then(|| Span::styled(text, style))
    };
    let mut facts: Vec<Span> = [State::Waiting, State::Working, State::Idle].into_iter().filter_map(count).collect();
    if facts.is_empty() {
        facts.push("none running".dim());
    }
    let rate: f64 = world.rows().iter().map(|row| row.cost.last_hour.priced_usd).sum();
    facts.extend((rate > 0.0).then(|| format!("{}/h", format::dollars(rate)).into()));
    facts.into_iter().flat_map(|fact| [Span::raw("  "), fact]).skip(1).collect()
}

/// The order and the bars' scale, which a click changes. A table marks its order in a column's title.
fn arrangement(canvas: &mut Canvas, area: &mut Rect, screen: &Sessions, scale: Option<u64>, is_table: bool) {
    let is_sorted = !is_table && (screen.sort != Sort::Activity || screen.is_reversed);
    let mut notes = Vec::new();
    if is_sorted {
        notes.push((format!("by {}{}", screen.sort, if screen.is_reversed { " ↑" } else { "" }), Command::Sort));
    }
    if !is_sorted || area.width >= NARROW {
        let note = match (scale, screen.scale) {
            (Some(scale), _) => format!("bars to {}", format::tokens(scale)),
            (None, Scale::Window) => "bars to window".to_owned(),
            (None, Scale::Largest) => String::new(),
        };
        notes.push((note, Command::Scale));
    }
    for (note, command) in notes {
        let before = *area;
        canvas.right(area, note.dim());
        canvas
            .drawn
            .hits
            .push((Rect { x: area.right(), width: before.width - area.width, ..before }, Hit::Command(command)));
    }
}

fn absence(screen: &Sessions, world: &World) -> String {
    match &world.problems {
        _ if !screen.filter.is_empty() => "No session matches. Esc clears the filter.".to_owned(),
        None => "Looking for sessions…".to_owned(),
        Some(_) => format!(
            "No sessions yet under {}. One appears here with its first prompt. To look around first, run throughline-top --demo.",
            world.setup.paths.describe_claude_dirs()
        ),
    }
}
