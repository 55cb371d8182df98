//! Forgetting: working out what goes, and then removing it from every file of ours.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::app::App;
use crate::claude::mailbox::{Mailbox, Slot};
use crate::model::{Millis, clock};
use crate::search;
use crate::session::by_prefix;
use crate::store::forget::{Cut, Sighting};
use crate::transcript::{Cursor, Thread, read_entries};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// By its id, or a unique prefix.
    Session(String),
    Project(String),
    Everything,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    pub cut: Cut,
    /// The client's own files that hold the same text. We never write to those.
    pub transcripts: Vec<String>,
}

/// What goes with `target`: all of it, or what is older than `before`.
pub fn plan(app: &App, target: &Target, before: Option<Millis>) -> Result<Plan> {
    let (sightings, projects) = (app.store.sightings()?, app.store.projects()?);
    let mut named = named_sessions(app, target, &sightings)?;
    if let Target::Project(project) = target {
        ensure!(!named.is_empty() || projects.contains(project), "nothing is known of a project in {project}");
    }
    let mut cut = Cut::default();
    for project in &projects {
        let facts = app.store.facts(project)?.into_iter().filter(|fact| match target {
            Target::Session(_) => fact.session.as_ref().is_some_and(|session| named.contains(session)),
            Target::Project(wanted) => wanted == project,
            Target::Everything => true,
        });
        cut.facts.extend(facts.filter(|fact| before.is_none_or(|before| fact.time < before)).map(|fact| fact.id));
    }

    let own = || sightings.iter().filter(|seen| named.contains(&seen.session));
    // What is said from now on is not forgotten, even with a date in the future.
    let end = own().filter_map(|seen| seen.time).fold(clock::now(), Millis::max) + 1;
    if let Some(before) = before {
        let is_older = |seen: &&Sighting| {
            seen.time.is_some_and(|time| time < before)
                || seen.transcript.as_ref().and_then(|path| started(path.as_ref())).is_some_and(|time| time < before)
        };
        let older = own().filter(is_older).map(|seen| seen.session.clone()).collect();
        named = with_copies(app, older)?;
    }
    let before = before.map_or(end, |before| before.min(end));
    cut.heirs = heirs(app, &named, before)?;
    let transcripts = sightings.into_iter().filter(|seen| named.contains(&seen.session));
    let transcripts = transcripts.filter_map(|seen| seen.transcript).collect();
    cut.sessions = named.into_iter().map(|session| (session, before)).collect();
    Ok(Plan { cut, transcripts })
}

/// Safe to repeat, and an interrupted run is finished by the next.
pub fn forget(app: &App, cut: &Cut) -> Result<()> {
    let sessions: HashSet<&str> = cut.sessions.keys().chain(cut.heirs.keys()).map(String::as_str).collect();
    app.store.forget(cut)?;
    search::forget(app, &sessions)?;
    remove_answers(&Mailbox::in_data_dir(&app.paths.data_dir), &sessions)?;
    app.store.scrub()
}

fn named_sessions(app: &App, target: &Target, sightings: &[Sighting]) -> Result<BTreeSet<String>> {
    let ids = |wanted: &dyn Fn(&&Sighting) -> bool| -> BTreeSet<String> {
        sightings.iter().filter(wanted).map(|seen| seen.session.clone()).collect()
    };
    match target {
        Target::Session(prefix) => {
            let session = by_prefix(ids(&|_| true), prefix, "session")?;
            with_copies(app, app.store.lineage(&session)?.session_and_originals().into_iter().collect())
        }
        Target::Project(project) => with_copies(app, ids(&|seen| seen.project == *project)),
        Target::Everything => Ok(ids(&|_| true)),
    }
}

/// A copy is the same conversation under another id.
fn with_copies(app: &App, mut sessions: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let mut waiting: Vec<String> = sessions.iter().cloned().collect();
    while let Some(session) = waiting.pop() {
        let copies = app.store.copies_of(&session)?.into_iter().map(|link| link.child);
        waiting.extend(copies.filter(|copy| sessions.insert(copy.clone())));
    }
    Ok(sessions)
}

/// Each with the time of the hand-off from the forgotten session, so that the turns after it stay.
fn heirs(app: &App, sessions: &BTreeSet<String>, before: Millis) -> Result<BTreeMap<String, Millis>> {
    let mut heirs = BTreeMap::new();
    for session in sessions {
        for heir in app.store.descendants(session)?.into_iter().filter(|heir| !sessions.contains(heir)) {
            let link = app.store.lineage(&heir)?.links.into_iter().find(|link| sessions.contains(&link.parent));
            heirs.extend(link.map(|link| (heir, link.time.min(before))));
        }
    }
    Ok(heirs)
}

/// The plugin's answers list what a rewrite moved, by file name and command.
fn remove_answers(mailbox: &Mailbox, sessions: &HashSet<&str>) -> Result<()> {
    for path in mailbox.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()) {
        let text = fs::read(&path).unwrap_or_default();
        let names_one = String::from_utf8_lossy(&text).split('"').any(|value| sessions.contains(value));
        if names_one && path.extension().is_none_or(|extension| *extension != *Slot::Presence.to_string()) {
            let removed = fs::remove_file(&path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) });
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// The time of a transcript's first record.
pub(super) fn started(path: &Path) -> Option<Millis> {
    let (mut cursor, mut first) = (Cursor::default(), None);
    while first.is_none() {
        let offset = cursor.offset;
        read_entries(path, Thread::Subagent, &mut cursor, offset + 1, |entry| first = first.or(entry.time)).ok()?;
        if cursor.offset <= offset {
            break;
        }
    }
    first
}
