//! The keys.

use crate::tui::cursor::Place;

/// It has no selection, so only the place's `top` counts.
#[derive(Default)]
pub struct Help {
    pub place: Place,
}
