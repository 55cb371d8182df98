//! The rows of a wide list, one line each, under titles that sort them.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::Entry;
use crate::context::ModelName;
use crate::format;
use crate::model::Millis;
use crate::monitor::{Row, Sort};
use crate::tui::keys::Command;
use crate::tui::paint::theme::{ACCENT, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut, Hit};
use crate::tui::panels::cells;
use crate::tui::screens::Sessions;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Field {
    Session,
    State,
    Model,
    Bar,
    Size,
    Fullness,
    Frees,
    Left,
    Cost,
    Rate,
}

struct Column {
    field: Field,
    title: &'static str,
    /// None for one that shares what the others leave.
    width: Option<u16>,
    sort: Option<Sort>,
    /// It is left out of a narrower table.
    from_width: u16,
}

#[rustfmt::skip]
const COLUMNS: [Column; 10] = [
    Column { field: Field::Session, title: "SESSION", width: None, sort: Some(Sort::Project), from_width: 0 },
    Column { field: Field::State, title: "STATE", width: Some(13), sort: Some(Sort::State), from_width: 0 },
    Column { field: Field::Model, title: "MODEL", width: Some(10), sort: None, from_width: 145 },
    Column { field: Field::Bar, title: "CONTEXT", width: None, sort: Some(Sort::Size), from_width: 0 },
    Column { field: Field::Size, title: "TOKENS", width: Some(12), sort: Some(Sort::Size), from_width: 0 },
    Column { field: Field::Fullness, title: " FULL", width: Some(6), sort: Some(Sort::Fullness), from_width: 0 },
    Column { field: Field::Frees, title: "E FREES", width: Some(8), sort: None, from_width: 125 },
    Column { field: Field::Left, title: "TURNS LEFT", width: Some(11), sort: Some(Sort::Left), from_width: 125 },
    Column { field: Field::Cost, title: "COST", width: Some(7), sort: Some(Sort::Cost), from_width: 0 },
    Column { field: Field::Rate, title: "$/H", width: Some(6), sort: Some(Sort::Rate), from_width: 0 },
];
const SHORT_LEFT: Column =
    Column { field: Field::Left, title: "LEFT", width: Some(5), sort: Some(Sort::Left), from_width: 0 };

/// Each column that fits, with its part of a row.
fn lay_out(mut area: Rect) -> Vec<(&'static Column, Rect)> {
    let fitting = |column: &'static Column| match column.field {
        _ if area.width >= column.from_width => Some(column),
        Field::Left => Some(&SHORT_LEFT),
        _ => None,
    };
    let columns: Vec<&Column> = COLUMNS.iter().filter_map(fitting).collect();
    let fixed: u16 = columns.iter().map(|column| column.width.unwrap_or(0) + 1).sum();
    let shared = (area.width + 1).saturating_sub(fixed);
    let bar = if shared < 50 { shared / 4 } else { shared * 2 / 5 };
    let place = |column: &'static Column| {
        let cell = area.cut_left(column.width.unwrap_or(if column.field == Field::Bar { bar } else { shared - bar }));
        area.cut_left(1);
        (column, cell)
    };
    columns.into_iter().map(place).collect()
}

pub fn titles(canvas: &mut Canvas, mut area: Rect, screen: &Sessions) {
    area.cut_left(2);
    for (column, cell) in lay_out(area) {
        let is_sorted = column.sort == Some(screen.sort) && column.field != Field::Bar;
        let arrow = if screen.is_reversed { "↑" } else { "↓" };
        let title = match is_sorted {
            true => format!("{}{arrow}", column.title).fg(ACCENT).bold(),
            false => column.title.dim().bold(),
        };
        put(canvas, cell, column.field, title.into());
        canvas.drawn.hits.extend(column.sort.map(|sort| (cell, Hit::Command(Command::SortBy(sort)))));
    }
}

pub fn row(canvas: &mut Canvas, area: Rect, entry: &Entry, style: Style, now: Millis) {
    let row = entry.row;
    let columns = lay_out(area);
    for (column, cell) in &columns {
        let text: Line = match column.field {
            Field::Session => cells::name(row, entry.twig, style, cell.width),
            Field::State => cells::state(row, now).into(),
            Field::Model => ModelName::short(row.summary.model()).dim().into(),
            Field::Bar => {
                canvas.context_bar(*cell, &row.summary, entry.scale);
                continue;
            }
            Field::Size => cells::size(row),
            Field::Fullness => cells::fullness(row).into(),
            Field::Frees => {
                cells::worth_evicting(row).map(|tokens| estimate(tokens).fg(GOOD)).unwrap_or_default().into()
            }
            Field::Left => row.turns_left.map(|turns| format!("~{}", turns.min(999))).unwrap_or_default().into(),
            Field::Cost => row.cost.total.describe_cost().into(),
            Field::Rate => rate(row).into(),
        };
        let is_quiet = !row.summary.is_live() && column.field != Field::Session;
        put(canvas, *cell, column.field, if is_quiet { text.dim() } else { text });
    }
    // What it waits for matters more than how large it is.
    if let Some(need) = row.need() {
        let covered =
            columns.iter().filter(|(column, _)| matches!(column.field, Field::Model | Field::Bar | Field::Size));
        let cell = covered.map(|(_, cell)| *cell).reduce(Rect::union).unwrap_or_default();
        canvas.line(cell, " ".repeat(cell.width.into()));
        canvas.line(cell, need.describe().fg(WARNING));
    }
}

/// Figures go to the right of their column.
fn put(canvas: &mut Canvas, mut cell: Rect, field: Field, text: Line) {
    match field {
        Field::Session | Field::State | Field::Model | Field::Bar | Field::Fullness => canvas.line(cell, text),
        _ => canvas.right(&mut cell, text),
    }
}

fn estimate(tokens: u64) -> String {
    format!("~{}", format::tokens(tokens))
}

fn rate(row: &Row) -> Span<'static> {
    if row.cost.last_hour.requests > 0 { row.cost.last_hour.describe_cost().into() } else { Span::default() }
}
