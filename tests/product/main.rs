//! The product as users run it, on generated transcripts. These need neither Node nor the client.

// Some helpers serve only tests that need a Unix shell.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

#[path = "../support/headless.rs"]
mod headless;
#[path = "../support/sandbox.rs"]
mod sandbox;
#[path = "../support/terminal.rs"]
mod terminal;

mod branching;
mod bridge;
mod commands;
mod compaction;
mod conversation;
mod doctor;
mod eviction;
mod faults;
mod folding;
mod formats;
mod gateways;
mod handoff;
mod inheriting;
mod inspector;
#[cfg(unix)]
mod install;
mod keeping;
mod layout;
mod logging;
mod messy_files;
mod one_policy;
mod plans;
mod projects;
mod search;
mod sessions;
mod spending;
mod tui;
mod upgrade;
