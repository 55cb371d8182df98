//! The live and copy routes, with the real client.

mod copy;
mod faults;
mod figures;
mod in_place;
mod races;
mod recall;
mod relay;
mod resuming;
mod scene;
