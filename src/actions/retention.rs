//! Archiving and forgetting.
