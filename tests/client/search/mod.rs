//! Search, with the real client.
