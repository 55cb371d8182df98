//! Getting back an item, or whole turns by number or time.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range, RangeInclusive};
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, TimeZone};
use rayon::prelude::*;

use super::history::History;
use crate::app::App;
use crate::index::ingest;
use crate::memory::{PastTurn, Saved};
use crate::model::clock::{DAY, MINUTE};
use crate::model::{ItemId, Millis};
use crate::search;
use crate::session::{self, Session};
use crate::store::IndexedFile;

/// An item from the store, or else from a transcript: that of `session` is read before the others. With
/// `project`, only one of that project.
pub fn item(app: &App, id: ItemId, session: Option<&str>, project: Option<&str>) -> Result<Saved> {
    if let Some(stored) = app.store.item(id, project)? {
        return Ok(stored.saved);
    }
    if let Some(inherited) = session.map(|session| inherited(app, id, session)).transpose()?.flatten() {
        return Ok(inherited);
    }
    if let Some(indexed) = search::item(app, id, project)? {
        return Ok(indexed);
    }
    let forgotten = app.store.forgotten()?;
    let is_allowed = |indexed: &IndexedFile| project.is_none() || indexed.digest.project.as_deref() == project;
    let look_in = |session: Session| {
        let item = session.conversation.original(id)?;
        let is_forgotten = forgotten.get(&session.id).is_some_and(|before| item.time < *before);
        (!is_forgotten).then(|| Saved::new(item, session.conversation.estimator.block(&item.block)))
    };
    let named = session.map(|id| session::find_exact(app, id)).transpose()?.flatten().filter(is_allowed);
    if let Some(found) = named.map(|indexed| Session::load(app, &indexed)).transpose()?.and_then(look_in) {
        return Ok(found);
    }
    // A model has its ids from stubs and hits, so an unknown one is made up. A person's may be from `inspect`.
    ensure!(project.is_none(), "no item of this project has the id {id}");
    ingest::refresh(app, |_| ControlFlow::Continue(()))?;
    let mut files = app.store.files(&app.paths.claude_dirs)?;
    files.sort_by_key(|indexed| Reverse(indexed.digest.last_activity));
    let found = files.iter().par_bridge().find_map_any(|indexed| look_in(Session::load_alone(indexed).ok()?));
    found.ok_or_else(|| anyhow!("no item has the id {id}"))
}

/// What a session or its ancestors stored is its own, even after it has moved to another project.
fn inherited(app: &App, id: ItemId, session: &str) -> Result<Option<Saved>> {
    for ancestor in app.store.lineage(session)?.sessions() {
        if app.store.listed_items(&ancestor)?.iter().any(|listed| listed.id == id) {
            return Ok(app.store.items(&[id])?.pop());
        }
    }
    Ok(None)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Turns {
    Numbered(RangeInclusive<u32>),
    /// Those that were running at any time in this span.
    During(Range<Millis>),
}

/// None for a session that neither a transcript nor the store knows.
pub fn project_of(app: &App, session: &str) -> Result<Option<String>> {
    match session::find_exact(app, session)? {
        Some(indexed) => Ok(indexed.digest.project),
        None => app.store.stored_project(session),
    }
}

/// What can be recalled of a session's line of work, even if its transcript is gone.
pub fn history(app: &App, session: &str) -> Result<History> {
    match session::find_exact(app, session)? {
        Some(indexed) => History::of(app, &Session::load(app, &session::newest_copy(app, indexed)?)?),
        None => History::stored(app, session),
    }
}

/// The turns of a session's line of work, whole, even if its transcript is gone.
pub fn turns(app: &App, session: &str, wanted: &Turns) -> Result<Vec<PastTurn>> {
    let mut history = history(app, session)?;
    let turns = match wanted {
        Turns::Numbered(numbers) => history.load(app, |turn| numbers.contains(&turn.number))?,
        Turns::During(span) => {
            let running = history.turns.iter().rfind(|turn| turn.time < span.start).map(|turn| turn.number);
            let mut turns = history.load(app, |turn| span.contains(&turn.time) || Some(turn.number) == running)?;
            turns.retain(|turn| turn.time >= span.start || turn.items.iter().any(|item| item.time >= span.start));
            turns
        }
    };
    let extent = history.turns.first().zip(history.turns.last()).map_or_else(
        || "it has none".to_owned(),
        |(first, last)| {
            let time = crate::format::local_time;
            format!("its turns are {} ({}) to {} ({})", first.number, time(first.time), last.number, time(last.time))
        },
    );
    ensure!(!turns.is_empty(), "this session has no such turn: {extent}");
    Ok(turns)
}

impl Turns {
    /// `12` or `12-15`.
    pub fn numbered(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
        let numbers = u32::from_str(first.trim()).ok().zip(u32::from_str(last.trim()).ok());
        numbers
            .map(|(first, last)| Self::Numbered(first..=last))
            .ok_or_else(|| format!("{text:?} is not a turn, such as 12 or 12-15"))
    }

    /// A local day or minute, or two of them around `..`.
    pub fn during(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let span =
            moment(first.trim()).zip(moment(last.trim())).map(|(first, last)| Self::During(first.start..last.end));
        span.ok_or_else(|| format!("{text:?} is not a time, such as 14:30, 2027-01-31 14:30 or 14:00..15:00"))
    }
}

/// A local day or minute, or an exact second.
pub fn moment(text: &str) -> Option<Range<Millis>> {
    if let Ok(exact) = DateTime::parse_from_rfc3339(text) {
        return Some(exact.timestamp_millis()..exact.timestamp_millis() + 1_000);
    }
    let minute = NaiveDateTime::parse_from_str(&text.replace('T', " "), "%Y-%m-%d %H:%M")
        .or_else(|_| NaiveTime::parse_from_str(text, "%H:%M").map(|time| Local::now().date_naive().and_time(time)));
    let (start, length) = match minute {
        Ok(minute) => (minute, MINUTE),
        Err(_) => (NaiveDate::from_str(text).ok()?.and_time(NaiveTime::MIN), DAY),
    };
    let start = Local.from_local_datetime(&start).earliest()?.timestamp_millis();
    Some(start..start + length)
}
