//! A selection in a list. It holds an id, so it stays on its row when the list changes.

use super::keys::Motion;

#[derive(Debug, Clone)]
pub struct Cursor<K> {
    keys: Vec<K>,
    pub place: Place,
}

/// The part of a cursor that is the same in every list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub index: usize,
    /// The first row on the screen.
    pub top: usize,
    pub rows: usize,
}

impl<K> Default for Cursor<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), place: Place::default() }
    }
}

impl<K: PartialEq> Cursor<K> {
    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn selected(&self) -> Option<&K> {
        self.keys.get(self.place.index)
    }

    /// If the selected row is gone, the one that took its place is selected.
    pub fn set_keys(&mut self, keys: Vec<K>) {
        let Place { index, top, .. } = self.place;
        let moved = self.selected().filter(|key| keys.get(index) != Some(key));
        let new = moved.and_then(|key| keys.iter().position(|other| other == key)).unwrap_or(index);
        let new = new.min(keys.len().saturating_sub(1));
        self.place =
            Place { index: new, top: if top == 0 { 0 } else { (top + new).saturating_sub(index) }, rows: keys.len() };
        self.keys = keys;
    }

    pub fn select(&mut self, key: &K) {
        self.place.index = self.keys.iter().position(|other| other == key).unwrap_or(self.place.index);
    }
}

impl Place {
    pub fn go(&mut self, motion: Motion, page: usize) {
        self.select(match motion {
            Motion::Up => self.index.saturating_sub(1),
            Motion::Down => self.index + 1,
            Motion::PageUp => self.index.saturating_sub(page),
            Motion::PageDown => self.index + page,
            Motion::First => 0,
            Motion::Last => usize::MAX,
        });
    }

    pub fn resize(&mut self, rows: usize) {
        self.rows = rows;
        self.select(self.index);
    }

    /// For a text with no selection. Its panel knows how long it is, and so where scrolling ends.
    pub fn scroll(&mut self, motion: Motion, page: usize) {
        let mut top = Self { index: self.top, top: 0, rows: usize::MAX };
        top.go(motion, page);
        self.top = top.index;
    }

    pub fn select(&mut self, index: usize) {
        self.index = index.min(self.rows.saturating_sub(1));
    }
}
