//! A row of tabs, one of them chosen.

pub struct Tabs<T> {
    /// Never empty.
    pub all: Vec<T>,
    pub index: usize,
}

/// What keys and clicks can do to any row of tabs.
pub trait Switch {
    fn select(&mut self, index: usize);
    fn turn(&mut self, forward: bool);
}

impl<T: Clone> Tabs<T> {
    pub fn new(all: &[T]) -> Self {
        Self { all: all.to_vec(), index: 0 }
    }

    pub fn current(&self) -> T {
        self.all[self.index].clone()
    }

    pub fn choose(&mut self, tab: &T)
    where
        T: PartialEq,
    {
        self.index = self.all.iter().position(|other| other == tab).unwrap_or(self.index);
    }
}

impl<T> Switch for Tabs<T> {
    fn select(&mut self, index: usize) {
        self.index = index % self.all.len();
    }

    fn turn(&mut self, forward: bool) {
        self.select(self.index + if forward { 1 } else { self.all.len() - 1 });
    }
}
