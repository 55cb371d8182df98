//! The list of sessions, each live one with its running subagents below it.

use std::collections::HashMap;

use strum::VariantArray;

use super::{Screen, Session, Step};
use crate::model::ContextId;
use crate::monitor::{Row, Sort};
use crate::session;
use crate::tui::cursor::Cursor;
use crate::tui::keys::Command;
use crate::tui::model::Purpose;
use crate::tui::world::World;

#[derive(Default)]
pub struct Sessions {
    pub cursor: Cursor<ContextId>,
    pub filter: String,
    pub sort: Sort,
    pub is_reversed: bool,
    pub scale: Scale,
    /// Until the user picks a row, the first is selected.
    pub(super) is_touched: bool,
    /// Where each live session stands, by its [`Row::original`]. Rows must not move under the cursor, so
    /// they keep these places until the user sorts again, and new ones come after them.
    places: HashMap<String, usize>,
}

/// What a full bar stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scale {
    /// The largest context on the screen, rounded up.
    #[default]
    Largest,
    /// Each session's own window.
    Window,
}

impl Sessions {
    pub(super) fn sync(&mut self, world: &World) {
        let selected = self.cursor.selected().and_then(|context| world.row(context));
        let mut rows: Vec<&Row> = world.rows().iter().filter(|row| matches(row, &self.filter)).collect();
        rows.sort_by(|one, other| match self.is_reversed {
            true => self.sort.compare(other, one),
            false => self.sort.compare(one, other),
        });
        let (mut live, ended): (Vec<&Row>, Vec<&Row>) = rows.into_iter().partition(|row| row.summary.is_live());
        live.sort_by_key(|row| self.places.get(row.original()).copied().unwrap_or(usize::MAX));
        self.places = live.iter().map(|row| row.original().to_owned()).zip(0..).collect();

        self.cursor.set_keys(live.into_iter().chain(ended).flat_map(Row::with_agents).map(Row::context).collect());
        match selected {
            Some(row) if self.is_touched || row.summary.is_live() => self.cursor.select(&row.context()),
            None if self.is_touched => {}
            _ => self.cursor.place.select(0),
        }
    }

    pub fn select(&mut self, context: &ContextId) {
        self.is_touched = true;
        self.cursor.select(context);
    }

    pub(super) fn obey(&mut self, command: Command) -> Option<Step> {
        self.is_touched = true;
        match command {
            Command::Open => return Some(Step::Enter(Screen::Session(Session::new(self.cursor.selected()?.clone())))),
            Command::Filter => return Some(Step::Ask(Purpose::Filter, self.filter.clone())),
            Command::Sort => {
                let mut later = Sort::VARIANTS.iter().skip_while(|sort| **sort != self.sort);
                self.sort_by(later.nth(1).copied().unwrap_or_default());
            }
            Command::SortBy(sort) => self.sort_by(sort),
            Command::Reverse => self.sort_by(self.sort),
            Command::Scale if self.scale == Scale::Largest => self.scale = Scale::Window,
            Command::Scale => self.scale = Scale::Largest,
            _ => return None,
        }
        Some(Step::Stay)
    }

    /// The same order again reverses it.
    fn sort_by(&mut self, sort: Sort) {
        self.is_reversed = sort == self.sort && !self.is_reversed;
        self.sort = sort;
        self.places.clear();
    }
}

fn matches(Row { summary, .. }: &Row, filter: &str) -> bool {
    session::matches(filter, &summary.digest, summary.lineage.originals().chain([&summary.indexed.session]))
}
