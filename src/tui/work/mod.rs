//! The slow work behind the screens. It runs off the UI thread, through the same functions as the commands.

mod change;
mod document;
mod layers;
mod layout;
mod query;
mod review;
mod tmux;

pub use change::{Change, Done};
pub use document::{Document, Source};
pub use layers::{Entry, Layers, Link};
pub use layout::Syntax;
pub use query::{Fetched, Figures, Preview, Query};
pub use review::{Review, WeekRow};
