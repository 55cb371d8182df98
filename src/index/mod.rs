//! Reads transcripts into the store.

pub mod batch;
pub mod ingest;
