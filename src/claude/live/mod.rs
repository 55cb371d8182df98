//! The live route: having the mod in a running client apply an action.
//!
//! ```text
//! request ─▶ mailbox ─▶ the mod ─▶ bridge ─▶ rewrite: plan ─▶ held ─▶ rows ─▶ store ─▶ the mod
//! ```
//!
//! A request names an action, not a plan: the plan is made when the client hands over its conversation.

mod bridge;
mod held;
mod mailbox;
mod protocol;
mod request;
mod rewrite;
mod rows;
mod upkeep;

pub use bridge::serve;
pub use mailbox::Mailbox;
pub use request::{Queued, is_listening, nudge, queued, request, wait_until_written};
