//! The client's file format. Nothing outside this module knows its JSON.
//!
//! Reading has two depths over one set of wire types: [`Digest`] keeps only what lists and reports
//! need, and [`read_entries`] yields whole messages.

mod agent;
mod attachment;
mod branch;
mod call;
mod carried;
mod copy;
mod digest;
mod discovery;
mod entry;
mod fields;
mod gist;
mod image;
mod inherited;
mod lenient;
mod lines;
mod message;
mod mode;
mod piece;
mod project;
mod responses;
mod roots;
mod running;
mod settings;
mod setup;
mod shape;
mod shell;
mod skim;
pub mod synthetic;
mod title;
mod tools;
mod usage;
mod wire;
mod wording;

pub use agent::AgentNote;
pub use attachment::records_all_it_sends;
pub use call::{Call, Replacement};
pub use carried::carry;
pub use copy::NewTranscript;
pub use digest::{Digest, Spent};
pub use discovery::{
    Found, Listing, TranscriptFile, discover, is_safe_id, locate, locate_exact, subagents_of, writes_summary,
};
pub use entry::{Body, Boundary, Entry, Message, Response, Role, Shape, Thread, read_entries, read_entries_ahead};
pub use gist::without_line_number;
pub use image::Image;
pub use inherited::mark_as_inherited;
pub use lines::{Cursor, MAX_LINE_BYTES};
pub use piece::{Piece, Row};
pub use project::Checkout;
pub use roots::{desktop_tasks, is_desktop_tasks, transcripts_folder};
pub use running::{RunningClient, Wait, WaitReason, process_start, running_clients};
pub use settings::{CompactionSettings, may_compact_only_at_limit};
pub use setup::{ServerOrigin, has_skill, server_origin};
pub use shell::{is_run_to_be_read, program_of};
pub use tools::{Effect, RELIED_ON_TOOLS, TOOL_SEARCH, is_built_in, open_todos};
pub use wording::FILLER_REPLY;
