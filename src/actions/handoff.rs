//! Giving a new session the memory of an old one: after `/clear`, or because the user armed it.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::history::History;
use crate::app::App;
use crate::format;
use crate::memory::Strategy;
use crate::model::clock;
use crate::session::{self, Session};
use crate::store::{Link, LinkKind};

const ARMED: &str = "handoff";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Handoff {
    /// For the model.
    pub note: String,
    /// One line for the user.
    pub notice: String,
}

/// The next new session in the same project will inherit the memory of `session`.
pub fn arm(app: &App, session: &Session) -> Result<()> {
    ensure!(session.conversation.turn_count() > 0, "this session has no turns to hand over");
    app.store.durably(|| app.store.set_setting(&session.project, ARMED, Some(&session.id)))
}

pub fn disarm(app: &App, project: &str) -> Result<()> {
    app.store.set_setting::<String>(project, ARMED, None)
}

/// The session whose memory waits for the next new one in `project`.
pub fn armed(app: &App, project: &str) -> Result<Option<String>> {
    app.store.setting(project, ARMED)
}

/// A new session that asks for its memory.
#[derive(Debug, Clone, Copy)]
pub struct Heir<'a> {
    pub session: &'a str,
    pub project: &'a str,
    /// The session that the same client has just cleared.
    pub cleared: Option<Cleared<'a>>,
    /// A person is using it. A script's `claude -p` leaves an armed hand-off to the session that it was meant for.
    pub interactive: bool,
    /// The most characters that can be delivered.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct Cleared<'a> {
    pub session: &'a str,
    /// The last row that the client held. A rewind leaves no trace in a transcript until the next prompt.
    pub last_row: Option<&'a str>,
}

/// The memory that a new session starts with, given once.
pub fn claim(app: &App, heir: Heir) -> Result<Option<Handoff>> {
    // Hooks ask at every prompt, and most have nothing to wait for.
    let armed = armed(app, heir.project)?.filter(|_| heir.interactive);
    if armed.is_none() && heir.cleared.is_none() {
        return Ok(None);
    }
    let is_resumed = session::find_exact(app, heir.session)?.is_some_and(|own| own.digest.turns > 0);
    if is_resumed || app.store.lineage(heir.session)?.origin().is_some() {
        return Ok(None);
    }
    let Some(Source { parent, armed }) = source(app, heir, armed)?.filter(|source| source.parent.id != heir.session)
    else {
        return Ok(None);
    };
    let mut history = History::of(app, &parent)?;
    let turns = history.turns.iter().filter(|turn| !turn.rewound).count();
    if turns == 0 {
        return Ok(None);
    }
    let note = history.layers(app, &parent, heir.project, Strategy::Layered, None)?.text(heir.limit);
    let link = Link {
        child: heir.session.to_owned(),
        parent: parent.id.clone(),
        kind: LinkKind::Handoff,
        time: clock::now(),
        parent_bytes: parent.bytes_read(),
        turns_before: parent.conversation.turn_count(),
    };
    let claimed = app.store.durably(|| {
        if armed.is_some() {
            // Another new session may have been quicker.
            if self::armed(app, heir.project)? != armed {
                return Ok(false);
            }
            disarm(app, heir.project)?;
        }
        app.store.save_turns(parent.owner(), &history.turns)?;
        app.store.add_link(&link).map(|()| true)
    })?;
    let size = format::tokens(parent.conversation.estimator.prose(&note));
    let turns = format::count(turns, "turn");
    let notice = format!("throughline-top: carried over {turns} as ~{size} tokens. /clear twice for a blank slate.");
    Ok(claimed.then_some(Handoff { note, notice }))
}

/// Whose memory an heir gets.
struct Source {
    parent: Session,
    /// The armed hand-off that this uses up.
    armed: Option<String>,
}

fn source(app: &App, heir: Heir, armed: Option<String>) -> Result<Option<Source>> {
    // A client that cleared keeps its own memory, whatever is armed.
    if let Some(cleared) = heir.cleared.filter(|_| app.config.memory.inherit) {
        let armed = armed.filter(|armed| armed == cleared.session);
        return Ok(as_cleared(app, cleared)?.map(|parent| Source { parent, armed }));
    }
    let Some(id) = armed.as_deref() else { return Ok(None) };
    let Some(indexed) = session::find_exact(app, id)? else { return Ok(None) };
    let parent = Session::load(app, &session::newest_copy(app, indexed)?)?;
    Ok(Some(Source { parent, armed }))
}

/// None for a session in which nothing was typed: clearing that asks for a blank slate.
fn as_cleared(app: &App, cleared: Cleared) -> Result<Option<Session>> {
    let Some(indexed) = session::find_exact(app, cleared.session)? else { return Ok(None) };
    let mut session = Session::load(app, &indexed)?;
    // A copy or a fork holds a whole conversation before it has made a request of its own.
    if indexed.digest.turns == 0 && app.store.lineage(cleared.session)?.conversation_links().is_empty() {
        return Ok(None);
    }
    if let Some(row) = cleared.last_row {
        session.conversation.rewind_to(row);
    }
    Ok(Some(session))
}
