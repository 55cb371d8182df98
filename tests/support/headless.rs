//! The real model and panels with no terminal and no threads: a key goes in, and a frame comes out.

// Tests, benchmarks and the screenshots include this file, and each uses a part of it.
#![allow(dead_code)]

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use throughline_top::app::App;
use throughline_top::index::ingest;
use throughline_top::monitor::{Tracker, Update};
use throughline_top::session::Session;
use throughline_top::tui::{self, Effect, Event, Model, Palette, keys};

pub struct Headless {
    pub model: Model,
    pub frame: Buffer,
    pub palette: Palette,
    /// What the terminal was asked to copy, page or announce.
    pub sent: Vec<String>,
    /// How long the UI thread would have been busy with the last event.
    pub busy: Duration,
    app: App,
    tracker: Tracker,
}

impl Headless {
    pub fn new(app: &App, now: i64, width: u16, height: u16) -> Self {
        let mut screen = Self {
            model: Model::new(app.setup.clone(), now, false),
            frame: Buffer::empty(Rect::new(0, 0, width, height)),
            palette: Palette::Colour,
            sent: Vec::new(),
            busy: Duration::ZERO,
            app: App::open(app.setup.clone()).unwrap(),
            tracker: Tracker::default(),
        };
        screen.look_again();
        screen
    }

    /// Keys by their names in the key table, with spaces between them.
    pub fn press(&mut self, names: &str) -> &mut Self {
        names.split_whitespace().for_each(|name| self.handle(Event::Input(Input::Key(keys::parse(name).expect(name)))));
        self
    }

    pub fn type_text(&mut self, text: &str) -> &mut Self {
        self.handle(Event::Input(Input::Paste(text.to_owned())));
        self
    }

    /// Clicks where `text` stands.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.text();
        let (row, before) =
            screen.lines().enumerate().find_map(|(row, line)| Some((row, line.split_once(text)?.0))).expect(&screen);
        let (column, row) = (before.chars().count() as u16, row as u16);
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.handle(Event::Input(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })));
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.frame.resize(Rect::new(0, 0, width, height));
        self.handle(Event::Input(Input::Resize(width, height)));
        self
    }

    /// What the watcher would do after a file event.
    pub fn look_again(&mut self) -> &mut Self {
        let problems = ingest::refresh(&self.app, |_| ControlFlow::Continue(())).unwrap();
        self.tracker.look_at_history_again();
        self.track();
        self.handle(Event::Monitor(Update::Scanned(problems)));
        self
    }

    pub fn text(&self) -> String {
        let line = |row: &[ratatui::buffer::Cell]| {
            row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n"
        };
        self.frame.content.chunks(self.frame.area.width.into()).map(line).collect()
    }

    /// The screen must show all of `texts`, which may have been wrapped.
    #[track_caller]
    pub fn shows(&mut self, texts: &[&str]) -> &mut Self {
        for text in texts {
            assert!(self.has(text), "{text:?} is not on the screen:\n{}", self.text());
        }
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.has(text), "{text:?} is on the screen:\n{}", self.text());
        self
    }

    fn has(&self, text: &str) -> bool {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        squeeze(&self.text()).contains(&squeeze(text))
    }

    pub fn handle(&mut self, event: Event) {
        let started = Instant::now();
        let mut effects = self.model.update(event);
        self.frame.reset();
        let drawn = tui::draw(&self.model, self.palette, &mut self.frame);
        effects.extend(self.model.shown(drawn));
        let busy = started.elapsed();
        effects.into_iter().for_each(|effect| self.perform(effect));
        self.busy = busy;
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Focus(focus) => {
                self.tracker.set_focus(focus);
                self.track();
            }
            Effect::Ask(query, opened) => {
                let answer =
                    query.run(&self.app, opened.as_deref(), None, self.model.world.now, |_| ControlFlow::Continue(()));
                self.handle(Event::Fetched(query, answer.map_err(|error| format!("{error:#}"))));
            }
            Effect::Change(change) => {
                let done = change.run(&self.app);
                self.handle(Event::Done(done.map_err(|error| format!("{error:#}"))));
                self.look_again();
            }
            Effect::Copy(text) | Effect::Page(text) | Effect::Notify(text) => self.sent.push(text),
            Effect::Quit => self.sent.push("quit".to_owned()),
        }
    }

    fn track(&mut self) {
        loop {
            for update in self.tracker.refresh(&self.app, self.model.world.now).unwrap() {
                self.handle(Event::Monitor(update));
            }
            match self.tracker.next_load().map(|load| load.indexed.clone()) {
                Some(indexed) => self.tracker.adopt(&indexed, Session::load(&self.app, &indexed)),
                None if self.tracker.has_stale_appraisals() => self.tracker.appraise(&self.app).unwrap(),
                None => return,
            }
        }
    }
}
