//! Keeps the sessions current, off the UI thread. A file event only means "look again".
//!
//! | Thread | Job |
//! |---|---|
//! | `live` | Owns the [`Tracker`]: reads new bytes, and publishes what changed |
//! | `loader` | Reads whole conversations, so that a large one never holds up the rest |
//! | `history` | Owns the watches, and has everything else ingested |
//!
//! Scans and large conversations are left to [a child process](errand).

mod board;
mod errand;
mod followed;
mod growth;
mod history;
mod live;
mod row;
mod rows;
mod sort;
mod tracker;
mod watch;

use std::sync::{Arc, mpsc};

use anyhow::Result;

pub use board::{Board, Focus, Opened, Preview};
pub use errand::run_errand;
pub use growth::{Column, Growth, Upheaval};
pub use row::{Cost, Need, Reading, Row, summarise_agent};
pub use rows::Load;
pub use sort::Sort;
pub use tracker::{Tracker, stands_for};
pub use watch::probe;

use crate::app::App;
use crate::index::ingest;
use crate::model::ContextId;
use live::Message;

pub enum Update {
    Board(Board),
    Opened(Arc<Opened>),
    /// Why a session could not be opened.
    NotOpened(ContextId, String),
    Scanning(ingest::Progress),
    Scanned(ingest::Problems),
    /// File events are not to be had, for this reason.
    Polling(String),
    /// Why the figures have stopped moving, or None once they move again.
    Trouble(Option<String>),
}

type Publish = Arc<dyn Fn(Update) + Send + Sync>;

/// Dropping it stops its threads.
pub struct Monitor(mpsc::Sender<Message>);

impl Monitor {
    pub fn start(app: App, publish: impl Fn(Update) + Send + Sync + 'static) -> Result<Self> {
        live::start(app, Arc::new(publish)).map(Self)
    }

    /// The newest focus wins.
    pub fn focus(&self, focus: Focus) {
        tell(&self.0, Message::Focus(focus));
    }

    /// For changes of our own, which need not wait for their file events.
    pub fn look_again(&self) {
        tell(&self.0, Message::LookAgain);
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        tell(&self.0, Message::Stop);
    }
}

/// Sends to another of the pane's threads, which can only be gone because the pane is closing.
pub(crate) fn tell<T>(thread: &mpsc::Sender<T>, message: T) {
    if thread.send(message).is_err() {
        tracing::debug!("a thread of the pane has ended before its last message");
    }
}
