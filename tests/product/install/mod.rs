//! `install` and `uninstall`.
