//! The keys.

use super::Step;
use crate::tui::cursor::Place;
use crate::tui::keys::Motion;

/// It has no selection, so only the place's `top` counts.
#[derive(Default)]
pub struct Help {
    pub place: Place,
}

impl Help {
    /// The panel knows how long the text is, and so where scrolling ends.
    pub fn scroll(&mut self, motion: Motion, page: usize) -> Step {
        let mut top = Place { index: self.place.top, top: 0, rows: usize::MAX };
        top.go(motion, page);
        self.place.top = top.index;
        Step::Stay
    }
}
