//! What the money went on: causes that unfold into rows, each leading to its turn.

use std::collections::HashSet;

use super::{Screen, Step, Tabs, Turn};
use crate::model::clock::DAY;
use crate::model::{ContextId, Millis};
use crate::replay::{self, Cause, CauseKind, Drain};
use crate::spend::Filter;
use crate::tui::cursor::Cursor;
use crate::tui::work::Query;

const ROWS_OF_A_CAUSE: usize = 12;

pub struct Drains {
    pub tabs: Tabs<Period>,
    pub cursor: Cursor<DrainRow>,
    pub unfolded: HashSet<CauseKind>,
    /// With the tab that they are for.
    answer: Option<(usize, replay::Drains)>,
}

#[derive(Clone)]
pub struct Period {
    pub name: String,
    filter: Filter,
}

/// A cause, or one of its rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DrainRow(CauseKind, Option<usize>);

impl Drains {
    pub fn until(now: Millis) -> Self {
        let last = |name: &str, days| Period { name: name.to_owned(), filter: Filter::since(now - days * DAY) };
        let all = Period { name: "all".to_owned(), filter: Filter::default() };
        Self::of(&[last("7 days", 7), last("30 days", 30), all, last("24 hours", 1)])
    }

    pub fn within(name: &str, filter: Filter) -> Self {
        Self::of(&[Period { name: name.to_owned(), filter }])
    }

    fn of(periods: &[Period]) -> Self {
        Self { tabs: Tabs::new(periods), cursor: Cursor::default(), unfolded: HashSet::new(), answer: None }
    }

    pub fn drains(&self) -> Option<&replay::Drains> {
        self.answer.as_ref().filter(|(tab, _)| *tab == self.tabs.index).map(|(_, drains)| drains)
    }

    pub fn at(&self, DrainRow(kind, row): &DrainRow) -> Option<(&Cause, Option<&Drain>)> {
        let cause = self.drains()?.causes.iter().find(|cause| cause.kind == *kind)?;
        Some((cause, row.and_then(|row| cause.rows.get(row))))
    }

    pub(super) fn query(&self) -> Option<Query> {
        self.drains().is_none().then(|| Query::Drains(self.tabs.current().filter))
    }

    pub(super) fn accept(&mut self, mut drains: replay::Drains) {
        drains.causes.iter_mut().for_each(|cause| cause.keep_dearest(ROWS_OF_A_CAUSE));
        self.unfolded = drains.causes.first().map(|cause| cause.kind).into_iter().collect();
        self.answer = Some((self.tabs.index, drains));
    }

    pub(super) fn sync(&mut self) {
        let rows = |cause: &Cause| {
            let (kind, shown) = (cause.kind, if self.unfolded.contains(&cause.kind) { cause.rows.len() } else { 0 });
            [None].into_iter().chain((0..shown).map(Some)).map(move |row| DrainRow(kind, row))
        };
        let keys = self.drains().iter().flat_map(|drains| &drains.causes).flat_map(rows).collect();
        self.cursor.set_keys(keys);
    }

    pub(super) fn open(&mut self) -> Option<Step> {
        let (cause, drain) = self.at(self.cursor.selected()?)?;
        let Some(drain) = drain else {
            let kind = cause.kind;
            if !self.unfolded.remove(&kind) {
                self.unfolded.insert(kind);
            }
            return Some(Step::Stay);
        };
        Some(match &drain.lead {
            Some(lead) => Step::Enter(Screen::Turn(Turn::leading_to(ContextId::main(&lead.session), lead.turn, None))),
            None => Step::Say("This row leads to no one turn.".to_owned()),
        })
    }
}
