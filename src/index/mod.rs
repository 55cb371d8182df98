//! Reads transcripts into the store.

pub mod ingest;
