//! Search, recall and retention.
