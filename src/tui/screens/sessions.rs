//! The list of sessions.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Screen, Session, Step};
use crate::model::ContextId;
use crate::monitor::Row;
use crate::tui::cursor::Cursor;
use crate::tui::keys::Command;
use crate::tui::model::Purpose;
use crate::tui::world::World;
use crate::{format, session};

#[derive(Default)]
pub struct Sessions {
    pub cursor: Cursor<String>,
    pub filter: String,
    pub sort: Sort,
    /// Until the user picks a row, the first is selected.
    pub(super) is_touched: bool,
    /// The order on the screen is that of an earlier sort.
    is_order_old: bool,
    /// How many of the first rows are live.
    pub live_rows: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Sort {
    #[default]
    Activity,
    Fullness,
    Size,
    Cost,
    Project,
}

impl Sessions {
    /// Live rows keep their order, and new ones come after them: rows must not move under the cursor.
    pub(super) fn sync(&mut self, world: &World) {
        let current = |id: &String| world.row(id).map_or(id.as_str(), |row| row.summary.id()).to_owned();
        let selected = self.cursor.selected().map(current);
        let mut places: HashMap<String, usize> = HashMap::new();
        if !std::mem::take(&mut self.is_order_old) {
            places.extend(self.cursor.keys().iter().take(self.live_rows).map(current).zip(0..));
        }
        let mut rows: Vec<&Row> = world.rows().iter().filter(|row| matches(row, &self.filter)).collect();
        self.sort.apply(&mut rows);
        rows.sort_by_key(|row| match row.summary.is_live() {
            true => places.get(row.summary.id()).copied().unwrap_or(usize::MAX - 1),
            false => usize::MAX,
        });
        self.live_rows = rows.iter().filter(|row| row.summary.is_live()).count();
        self.cursor.set_keys(rows.iter().map(|row| row.summary.id().to_owned()).collect());
        match selected.filter(|id| self.is_touched || world.row(id).is_some_and(|row| row.summary.is_live())) {
            Some(id) => self.cursor.select(&id),
            None => self.cursor.place.select(0),
        }
    }

    pub(super) fn obey(&mut self, command: Command) -> Option<Step> {
        self.is_touched = true;
        Some(match command {
            Command::Open => Step::Enter(Screen::Session(Session::new(ContextId::main(self.cursor.selected()?)))),
            Command::Filter => Step::Ask(Purpose::Filter, self.filter.clone()),
            Command::Sort => {
                (self.sort, self.is_order_old) = (self.sort.next(), true);
                Step::Stay
            }
            _ => return None,
        })
    }
}

fn matches(Row { summary, .. }: &Row, filter: &str) -> bool {
    session::matches(filter, &summary.digest, summary.lineage.originals().chain([&summary.indexed.session]))
}

impl Sort {
    fn next(self) -> Self {
        match self {
            Self::Activity => Self::Fullness,
            Self::Fullness => Self::Size,
            Self::Size => Self::Cost,
            Self::Cost => Self::Project,
            Self::Project => Self::Activity,
        }
    }

    /// The board comes in order of activity.
    fn apply(self, rows: &mut [&Row]) {
        match self {
            Self::Activity => {}
            Self::Fullness => {
                rows.sort_by_key(|row| Reverse(row.summary.context_tokens() * 1_000 / row.summary.window.size.max(1)));
            }
            Self::Size => rows.sort_by_key(|row| Reverse(row.summary.context_tokens())),
            Self::Cost => rows.sort_by(|a, b| b.spend.totals.priced_usd.total_cmp(&a.spend.totals.priced_usd)),
            Self::Project => rows.sort_by_cached_key(|row| format::project_name(row.summary.project()).to_lowercase()),
        }
    }
}
