//! The live route: having the plugin in a running client apply an action.
//!
//! ```text
//! ask ─▶ mailbox ─▶ queue ─▶ the plugin ─▶ apply: plan, record ─▶ the plugin ─▶ settle
//! ```
//!
//! A request names an action, not a plan: the plan is made when the client shows its conversation. Between turns
//! at a terminal the client then switches to a copy. Anywhere else its conversation is replaced in place.

mod apply;
mod ask;
mod in_place;
mod mend;
mod queue;
mod request;
mod seen;
mod settle;

pub use apply::{Rewrite, Via, answer_compaction, rewrite};
pub use ask::{Queued, cancel, is_listening, nudge, post, queued, request};
pub use mend::{Greeting, greet, mend_stopped};
pub use queue::{Agenda, Running, agenda};
pub use seen::find;
pub use settle::{Ticket, give_up, settle};

use crate::app::App;
use crate::claude::mailbox::Mailbox;
use crate::claude::presence::Presence;

/// The client whose plugin has called.
pub struct Client<'a> {
    pub app: &'a App,
    pub presence: &'a Presence,
    /// Its config folder.
    pub root: &'a std::path::Path,
}

fn mailbox(app: &App) -> Mailbox {
    Mailbox::in_data_dir(&app.paths.data_dir)
}
