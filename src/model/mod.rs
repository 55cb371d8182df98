//! The words that every other module speaks in: blocks, usage, time and ids.

mod block;
pub mod clock;
mod context_id;
mod item_id;
mod lifetime;
pub mod process;
mod text;
mod usage;

pub use block::{Block, Content, Kind, ToolRef};
pub use clock::Millis;
pub use context_id::ContextId;
pub use item_id::ItemId;
pub use lifetime::Lifetime;
pub use text::one_line;
pub use usage::{Charge, Usage};
