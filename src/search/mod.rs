//! Finding old text.
