//! The live and copy routes, with the real client.

mod before_request;
mod between_turns;
mod copy;
mod faults;
mod figures;
mod headless;
mod kills;
mod races;
mod recall;
mod refusals;
mod relay;
mod resuming;
pub mod scene;
pub mod subagents;
mod switching;
