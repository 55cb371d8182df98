//! The thread that scans all transcripts: at the start, when folders change, and now and then.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::live::Message;
use super::watch::Watches;
use super::{Publish, Update, errand, tell};
use crate::app::App;

/// The shortest pause between scans, and how many times as long as the last scan it is at least.
type Pace = (Duration, u32);
const WATCHING: Pace = (Duration::from_secs(120), 10_000);
const POLLING: Pace = (Duration::from_secs(1), 30);
const LONGEST_PAUSE: Duration = Duration::from_secs(900);
/// Events come in bursts, and one scan serves them all.
const SETTLE: Duration = Duration::from_millis(200);

pub(super) enum Wake {
    Scan,
    /// The folders of the sessions that are live now.
    Follow(Vec<PathBuf>),
    /// Events are being lost, for this reason.
    Poll(String),
    Stop,
}

/// It starts at the first [`Wake::Follow`].
pub(super) fn start(app: App, live: Sender<Message>, publish: Publish) -> Sender<Wake> {
    let (sender, wakes) = mpsc::channel();
    let own = sender.clone();
    thread::spawn(move || {
        if let Ok(Wake::Follow(sessions)) = wakes.recv() {
            let mut watches = Watches::new(&app.paths, live.clone(), own);
            watches.follow(sessions);
            run(&app, watches, &wakes, &live, &publish);
        }
    });
    sender
}

fn run(app: &App, mut watches: Watches, wakes: &Receiver<Wake>, live: &Sender<Message>, publish: &Publish) {
    let (mut pace, mut troubled) = (WATCHING, false);
    loop {
        watches.renew();
        let started = Instant::now();
        let mut has_read = false;
        let scanned = errand::scan(app, |progress| {
            has_read = true;
            publish(Update::Scanning(progress));
            if live.send(Message::LookAgain).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if scanned.is_err() || troubled {
            troubled = scanned.is_err();
            publish(Update::Trouble(scanned.as_ref().err().map(|error| format!("{error:#}"))));
        }
        tell(live, Message::Store);
        publish(Update::Scanned(scanned.unwrap_or_default()));

        // A scan that had much to read says nothing of what the next will cost.
        let cost = if has_read { Duration::ZERO } else { started.elapsed() };
        let deadline = Instant::now() + (cost * pace.1).clamp(pace.0, LONGEST_PAUSE);
        let first = loop {
            match wakes.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Wake::Follow(sessions)) => watches.follow(sessions),
                wake => break wake.ok(),
            }
        };
        if matches!(first, Some(Wake::Scan)) {
            thread::sleep(SETTLE);
        }
        for wake in first.into_iter().chain(wakes.try_iter()) {
            match wake {
                Wake::Poll(cause) if pace != POLLING => {
                    pace = POLLING;
                    watches.give_up();
                    publish(Update::Polling(cause));
                }
                Wake::Follow(sessions) => watches.follow(sessions),
                Wake::Scan | Wake::Poll(_) => {}
                Wake::Stop => return,
            }
        }
    }
}
