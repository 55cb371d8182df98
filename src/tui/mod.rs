//! The terminal interface. Every thread sends an [`Event`] down one channel, the [`Model`] turns it into
//! [`Effect`]s, and the panels draw the model.

mod alerts;
mod commands;
mod cursor;
mod event;
mod input;
pub mod keys;
mod model;
mod paint;
mod panels;
mod screens;
mod signs;
mod terminal;
mod update;
mod work;
mod workers;
mod world;

use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;

pub use event::{Effect, Event};
pub use model::Model;
pub use paint::text::wrap;
pub use paint::theme::Palette;
pub use panels::draw;

use crate::app::{App, Setup};
use crate::model::clock;
use crate::monitor::{Monitor, tell};
use terminal::Terminal;
use workers::Workers;

pub fn run(setup: Arc<Setup>, is_demo: bool) -> Result<()> {
    Terminal::require()?;
    let (sender, events) = mpsc::channel();
    let monitor = Monitor::start(App::open(setup.clone())?, {
        let sender = sender.clone();
        move |update| tell(&sender, Event::Monitor(update))
    })?;
    let mut workers = Workers::new(setup.clone(), sender.clone());
    let mut terminal = Terminal::take_over(sender)?;
    let (mut model, palette) = (Model::new(setup, clock::now(), is_demo), Palette::from_environment());
    let (mut effects, mut ticked) = (Vec::new(), Instant::now());
    loop {
        let drawn = terminal.draw(|buffer| draw(&model, palette, buffer))?;
        effects.extend(model.shown(drawn));
        for effect in effects.drain(..) {
            match effect {
                Effect::Focus(focus) => monitor.focus(focus),
                Effect::Ask(query, opened) => workers.ask(query, opened),
                Effect::Change(change) => workers.change(change),
                Effect::Copy(text) => terminal.copy(&text)?,
                Effect::Notify(text) => terminal.notify(&text)?,
                Effect::Page(text) => workers.report(terminal.page(&text)?),
                Effect::Quit => return Ok(()),
            }
        }
        let first = events.recv_timeout(model.tick_length().saturating_sub(ticked.elapsed())).ok();
        let mut tick = None;
        if ticked.elapsed() >= model.tick_length() {
            (tick, ticked) = (Some(Event::Tick), Instant::now());
        }
        model.world.now = clock::now();
        for event in first.into_iter().chain(tick).chain(events.try_iter()) {
            if matches!(event, Event::Done(_)) {
                monitor.look_again();
            }
            let is_input = matches!(event, Event::Input(_));
            effects.extend(model.update(event));
            // The next key may depend on what this one shows, and belongs to the pager if that opens.
            if is_input {
                terminal.read_on_after(&effects);
                break;
            }
        }
    }
}
