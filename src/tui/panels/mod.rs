//! One file for each panel. They read the model and never change it.

mod advice;
mod cells;
mod confirm;
mod drains;
mod facts;
mod footer;
mod growth;
mod header;
mod help;
mod item;
mod list;
mod memory;
mod periods;
mod search;
mod session;
mod spending;
mod strategies;
mod turn;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;

use super::model::Model;
use super::paint::theme::Palette;
use super::paint::{Canvas, Cut, Drawn};
use super::screens::Screen;

/// Below this width, panels leave out what matters least.
const NARROW: u16 = 64;

pub fn draw(model: &Model, palette: Palette, buffer: &mut Buffer) -> Drawn {
    let mut area = buffer.area;
    let mut canvas = Canvas { buffer, palette, drawn: Drawn::default() };
    header::draw(&mut canvas, &mut area, model);
    footer::draw(&mut canvas, &mut area, model);
    if area.width >= NARROW {
        area.cut_right(1);
    }
    match &model.obstacle {
        Some(cause) if !model.stack.is_empty() => canvas.remark(area, cause),
        _ => body(&mut canvas, area, model),
    }
    if palette == Palette::Plain {
        canvas.buffer.content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
    canvas.drawn
}

fn body(canvas: &mut Canvas, area: Rect, model: &Model) {
    let (screen, world) = (model.screen(), &model.world);
    let opened = screen.target().and_then(|target| world.opened(&target));
    match (screen, opened) {
        (Screen::Sessions(screen), _) => list::draw(canvas, area, screen, world),
        (Screen::Session(screen), Some(opened)) => session::draw(canvas, area, screen, opened, world),
        (Screen::Turn(screen), Some(opened)) => turn::draw(canvas, area, screen, opened, world),
        (Screen::Session(_) | Screen::Turn(_), None) => canvas.remark(area, "Reading the session…"),
        (Screen::Item(screen), _) => item::draw(canvas, area, screen),
        (Screen::Strategies(screen), _) => strategies::draw(canvas, area, screen),
        (Screen::Memory(screen), _) => memory::draw(canvas, area, screen),
        (Screen::Spending(screen), _) => spending::draw(canvas, area, screen, world),
        (Screen::Drains(screen), _) => drains::draw(canvas, area, screen),
        (Screen::Advice(screen), _) => advice::draw(canvas, area, screen),
        (Screen::Confirm(screen), _) => confirm::draw(canvas, area, screen),
        (Screen::Search(screen), _) => search::draw(canvas, area, screen),
        (Screen::Help(screen), _) => help::draw(canvas, area, screen),
    }
}
