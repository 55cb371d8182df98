//! Giving a new session the memory of an old one: after `/clear`, or because the user armed it.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::history::History;
use crate::app::App;
use crate::format;
use crate::memory::Strategy;
use crate::model::clock;
use crate::session::{self, Session};
use crate::store::{IndexedFile, Link, LinkKind};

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

/// The memory that session `heir` starts with, given once. `cleared` is the session that the same client
/// has just cleared, and `limit` the most characters that can be delivered.
pub fn claim(
    app: &App,
    heir: &str,
    project: &str,
    cleared: Option<&str>,
    limit: Option<usize>,
) -> Result<Option<Handoff>> {
    // Clearing a session in which nothing was typed asks for a blank slate.
    let cleared = cleared.filter(|_| app.config.memory.inherit).map(|id| session::find_exact(app, id)).transpose()?;
    let cleared = cleared.map(|cleared| cleared.filter(|cleared| cleared.digest.turns > 0 || is_copy(app, cleared)));
    if cleared == Some(None) {
        return Ok(None);
    }
    let cleared = cleared.flatten();
    // A client that cleared keeps its own memory, whatever is armed.
    let armed = armed(app, project)?.filter(|armed| cleared.as_ref().is_none_or(|own| own.session == *armed));
    let parent = match (cleared, &armed) {
        (Some(cleared), _) => cleared,
        (None, Some(id)) if let Some(armed) = session::find_exact(app, id)? => session::newest_copy(app, armed)?,
        (None, _) => return Ok(None),
    };
    let is_resumed = session::find_exact(app, heir)?.is_some_and(|heir| heir.digest.turns > 0);
    if is_resumed || app.store.lineage(heir)?.origin().is_some() || parent.session == heir {
        return Ok(None);
    }
    let parent = Session::load(app, &parent)?;
    let mut history = History::of(app, &parent)?;
    if history.turns.is_empty() {
        return Ok(None);
    }
    let layers = history.layers(app, &parent, Strategy::Layered, None)?;
    let turns = parent.conversation.turn_count();
    let link = Link {
        child: heir.to_owned(),
        parent: parent.id.clone(),
        kind: LinkKind::Handoff,
        time: clock::now(),
        parent_bytes: parent.bytes_read(),
        turns_before: turns,
    };
    let claimed = app.store.durably(|| {
        if armed.is_some() {
            // Another new session may have been quicker.
            if self::armed(app, project)? != armed {
                return Ok(false);
            }
            disarm(app, project)?;
        }
        app.store.save_turns(parent.owner(), &history.turns)?;
        app.store.add_link(&link).map(|()| true)
    })?;
    let note = layers.text(limit);
    let size = format::tokens(parent.conversation.estimator.prose(&note));
    let turns = format::count(history.turns.len(), "turn");
    let notice = format!("throughline-top: carried over {turns} as ~{size} tokens. /clear twice for a blank slate.");
    Ok(claimed.then_some(Handoff { note, notice }))
}

/// A copy holds a whole conversation before it has made a request of its own.
fn is_copy(app: &App, session: &IndexedFile) -> bool {
    app.store.lineage(&session.session).is_ok_and(|lineage| lineage.is_copy())
}
