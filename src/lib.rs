//! Watches Claude Code sessions, shows where their tokens are, and moves dead weight to SQLite.
//!
//! `docs/architecture.md` lists the modules, in the order in which they may import each other.

#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod actions;
pub mod advice;
pub mod app;
pub mod claude;
pub mod cli;
pub mod config;
pub mod context;
pub mod demo;
pub mod format;
pub mod index;
pub mod memory;
pub mod model;
pub mod monitor;
pub mod policy;
pub mod replay;
pub mod search;
pub mod serve;
pub mod session;
pub mod spend;
pub mod store;
pub mod transcript;
pub mod tui;
