//! What leaves a context and what stays. Pure: a conversation goes in, and a [`Plan`] comes out.

mod compact;
mod evict;
mod facts;
mod fold;
mod layers;
mod markers;
mod mend;
mod plan;
pub mod prompts;
mod record;
mod restore;
mod turn;
mod undo;

pub use compact::compact;
pub use evict::{Selection, chance, evict};
pub use facts::{Author, Fact, within_budget};
pub use fold::Folded;
pub use layers::{Layers, Strategy};
pub use markers::{MARKER_PREFIXES, copied_marker};
pub use mend::mend;
pub use plan::{Plan, Saved, Verb};
pub use restore::restore;
pub use turn::PastTurn;
pub use undo::uncompact;
