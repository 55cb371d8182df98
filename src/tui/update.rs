//! An event goes in and effects come out, as data. Nothing here waits or touches a file.

use std::time::Duration;

use super::event::{Effect, Event};
use super::model::{Model, Tone};
use super::paint::Drawn;
use super::screens::Screen;
use super::work::Done;
use crate::model::clock::MINUTE;
use crate::monitor::{Board, Focus, Row, Update};
use crate::store::Route;

/// News stays this long, unless a key is pressed. Failures and commands to run wait for the key.
const NOTICE_MILLIS: i64 = 12_000;

impl Model {
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let mut effects = Vec::new();
        match event {
            Event::Input(input) => effects.extend(self.input(&input)),
            Event::Monitor(update) => effects = self.observe(update),
            Event::Progress(progress) => self.progress = Some(progress),
            Event::Fetched(query, answer) if self.screen().query(&self.world).as_ref() == Some(&query) => {
                self.progress = None;
                match answer {
                    Ok(answer) => self.screen_mut().0.accept(answer),
                    Err(cause) => self.obstacle = Some(cause),
                }
            }
            Event::Fetched(..) => self.progress = None,
            Event::Done(done) => effects.extend(self.finish(done)),
            Event::Tick => self.tick(),
            Event::Stop => effects.push(Effect::Quit),
        }
        let (screen, world) = self.screen_mut();
        screen.sync(world);
        effects
    }

    /// Takes note of what a frame showed, and asks for what the screen lacks.
    pub fn shown(&mut self, drawn: Drawn) -> Vec<Effect> {
        if let Some(place) = self.screen_mut().0.place().filter(|_| !drawn.rows.is_empty()) {
            place.top = drawn.rows.start;
        }
        self.drawn = drawn;
        let mut effects = Vec::new();
        let mut focus = Focus { selected: None, open: self.screen().target(), filter: self.focus.filter.clone() };
        if let Screen::Sessions(list) = self.screen() {
            focus = Focus { selected: focus.open, open: None, filter: list.filter.clone() };
        }
        if focus != self.focus {
            let targets: Vec<_> = self.stack.iter().filter_map(Screen::target).collect();
            self.world.opened.retain(|opened| targets.contains(&opened.target));
            self.focus = focus.clone();
            effects.push(Effect::Focus(focus));
        }
        let query = self.screen().query(&self.world);
        if query != self.asked {
            self.obstacle.take_if(|_| query.is_some());
            let opened = self.focus.open.as_ref().and_then(|target| self.world.opened(target)).cloned();
            effects.extend(query.clone().map(|query| Effect::Ask(query, opened)));
            (self.asked, self.is_answer_stale) = (query, false);
        }
        effects
    }

    fn observe(&mut self, update: Update) -> Vec<Effect> {
        match update {
            Update::Board(board) => return self.replace_board(board),
            Update::Opened(opened) if self.focus.open.as_ref() == Some(&opened.target) => {
                self.world.marks.recount(&opened);
                self.world.opened.retain(|known| known.target != opened.target);
                self.world.opened.push(opened);
                self.obstacle = None;
            }
            Update::NotOpened(target, cause) if self.focus.open.as_ref() == Some(&target) => {
                self.obstacle = Some(cause);
                if let Some(Screen::Turn(turn)) = self.stack.last()
                    && let Some(item) = turn.stored_item()
                {
                    self.leave();
                    self.stack.push(Screen::Item(item));
                }
            }
            Update::Opened(_) | Update::NotOpened(..) => {}
            Update::Scanning(progress) => self.world.scanning = Some(progress),
            Update::Scanned(problems) => {
                self.world.problems = Some(problems);
                if self.world.scanning.take().is_some() {
                    self.ask_again();
                }
            }
            Update::Polling(cause) => self.world.polling = Some(cause),
            Update::Trouble(cause) => self.world.trouble = cause,
        }
        Vec::new()
    }

    fn replace_board(&mut self, board: Board) -> Vec<Effect> {
        if let Some(news) = self.alerts.news(&board).filter(|_| !self.is_busy) {
            // A command that is yet to be run matters more.
            if self.notice.as_ref().is_none_or(|notice| notice.command.is_none()) || news.is_measured {
                self.say(news.tone, news.text);
            }
        }
        let notifications = self.alerts.notifications(&board, self.world.now);
        self.world.board = Some(board);
        self.is_answer_stale = true;
        let is_wanted = self.world.setup.config.notify && !self.world.is_demo;
        if is_wanted { notifications.into_iter().map(Effect::Notify).collect() } else { Vec::new() }
    }

    fn finish(&mut self, done: Result<Done, String>) -> Option<Effect> {
        self.is_busy = false;
        if let Some(Screen::Advice(advice)) = self.stack.last_mut() {
            advice.look_again();
        }
        self.ask_again();
        let outcome = match done {
            Ok(Done::Rewritten(outcome)) => outcome,
            Ok(Done::Said(text)) => return self.reply(Tone::Good, text),
            Ok(Done::Explained(text)) => {
                self.say(Tone::Good, "Done.");
                self.notice.as_mut()?.advice = Some(text);
                return None;
            }
            Err(cause) => return self.reply(Tone::Bad, cause),
        };
        let tone = match outcome.route {
            Route::None => Tone::Plain,
            Route::Queued => Tone::Waiting,
            Route::Live | Route::Copy => Tone::Good,
        };
        self.say(tone, outcome.describe());
        let is_running =
            self.screen().target().and_then(|it| self.world.row(&it)).is_some_and(|row| row.summary.is_live());
        let (notice, command) = (self.notice.as_mut()?, outcome.resume?);
        if self.world.is_demo {
            notice.advice = Some("The demo's client goes on in the copy.".to_owned());
            return None;
        }
        notice.command = Some(command.clone());
        notice.advice = is_running.then(|| {
            "The running client still has the old context. Press I to install the plugin, which changes a running one."
                .to_owned()
        });
        Some(Effect::Copy(command))
    }

    pub(super) fn reply(&mut self, tone: Tone, text: impl Into<String>) -> Option<Effect> {
        self.say(tone, text);
        None
    }

    /// Only ages and countdowns change without an event. A wait's first minute is counted in seconds.
    pub fn tick_length(&self) -> Duration {
        let mut waits = self.world.rows().iter().filter_map(Row::need);
        Duration::from_secs(if waits.any(|need| self.world.now - need.since < MINUTE) { 1 } else { 5 })
    }

    fn tick(&mut self) {
        let now = self.world.now;
        self.notice.take_if(|notice| {
            matches!(notice.tone, Tone::Plain | Tone::Good)
                && notice.command.is_none()
                && notice.advice.is_none()
                && now - notice.since >= NOTICE_MILLIS
        });
        if self.is_answer_stale {
            self.ask_again();
        }
    }

    fn ask_again(&mut self) {
        self.asked.take_if(|query| query.goes_stale());
    }

    pub(super) fn enter(&mut self, screen: Screen) {
        self.stack.push(screen);
        (self.obstacle, self.progress) = (None, None);
    }

    pub(super) fn leave(&mut self) {
        self.stack.pop();
        (self.obstacle, self.progress) = (None, None);
        if self.stack.is_empty() {
            self.world.marks = Default::default();
        }
    }
}
