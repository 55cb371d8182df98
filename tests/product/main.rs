//! The product as users run it, on generated transcripts. These need neither Node nor the client.

#[path = "../support/sandbox.rs"]
mod sandbox;
#[path = "../support/terminal.rs"]
mod terminal;

mod inspector;
mod install;
mod search;
mod spending;
mod tui;
