//! What the user can do. The TUI, the commands, the hooks and the plugin all call these functions.

pub mod advice;
pub mod archive;
pub mod autopilot;
mod copy;
mod detail;
pub mod doctor;
pub mod eviction;
pub mod exchange;
pub mod export;
pub mod facts;
pub mod forget;
pub mod handoff;
pub mod history;
pub mod live;
mod outcome;
pub mod overview;
mod prepare;
pub mod quota_split;
pub mod recall;
mod receipts;
pub mod relevant;
mod rewrite;
pub mod savers;
pub mod spending;
pub mod subagents;
pub mod summaries;
mod traces;
mod undo;

pub use detail::add_detail;
pub use outcome::{Moved, Outcome};
pub use prepare::{Action, prepare, preview};
pub use receipts::{receipts, record};
pub use rewrite::{run, target};
