//! A change to the user's settings, shown before it is made.

use crate::tui::cursor::Place;
use crate::tui::work::Change;

pub struct Confirm {
    pub title: String,
    /// Those that start with `+` or `-` are a diff's.
    pub lines: Vec<String>,
    pub change: Change,
    /// It has no selection, so only its `top` counts.
    pub place: Place,
}
