//! Giving a new session the memory of an old one: after `/clear`, or because the user armed it.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::history::History;
use crate::app::App;
use crate::memory::Strategy;
use crate::session::{self, Session};
use crate::store::{Link, LinkKind};
use crate::{clock, format};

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
    let armed = armed(app, project)?.filter(|armed| armed != heir);
    let Some(parent) = armed.as_deref().or(cleared.filter(|_| app.config.memory.inherit)) else { return Ok(None) };
    // A client that cleared keeps its own memory, whatever is armed.
    let parent = cleared.filter(|_| app.config.memory.inherit).unwrap_or(parent);
    let is_resumed = session::find_exact(app, heir)?.is_some_and(|heir| heir.digest.turns > 0);
    if parent == heir || is_resumed || !app.store.ancestry(heir)?.is_empty() {
        return Ok(None);
    }
    let uses_armed = armed.as_deref() == Some(parent);
    let Some(mut indexed) = session::find_exact(app, parent)? else { return Ok(None) };
    if cleared != Some(parent) {
        indexed = session::newest_copy(app, indexed)?;
    }
    let parent = Session::load(app, &indexed)?;
    // Clearing again with nothing typed asks for a blank slate.
    if parent.conversation.turns.is_empty() && !uses_armed {
        return Ok(None);
    }
    let mut history = History::of(app, &parent)?;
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
        if uses_armed {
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
    let turns = format::count(turns as usize, "turn");
    let notice = format!("throughline-top: carried over {turns} as ~{size} tokens. /clear twice for a blank slate.");
    Ok(claimed.then_some(Handoff { note, notice }))
}
