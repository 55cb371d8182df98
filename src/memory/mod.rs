//! What leaves a context and what stays. Pure: a conversation goes in, and a [`Plan`] comes out.

mod compact;
mod evict;
mod facts;
mod layers;
mod mend;
mod plan;
pub mod prompts;
mod restore;
mod turn;
mod undo;

pub use compact::compact;
pub use evict::{SMALLEST_SAVING, Selection, WHY_THINKING_GOES, evict, why_it_stays};
pub use facts::{Author, Fact};
pub use layers::{Layers, Strategy};
pub use mend::mend;
pub use plan::{Plan, Saved, Verb};
pub use restore::restore;
pub use turn::PastTurn;
pub use undo::uncompact;
