//! Memory, with the real client.
