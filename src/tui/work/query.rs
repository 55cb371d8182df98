//! What screens ask for. Each kind has a thread of its own, where the newest query wins.

use std::ops::ControlFlow;

use anyhow::{Context, Result};

use super::{Document, Layers, Review, Source};
use crate::actions::savers::{self, SaverState};
use crate::actions::{self, Action, spending};
use crate::app::App;
use crate::index::ingest::Progress;
use crate::memory::Strategy;
use crate::model::Millis;
use crate::monitor::Opened;
use crate::replay::Drains;
use crate::search::{self, Genre, Hit, Manner};
use crate::session::Session;
use crate::spend::{Filter, Grouping, Pace, Report, Saving};

const HITS: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub enum Query {
    Document(String, Source),
    Previews(String),
    Memory(String),
    Spending(Grouping),
    Drains(Filter),
    Review,
    Savers,
    Search(String, search::Scope, Option<Genre>),
}

pub enum Fetched {
    Document(Document),
    Previews(Vec<Result<Preview, String>>),
    Memory(Layers),
    Spending(Box<Figures>),
    Drains(Drains),
    Review(Box<Review>),
    Savers(Vec<SaverState>),
    Hits(Vec<Hit>),
}

pub struct Preview {
    pub before: u64,
    pub after: u64,
    pub note: Option<String>,
}

pub struct Figures {
    /// With periods newest first.
    pub report: Report,
    pub pace: Pace,
    pub saving: Saving,
}

impl Query {
    /// Whether it is asked again as sessions grow. Ranked lists are not: their rows would move.
    pub fn goes_stale(&self) -> bool {
        matches!(self, Self::Previews(_) | Self::Memory(_) | Self::Spending(_))
    }

    /// `previous` is the query that this thread answered last.
    pub fn run(
        &self,
        app: &App,
        opened: Option<&Opened>,
        previous: Option<&Self>,
        now: Millis,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Fetched> {
        let session = || opened.map(|opened| &*opened.session).context("the session is not open");
        Ok(match self {
            Self::Document(session, source) => Fetched::Document(Document::load(app, session, source)?),
            Self::Previews(_) => Fetched::Previews(previews(app, session()?)),
            Self::Memory(_) => Fetched::Memory(Layers::of(app, session()?)?),
            Self::Spending(grouping) => Fetched::Spending(Box::new(figures(app, *grouping, now)?)),
            Self::Drains(filter) => Fetched::Drains(spending::drains(app, &spending::ledger(app)?, filter, progress)?),
            Self::Review => Fetched::Review(Box::new(Review::of(app, now, progress)?)),
            Self::Savers => Fetched::Savers(savers::states(app, None, progress)?),
            Self::Search(text, scope, genre) => {
                // While the user types, the index stays as it is.
                if text.is_empty() || !matches!(previous, Some(Self::Search(_, indexed, _)) if indexed == scope) {
                    search::update(app, scope, progress)?;
                }
                let manner = Manner { genre: *genre, ..Manner::default() };
                Fetched::Hits(search::find_by(app, text, scope, HITS, manner)?)
            }
        })
    }
}

fn previews(app: &App, session: &Session) -> Vec<Result<Preview, String>> {
    let preview = |strategy| match actions::preview(app, session, &Action::Compact(strategy)) {
        Ok(plan) => Ok(Preview { before: plan.tokens_before, after: plan.tokens_after, note: plan.note }),
        Err(error) => Err(format!("{error:#}")),
    };
    Strategy::ALL.map(preview).into()
}

fn figures(app: &App, grouping: Grouping, now: Millis) -> Result<Figures> {
    let ledger = spending::ledger(app)?;
    let mut report = spending::report(app, &ledger, grouping, &Filter::default())?;
    if grouping.is_period() {
        report.rows.reverse();
    }
    Ok(Figures { report, pace: Pace::new(&ledger, &app.models, now), saving: spending::saving(app, None)? })
}
