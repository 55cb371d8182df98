//! What a context is made of. Pure: entries go in, and turns, requests and sized items come out.

mod boundary;
mod branch;
mod build;
mod conversation;
mod drops;
pub mod estimate;
mod group;
mod item;
mod misses;
mod models;
mod order;
mod overhead;
mod path;
mod share;
mod sizing;
pub mod stub;
mod tokens;
mod tree;
mod trend;
mod window;

pub use conversation::{Conversation, Mark, MarkKind, Request, Turn};
pub use group::{Group, GroupKind};
pub use item::{Item, Part};
pub use misses::{Miss, MissKind};
pub use models::{LongContext, Model, ModelName, ModelSettings, Models, Price};
pub use order::Feed;
pub use tokens::{Category, Composition, Tokens};
pub use tree::{Leaf, Node, NodeId, Order};
pub use trend::{Rebuild, RebuildCause};
pub use window::{Compaction, Evidence, Level, Window, WindowSource};
