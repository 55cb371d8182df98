//! The compaction strategies, each with the size that it would leave.

use super::Step;
use crate::actions::Action;
use crate::memory::Strategy;
use crate::model::ContextId;
use crate::tui::cursor::Cursor;
use crate::tui::work::{Change, Preview};
use crate::tui::world::World;

pub struct Strategies {
    pub target: ContextId,
    pub cursor: Cursor<Strategy>,
    /// In the order of the cursor's keys. Empty until they have been planned.
    pub previews: Vec<Result<Preview, String>>,
}

impl Strategies {
    pub fn new(target: ContextId, world: &World) -> Self {
        let mut cursor = Cursor::default();
        cursor.set_keys(Strategy::ALL.to_vec());
        cursor.select(&world.setup.config.memory.strategy);
        Self { target, cursor, previews: Vec::new() }
    }

    pub(super) fn choose(&self, world: &World) -> Option<Step> {
        let context = world.opened(&self.target).map_or_else(|| self.target.clone(), |opened| opened.row.context());
        Some(Step::Change(Change::Rewrite { context, action: Action::Compact(*self.cursor.selected()?) }))
    }
}
