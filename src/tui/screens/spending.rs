//! Spending by period, session, project or model.

use super::{Drains, Screen, Session, Step, Tabs};
use crate::format;
use crate::model::ContextId;
use crate::spend::{Filter, Grouping, ReportRow};
use crate::tui::cursor::Cursor;
use crate::tui::work::Figures;

pub struct Spending {
    pub tabs: Tabs<Grouping>,
    pub figures: Option<Box<Figures>>,
    pub cursor: Cursor<String>,
}

impl Default for Spending {
    fn default() -> Self {
        Self { tabs: Tabs::new(&Grouping::ALL), figures: None, cursor: Cursor::default() }
    }
}

impl Spending {
    /// Periods newest first, and anything else dearest first. None until this tab's report has come.
    pub fn rows(&self) -> Option<&[ReportRow]> {
        let report = &self.figures.as_ref()?.report;
        (report.grouping == self.tabs.current()).then_some(&report.rows)
    }

    pub(super) fn sync(&mut self) {
        let rows = self.rows().unwrap_or_default();
        if !rows.iter().map(|row| &row.key).eq(self.cursor.keys()) {
            self.cursor.set_keys(rows.iter().map(|row| row.key.clone()).collect());
        }
    }

    pub(super) fn open(&self) -> Option<Step> {
        let row = self.rows()?.get(self.cursor.place.index)?;
        let drains = |name: &str, filter| Screen::Drains(Drains::within(name, filter));
        Some(Step::Enter(match self.tabs.current() {
            Grouping::Session => Screen::Session(Session::new(ContextId::main(&row.key))),
            Grouping::Project => {
                drains(format::project_name(&row.key), Filter { project: Some(row.key.clone()), ..Filter::default() })
            }
            Grouping::Model | Grouping::Machine => return None,
            _ => drains(&row.key, Filter { time: row.first_request..row.last_request + 1, ..Filter::default() }),
        }))
    }
}
