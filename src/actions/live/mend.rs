//! What can be wrong with a session as it is resumed: a rewrite that was cut short, or work that went on in a copy.

use anyhow::{Context, Result};
use serde::Serialize;

use super::request::{Request, Work};
use super::settle::{expect, unconfirmed};
use super::{Client, mailbox};
use crate::actions::{Outcome, copy};
use crate::app::App;
use crate::claude::extent::Written;
use crate::claude::presence::{Presence, Proof};
use crate::format::short_id;
use crate::memory::{self, Plan, Verb};
use crate::model::ContextId;
use crate::session::{self, Clients, Session};
use crate::store::IndexedFile;

const MENDED: &str =
    "Claude Code had been killed while it wrote a change down, so the conversation is back as it was before that";

#[derive(Debug, Default, Serialize)]
pub struct Greeting {
    /// The session to switch to, and what to say once that is done.
    pub follow: Option<(String, String)>,
    /// What to say otherwise.
    pub notice: Option<String>,
}

/// Looks at the session that a client has just opened.
pub fn greet(client: &Client) -> Result<Greeting> {
    let Client { app, presence, .. } = client;
    let Some(indexed) = session::find_exact(app, &presence.session)? else { return Ok(Greeting::default()) };
    let newest = session::newest_copy(app, indexed.clone())?.session;
    if newest != indexed.session {
        let (old, new) = (&indexed.session, short_id(&newest));
        let is_free = Clients::read(&app.paths.claude_dirs).of(&newest).is_none();
        let can_follow = is_free && presence.is_interactive && presence.proof != Proof::Withheld;
        let followed =
            format!("That session went on in the copy {new}, which is now open. For the old one: /resume {old}");
        let notice = format!("This is an older version of the conversation. For the newest: /resume {newest}");
        return Ok(Greeting { follow: can_follow.then_some((newest, followed)), notice: Some(notice) });
    }
    let mailbox = mailbox(app);
    // Another client may be writing its rewrite at this moment.
    let is_shared =
        Presence::all(&mailbox).iter().any(|other| other.session == newest && other.client != presence.client);
    if !is_shared && torn_at(app, &indexed)?.is_some() {
        Request::new(&presence.client, indexed.context(), Work::Mend, true).post(&mailbox)?;
    }
    Ok(Greeting::default())
}

/// For a session that no client holds: a whole copy, if its last rewrite was cut short.
pub fn mend_stopped(app: &App, session: &Session) -> Result<Option<Outcome>> {
    let plan = plan(app, session)?;
    if plan.is_empty() {
        return Ok(None);
    }
    let outcome = copy::write(app, session, &plan)?;
    expect(app, &session.context(), None)?;
    Ok(Some(Outcome { note: Some(MENDED.to_owned()), ..outcome }))
}

/// Empty if nothing is torn.
pub(super) fn plan(app: &App, session: &Session) -> Result<Plan> {
    let indexed = session::find_exact(app, &session.id)?.context("the transcript is gone")?;
    Ok(match torn_at(app, &indexed)?.filter(|_| session.context().is_main()) {
        Some(offset) => memory::mend(&Session::load_until(app, &indexed, offset)?.conversation, &session.conversation),
        None => Plan::nothing(Verb::Restore, &session.conversation),
    })
}

/// Returns a line for the user.
pub(super) fn finish(app: &App, context: &ContextId) -> Result<String> {
    expect(app, context, None)?;
    Ok(format!("{MENDED}."))
}

/// Where the boundary of a rewrite that was cut short begins. Closes the rewrite's receipt either way.
fn torn_at(app: &App, indexed: &IndexedFile) -> Result<Option<u64>> {
    let Some(expected) = unconfirmed(app, &indexed.session)? else { return Ok(None) };
    let written = expected.look_in(&indexed.file)?;
    app.store.settle_receipt(expected.receipt, written == Written::Whole)?;
    match written {
        Written::Torn(offset) => Ok(Some(offset)),
        Written::NotAtAll | Written::Whole => expect(app, &indexed.context(), None).map(|()| None),
    }
}
