//! Inspector, with the real client.
