//! Sessions at the two depths: a [`Summary`] from the index for lists, and a loaded [`Session`].

mod find;
mod fork;
mod here;
mod instructions;
mod list;
mod loaded;
pub mod reported;
mod summary;

pub use find::{
    by_prefix, find, find_exact, find_id, find_known, known_subagents, newest_copy, newest_in, project_at,
    project_here, subagent, subagents,
};
pub use here::{here, of_this_shell};
pub use list::{list, matches, recent};
pub use loaded::Session;
pub use summary::{Clients, Detail, State, Summary, set_window, window_of};
