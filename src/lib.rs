//! Watches Claude Code sessions, shows where their tokens are, and moves dead weight to SQLite.
//!
//! Data flows one way, and the middle is pure:
//!
//! ```text
//! transcript ─▶ context ─▶ spend ─────────▶ tui, cli
//!                  └─────▶ memory (plan) ─▶ store ─▶ client (apply)
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`transcript`] | The client's file format |
//! | [`context`] | Turns, windows, and the size of every item |
//! | [`spend`] | Prices, the cache, drains and the autopilot's rule |
//! | [`memory`] | Eviction and compaction plans |
//! | [`store`] | All SQL |
//! | [`search`] | Finding old text, by its words or its meaning |
//! | [`session`] | Sessions, as listed and as loaded |
//! | [`actions`] | What the user can do; the TUI, the commands and the mod all call it |
//! | [`client`] | What acts on Claude Code |
//! | [`monitor`] | The watcher and the ingest worker |
//! | [`tui`], [`cli`] | The two faces |
//! | [`demo`] | Made-up sessions, for trying it out and for its pictures |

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
