//! The thread that follows the live sessions, and its loader.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::history::{self, Wake};
use super::{Focus, Publish, Tracker, Update};
use crate::app::App;
use crate::index::ingest;
use crate::session::Session;
use crate::store::IndexedFile;
use crate::transcript::TranscriptFile;

/// A killed client sends no event, and neither do some mounts.
const CHECK_EVERY: Duration = Duration::from_secs(10);
/// A commit shows in the store a moment after its file is written.
const STORE_DELAY: Duration = Duration::from_millis(100);

pub(super) enum Message {
    Transcript(TranscriptFile),
    /// Someone wrote to the store, perhaps we ourselves.
    Store,
    LookAgain,
    Focus(Focus),
    Loaded(Box<(IndexedFile, Result<Session>)>),
    Stop,
}

pub(super) fn start(app: App, publish: Publish) -> Result<Sender<Message>> {
    let (sender, messages) = mpsc::channel();
    app.store.cache_little()?;
    let open = || App::open(app.setup.clone()).and_then(|app| app.store.cache_little().map(|()| app));
    let loads = start_loader(open()?, sender.clone());
    let history = history::start(open()?, sender.clone(), publish.clone());
    let (tracker, bad_lines) = Default::default();
    let live =
        Live { app, publish, tracker, loads, history, bad_lines, loading: false, troubled: false, revision: None };
    thread::spawn(move || live.run(&messages));
    Ok(sender)
}

fn start_loader(app: App, live: Sender<Message>) -> Sender<IndexedFile> {
    let (sender, loads) = mpsc::channel();
    thread::spawn(move || {
        for indexed in loads {
            let session = Session::load(&app, &indexed);
            let _ = live.send(Message::Loaded(Box::new((indexed, session))));
        }
    });
    sender
}

struct Live {
    app: App,
    publish: Publish,
    tracker: Tracker,
    loads: Sender<IndexedFile>,
    history: Sender<Wake>,
    /// Of the files that have any.
    bad_lines: HashMap<PathBuf, Option<u64>>,
    loading: bool,
    troubled: bool,
    revision: Option<i64>,
}

impl Live {
    fn run(mut self, messages: &Receiver<Message>) {
        self.refresh();
        // Only now, so that the running clients' sessions have the machine to themselves.
        let _ = self.history.send(Wake::Scan);
        let mut check_at = Instant::now() + CHECK_EVERY;
        loop {
            let first = messages.recv_timeout(check_at.saturating_duration_since(Instant::now())).ok();
            let (mut files, mut is_stale) = (HashMap::new(), false);
            for message in first.into_iter().chain(messages.try_iter()) {
                is_stale |= !matches!(message, Message::Store);
                match message {
                    Message::Transcript(file) => drop(files.insert(file.path.clone(), file)),
                    Message::Store => check_at = check_at.min(Instant::now() + STORE_DELAY),
                    Message::LookAgain => self.tracker.filter_again(),
                    Message::Focus(focus) => self.tracker.set_focus(focus),
                    Message::Loaded(loaded) => {
                        self.loading = false;
                        self.tracker.adopt(&loaded.0, loaded.1);
                    }
                    Message::Stop => return drop(self.history.send(Wake::Stop)),
                }
            }
            files.values().for_each(|file| self.ingest(file));
            if Instant::now() >= check_at {
                check_at = Instant::now() + CHECK_EVERY;
                is_stale = is_stale
                    || self.troubled
                    || self.app.store.revision().ok() != self.revision
                    || self.tracker.is_behind(&self.app);
            }
            if is_stale {
                self.refresh();
            }
        }
    }

    /// The scan keeps the count of what is skipped, so it runs again when a file has more to count.
    fn ingest(&mut self, file: &TranscriptFile) {
        let indexed = ingest::refresh_file(&self.app, file).ok();
        let bad_lines = indexed.map(|indexed| indexed.map_or(0, |indexed| indexed.digest.cursor.bad_lines));
        if bad_lines != self.bad_lines.get(&file.path).copied().unwrap_or(Some(0)) {
            self.bad_lines.insert(file.path.clone(), bad_lines);
            let _ = self.history.send(Wake::Scan);
        }
    }

    fn refresh(&mut self) {
        self.revision = self.app.store.revision().ok();
        let updates = self.tracker.refresh(&self.app);
        if updates.is_err() || self.troubled {
            self.troubled = updates.is_err();
            (self.publish)(Update::Trouble(updates.as_ref().err().map(|error| format!("{error:#}"))));
        }
        updates.into_iter().flatten().for_each(&*self.publish);
        if let Some(indexed) = self.tracker.next_load().filter(|_| !self.loading && !self.troubled) {
            self.loading = self.loads.send(indexed.clone()).is_ok();
        }
    }
}
