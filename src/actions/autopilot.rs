//! Evicting when it pays, and before the client would compact.
