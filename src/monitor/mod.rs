//! The watcher and the ingest worker.

pub mod ingest;
