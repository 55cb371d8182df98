//! Sizes, findings and `inspect`.
