//! The threads that do the slow work. None exists until it is first needed.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::Event;
use super::work::{Change, Query};
use crate::app::{App, Setup};
use crate::model::clock;
use crate::monitor::{Opened, tell};

type Asked = (Query, Option<Arc<Opened>>);

pub struct Workers {
    setup: Arc<Setup>,
    events: Sender<Event>,
    /// One for each kind of query, so that a long one holds up no other screen.
    readers: HashMap<Discriminant<Query>, Sender<Asked>>,
}

impl Workers {
    pub fn new(setup: Arc<Setup>, events: Sender<Event>) -> Self {
        Self { setup, events, readers: HashMap::new() }
    }

    pub fn ask(&mut self, query: Query, opened: Option<Arc<Opened>>) {
        let reader = self.readers.entry(discriminant(&query)).or_insert_with(|| {
            let ((sender, queries), setup, events) = (mpsc::channel(), self.setup.clone(), self.events.clone());
            thread::spawn(move || answer(&setup, &queries, &events));
            sender
        });
        tell(reader, (query, opened));
    }

    pub fn change(&self, change: Change) {
        let (setup, events) = (self.setup.clone(), self.events.clone());
        thread::spawn(move || {
            let done = App::open(setup).and_then(|app| change.run(&app));
            tell(&events, Event::Done(done.map_err(|error| format!("{error:#}"))));
        });
    }

    pub fn report(&self, failure: Option<String>) {
        tell(&self.events, failure.map_or(Event::Tick, |cause| Event::Done(Err(cause))));
    }
}

/// The newest query wins: older ones are skipped, and one in hand is stopped at its next step.
fn answer(setup: &Arc<Setup>, queries: &Receiver<Asked>, events: &Sender<Event>) {
    let (mut previous, mut newer) = (None, None);
    while let Some(asked) = newer.take().or_else(|| queries.recv().ok()) {
        let (query, opened) = queries.try_iter().last().unwrap_or(asked);
        let progress = |progress| {
            tell(events, Event::Progress(progress));
            newer = queries.try_iter().last().or(newer.take());
            if newer.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let app = App::open(setup.clone());
        let answer = app.and_then(|app| query.run(&app, opened.as_deref(), previous.as_ref(), clock::now(), progress));
        previous = (answer.is_ok() && newer.is_none()).then(|| query.clone());
        if newer.is_none() {
            tell(events, Event::Fetched(query, answer.map_err(|error| format!("{error:#}"))));
        }
    }
}
