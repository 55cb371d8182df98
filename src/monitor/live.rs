//! The thread that follows the live sessions, and its loader.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::followed::{Appraised, Basis};
use super::history::{self, Wake};
use super::{Focus, Load, Publish, Tracker, Update, errand, tell};
use crate::app::App;
use crate::index::ingest;
use crate::model::clock;
use crate::session::Session;
use crate::store::IndexedFile;
use crate::transcript::TranscriptFile;

/// A killed client sends no event, and neither do some mounts.
const CHECK_EVERY: Duration = Duration::from_secs(10);
/// A commit shows in the store a moment after its file is written.
const STORE_DELAY: Duration = Duration::from_millis(100);
/// After an appraisal or a load comes a pause this many times as long, so that each takes a small part of a core.
const PAUSE: u32 = 30;
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub(super) enum Message {
    Transcript(TranscriptFile),
    /// A client came, went or changed its state.
    Clients,
    /// Someone wrote to the store, perhaps we ourselves.
    Store,
    LookAgain,
    Focus(Focus),
    Loaded(Box<(IndexedFile, Loaded)>),
    Stop,
}

pub(super) enum Loaded {
    Whole(Box<Result<Session>>),
    Appraised(Basis, Box<Appraised>),
}

pub(super) fn start(app: App, publish: Publish) -> Result<Sender<Message>> {
    let (sender, messages) = mpsc::channel();
    app.store.cache_little()?;
    let open = || App::open(app.setup.clone()).and_then(|app| app.store.cache_little().map(|()| app));
    let live = Live {
        loads: start_loader(open()?, sender.clone()),
        history: history::start(open()?, sender.clone(), publish.clone()),
        app,
        publish,
        tracker: Tracker::default(),
        bad_lines: HashMap::new(),
        loading_since: None,
        is_troubled: false,
        followed: None,
        revision: None,
        check_at: Instant::now() + CHECK_EVERY,
        appraise_at: Instant::now(),
        load_at: Instant::now(),
    };
    thread::spawn(move || live.run(&messages));
    Ok(sender)
}

fn start_loader(app: App, live: Sender<Message>) -> Sender<Load> {
    let (sender, loads) = mpsc::channel();
    thread::spawn(move || {
        for Load { indexed, apart, .. } in loads {
            let appraised = apart.and_then(|(basis, is_focused)| {
                Some(Loaded::Appraised(basis, Box::new(errand::appraise(&app, &indexed.file, is_focused)?)))
            });
            let loaded = appraised.unwrap_or_else(|| Loaded::Whole(Box::new(Session::load(&app, &indexed))));
            tell(&live, Message::Loaded(Box::new((indexed, loaded))));
        }
    });
    sender
}

struct Live {
    app: App,
    publish: Publish,
    tracker: Tracker,
    loads: Sender<Load>,
    history: Sender<Wake>,
    /// Of the files that have any.
    bad_lines: HashMap<PathBuf, Option<u64>>,
    loading_since: Option<Instant>,
    is_troubled: bool,
    /// The folders that the history thread was last told to watch.
    followed: Option<Vec<PathBuf>>,
    /// The store's, when history was last looked at.
    revision: Option<i64>,
    check_at: Instant,
    appraise_at: Instant,
    load_at: Instant,
}

impl Live {
    fn run(mut self, messages: &Receiver<Message>) {
        self.look_at_history_again();
        // The scan starts only at the end of this, so the running clients' sessions have the machine to themselves.
        self.refresh();
        loop {
            let first = messages.recv_timeout(self.wake_at().saturating_duration_since(Instant::now())).ok();
            let ControlFlow::Continue(has_news) = self.take_in(first.into_iter().chain(messages.try_iter())) else {
                return tell(&self.history, Wake::Stop);
            };
            let is_behind = Instant::now() >= self.check_at && self.check();
            if has_news || is_behind {
                self.refresh();
            }
            if self.tracker.has_stale_appraisals() && Instant::now() >= self.appraise_at {
                self.appraise();
            }
            if let Some(load) = self.next_load().filter(|load| load.is_urgent || Instant::now() >= self.load_at) {
                tell(&self.loads, load.clone());
                self.loading_since = Some(Instant::now());
            }
        }
    }

