//! What spending keeps between runs.
