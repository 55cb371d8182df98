//! What goes into the model, and what comes out of it.

use std::sync::Arc;

use super::work::{Change, Done, Fetched, Query};
use crate::index::ingest::Progress;
use crate::monitor::{Focus, Opened, Update};

/// Every thread sends these down one channel.
pub enum Event {
    Input(crossterm::event::Event),
    Monitor(Update),
    Progress(Progress),
    Fetched(Query, Result<Fetched, String>),
    Done(Result<Done, String>),
    /// Some seconds have passed.
    Tick,
    /// A signal, or the loss of the terminal.
    Stop,
}

pub enum Effect {
    Focus(Focus),
    /// With the session that is open, for the queries that are about it.
    Ask(Query, Option<Arc<Opened>>),
    Change(Change),
    Copy(String),
    Page(String),
    Notify(String),
    Quit,
}
