//! The top of every screen: where we are, the quota, and anything that keeps the figures from being whole.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::NARROW;
use crate::index::ingest::{Problems, Progress};
use crate::session::State;
use crate::spend::Quota;
use crate::tui::model::Model;
use crate::tui::paint::theme::{self, ACCENT, BAD, WARNING};
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::Screen;

pub fn draw(canvas: &mut Canvas, area: &mut Rect, model: &Model) {
    let (mut row, world) = (area.cut_top(1), &model.world);
    match model.progress.or(world.scanning) {
        Some(progress) => canvas.right(&mut row, reading(progress)),
        None if area.width >= NARROW || model.stack.is_empty() => canvas.right(&mut row, quota(model, area.width)),
        None => {}
    }
    let waiting = world.rows().iter().filter(|row| row.summary.state == State::Waiting).count();
    if waiting > 0 && !model.stack.is_empty() {
        canvas.right(&mut row, format!("◆ {waiting} waiting").fg(WARNING).bold());
    }
    canvas.line(row, trail(model, row.width));
    let skipped = world.problems.as_ref().and_then(Problems::describe);
    let polling = world.polling.as_ref().map(|cause| format!("polling, because {cause}"));
    for (notice, colour) in [(world.trouble.clone(), BAD), (skipped, WARNING), (polling, WARNING)] {
        if let Some(notice) = notice {
            let mut room = Rect { height: area.height.min(2), ..*area };
            canvas.paragraph(&mut room, &format!("! {notice}"), Style::new().fg(colour));
            area.cut_top(room.y - area.y);
        }
    }
    area.cut_top(u16::from(area.height > 10 && !model.stack.is_empty()));
}

/// The screens that lead here. The first ones make way for the last.
fn trail(model: &Model, width: u16) -> Line<'static> {
    let product = if model.world.is_demo { "throughline-top demo" } else { "throughline-top" };
    let mut names: Vec<String> =
        [product.to_owned()].into_iter().chain(model.stack.iter().map(|screen| name(screen, model))).collect();
    while names.len() > 1 && Span::raw(names.join(" › ")).width() > width.into() {
        names.remove(0);
    }
    let last = names.pop().unwrap_or_default();
    names.into_iter().map(|name| format!("{name} › ").dim()).chain([last.bold()]).collect()
}

fn name(screen: &Screen, model: &Model) -> String {
    match screen {
        Screen::Session(screen) => {
            let row = model.world.opened(&screen.target).map(|opened| &opened.row);
            row.map_or("session", |row| row.name())
        }
        Screen::Turn(screen) => return format!("turn {}", screen.number),
        Screen::Sessions(_) => "sessions",
        Screen::Item(_) => "item",
        Screen::Strategies(_) => "compact",
        Screen::Memory(_) => "memory",
        Screen::Spending(_) => "spending",
        Screen::Drains(_) => "drains",
        Screen::Advice(_) => "advice",
        Screen::Confirm(_) => "the change",
        Screen::Search(_) => "search",
        Screen::Help(_) => "keys",
    }
    .to_owned()
}

fn reading(progress: Progress) -> Line<'static> {
    let (done, total) = (progress.done_bytes as f64, progress.total_bytes.max(1) as f64);
    let [full, empty] = bar::meter(done / total, 5, Style::new().fg(ACCENT));
    Line::from(vec!["reading ".dim(), full, empty, bar::percent(done, total).dim()])
}

/// Of the selected session's account.
fn quota(model: &Model, width: u16) -> Line<'static> {
    let folders = model.world.board.as_ref().map_or(&[][..], |board| &board.quotas);
    let row = model.screen().target().and_then(|target| model.world.row(&target));
    let folder = folders.iter().find(|folder| row.is_none_or(|row| row.summary.indexed.file.root == folder.folder));
    let show = |quota: &Quota| {
        let (style, cue) = theme::warning(quota.level());
        let meter = bar::meter(
            quota.percent / 100.0,
            if width >= NARROW { 5 } else { 0 },
            Style::new().fg(ACCENT).patch(style),
        );
        let gap = if width >= NARROW { " " } else { "" };
        let label = format!(" {gap}{} ", quota.limit.label()).dim();
        [label].into_iter().chain(meter).chain([Span::styled(format!("{gap}{:.0}%{cue}", quota.percent), style)])
    };
    folder.iter().flat_map(|folder| folder.known()).flat_map(show).collect()
}
