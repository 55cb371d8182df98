//! Live, with the real client.
