//! What to change, the savers' switches, and this week beside the last.

use super::{Confirm, Screen, Step, Tabs};
use crate::actions::advice::saver_of;
use crate::actions::savers::{Saver, SaverState, cache};
use crate::advice::{self, AdviceRule};
use crate::tui::cursor::Place;
use crate::tui::work::{Change, Query, Review};

pub struct Advice {
    pub tabs: Tabs<AdviceTab>,
    pub review: Option<Box<Review>>,
    pub savers: Option<Vec<SaverState>>,
    /// One for each tab.
    places: [Place; 3],
    /// A change has been made since these were worked out. They stay on the screen until new ones come.
    is_review_old: bool,
    are_savers_old: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum AdviceTab {
    Advice,
    Savers,
    Week,
}

impl Default for Advice {
    fn default() -> Self {
        Self {
            tabs: Tabs::new(<AdviceTab as strum::VariantArray>::VARIANTS),
            review: None,
            savers: None,
            places: [Place::default(); 3],
            is_review_old: true,
            are_savers_old: true,
        }
    }
}

impl Advice {
    pub fn place(&self) -> Place {
        self.places[self.tabs.index]
    }

    pub(super) fn place_mut(&mut self) -> &mut Place {
        &mut self.places[self.tabs.index]
    }

    pub(super) fn query(&self) -> Option<Query> {
        match self.tabs.current() {
            AdviceTab::Savers => self.are_savers_old.then_some(Query::Savers),
            AdviceTab::Advice | AdviceTab::Week => self.is_review_old.then_some(Query::Review),
        }
    }

    pub(super) fn accept_review(&mut self, review: Box<Review>) {
        self.places[AdviceTab::Advice as usize].resize(review.counsel.advice.len());
        self.places[AdviceTab::Week as usize].resize(review.week_rows().len());
        (self.review, self.is_review_old) = (Some(review), false);
    }

    pub(super) fn accept_savers(&mut self, savers: Vec<SaverState>) {
        self.places[AdviceTab::Savers as usize].resize(savers.len());
        (self.savers, self.are_savers_old) = (Some(savers), false);
    }

    pub fn look_again(&mut self) {
        (self.is_review_old, self.are_savers_old) = (true, true);
    }

    pub fn selected(&self) -> Option<&advice::Advice> {
        self.review.as_ref()?.counsel.advice.get(self.places[AdviceTab::Advice as usize].index)
    }

    pub(super) fn open(&self) -> Option<Step> {
        match self.tabs.current() {
            AdviceTab::Advice => self.take_advice(),
            AdviceTab::Savers => {
                let state = self.savers.as_ref()?.get(self.place().index)?;
                let turn_off = Step::Change(Change::Saver { saver: state.saver, on: false });
                Some(if state.on { turn_off } else { offer(state.saver, &format!("What it does: {}.", state.does)) })
            }
            AdviceTab::Week => None,
        }
    }

    fn take_advice(&self) -> Option<Step> {
        let advice = self.selected()?;
        if let Some(saver) = saver_of(advice.rule) {
            return Some(offer(saver, &advice.evidence));
        }
        if advice.rule != AdviceRule::UnusedSkills {
            return Some(Step::Copy(advice.action.clone(), format!("`{}`", advice.action)));
        }
        let hidings = self.review.as_ref()?.counsel.skill_hidings.clone();
        let mut lines = Vec::new();
        for hiding in &hidings {
            lines.push(hiding.path.display().to_string());
            lines.extend(hiding.diff());
        }
        Some(confirm(advice.title.clone(), lines, Change::HideSkills(hidings)))
    }
}

fn offer(saver: Saver, about: &str) -> Step {
    let mut lines = vec![format!("- {}: off", saver.title()), format!("+ {}: on, for all sessions", saver.title())];
    lines.extend([
        String::new(),
        about.to_owned(),
        "It acts through the plugin. No file of Claude Code's changes.".to_owned(),
    ]);
    if saver == Saver::Cache {
        lines.extend([String::new(), cache::CAUTIONS.to_owned()]);
    }
    confirm(format!("Turn on: {}", saver.title()), lines, Change::Saver { saver, on: true })
}

fn confirm(title: String, lines: Vec<String>, change: Change) -> Step {
    Step::Enter(Screen::Confirm(Confirm { title, lines, change, place: Place::default() }))
}
