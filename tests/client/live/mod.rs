//! The live and copy routes, with the real client.

mod evict;
mod scene;