    fn next_load(&self) -> Option<&Load> {
        self.tracker.next_load().filter(|_| self.loading_since.is_none() && !self.is_troubled)
    }

    fn wake_at(&self) -> Instant {
        let appraisal = self.tracker.has_stale_appraisals().then_some(self.appraise_at);
        let load = self.next_load().map(|load| if load.is_urgent { Instant::now() } else { self.load_at });
        appraisal.into_iter().chain(load).fold(self.check_at, Instant::min)
    }

    /// Goes on with whether anything may have changed.
    fn take_in(&mut self, messages: impl Iterator<Item = Message>) -> ControlFlow<(), bool> {
        let mut files = HashMap::new();
        let mut has_news = false;
        for message in messages {
            has_news |= !matches!(message, Message::Store);
            match message {
                Message::Transcript(file) => _ = files.insert(file.path.clone(), file),
                Message::Clients => {}
                Message::Store => self.check_at = self.check_at.min(Instant::now() + STORE_DELAY),
                Message::LookAgain => self.look_at_history_again(),
                Message::Focus(focus) => self.tracker.set_focus(focus),
                Message::Loaded(loaded) => {
                    let (indexed, loaded) = *loaded;
                    self.load_at = self.loading_since.take().map_or(self.load_at, end_of_pause);
                    match loaded {
                        Loaded::Whole(session) => self.tracker.adopt(&indexed, *session),
                        Loaded::Appraised(basis, appraised) => {
                            self.tracker.adopt_appraisal(&indexed, basis, *appraised)
                        }
                    }
                }
                Message::Stop => return ControlFlow::Break(()),
            }
        }
        files.values().for_each(|file| self.ingest(file));
        ControlFlow::Continue(has_news)
    }

    /// Whether anything has changed with no event to say so.
    fn check(&mut self) -> bool {
        self.check_at = Instant::now() + CHECK_EVERY;
        let is_behind = self.is_troubled
            || self.app.store.revision().ok() != self.revision
            || self.tracker.is_behind(&self.app, clock::now());
        if is_behind {
            self.look_at_history_again();
        }
        is_behind
    }

    fn look_at_history_again(&mut self) {
        self.revision = self.app.store.revision().ok();
        self.tracker.look_at_history_again();
    }

    /// The scan keeps the count of what is skipped, so it runs again when a file has more to count.
    fn ingest(&mut self, file: &TranscriptFile) {
        self.tracker.has_changed(file);
        let indexed = ingest::refresh_file(&self.app, file).ok();
        let bad_lines = indexed.map(|indexed| indexed.map_or(0, |indexed| indexed.digest.cursor.bad_lines));
        if bad_lines != self.bad_lines.get(&file.path).copied().unwrap_or(Some(0)) {
            self.bad_lines.insert(file.path.clone(), bad_lines);
            tell(&self.history, Wake::Scan);
        }
    }

    fn appraise(&mut self) {
        let started = Instant::now();
        let appraised = self.tracker.appraise(&self.app);
        self.appraise_at = end_of_pause(started);
        match appraised {
            Ok(()) => self.refresh(),
            Err(error) => self.report(Some(&error)),
        }
    }

    fn refresh(&mut self) {
        let updates = self.tracker.refresh(&self.app, clock::now());
        self.report(updates.as_ref().err());
        updates.into_iter().flatten().for_each(&*self.publish);
        let folders = self.tracker.live_folders();
        if self.followed.as_ref() != Some(&folders) {
            tell(&self.history, Wake::Follow(folders.clone()));
            self.followed = Some(folders);
        }
    }

    fn report(&mut self, trouble: Option<&anyhow::Error>) {
        if trouble.is_some() || self.is_troubled {
            self.is_troubled = trouble.is_some();
            (self.publish)(Update::Trouble(trouble.map(|error| format!("{error:#}"))));
        }
    }
}

/// For work that began at `started` and has just ended.
fn end_of_pause(started: Instant) -> Instant {
    Instant::now() + (started.elapsed() * PAUSE).min(LONGEST_PAUSE)
}
