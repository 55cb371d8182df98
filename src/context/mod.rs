//! What a context is made of. Pure: entries go in, and turns, requests and sized items come out.

mod build;
mod conversation;
pub mod estimate;
mod findings;
mod group;
mod item;
mod models;
mod path;
mod sizing;
pub mod stub;
mod tokens;
mod tree;
mod trend;
mod window;

pub use conversation::{Conversation, Mark, MarkKind, Request, Turn};
pub use findings::{Finding, Rule};
pub use group::{Group, GroupKind};
pub use item::{Item, ItemId, Part, Row};
pub use models::{LongContext, Model, ModelName, ModelSettings, Models, Price};
pub use tokens::{Category, Composition, Tokens};
pub use tree::{Leaf, Node, NodeId, Order};
pub use trend::{Rebuild, RebuildCause};
pub use window::{Evidence, Level, Window, WindowSource};
