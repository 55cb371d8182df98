//! Searching as the user types.

use tui_input::Input;

use super::{Item, Screen, Step, Tabs, Turn};
use crate::model::ContextId;
use crate::search::{Genre, Hit, Scope};
use crate::tui::cursor::Place;
use crate::tui::keys::Command;
use crate::tui::work::{Query, Source};
use crate::tui::world::World;

pub struct Search {
    pub input: Input,
    pub tabs: Tabs<Scope>,
    /// None for every kind of text.
    pub genre: Option<Genre>,
    /// Those of the last answer, which stay until the next comes.
    pub hits: Vec<Hit>,
    pub place: Place,
    answered: Option<Query>,
}

impl Search {
    /// From inside a session it starts with that session, and from the list with everything.
    pub fn new(from: &Screen, world: &World) -> Self {
        let row = from.target().and_then(|target| world.row_of_screen(&target));
        let narrow = row
            .map(|row| [Scope::Session(row.summary.id().to_owned()), Scope::Project(row.summary.project().to_owned())]);
        let mut tabs = Tabs::new(&narrow.into_iter().flatten().chain([Scope::Everything]).collect::<Vec<_>>());
        if matches!(from, Screen::Sessions(_)) {
            tabs.index = tabs.all.len() - 1;
        }
        Self { input: Input::default(), tabs, genre: None, hits: Vec::new(), place: Place::default(), answered: None }
    }

    pub fn is_answered(&self) -> bool {
        self.answered == Some(self.query())
    }

    pub(super) fn query(&self) -> Query {
        Query::Search(self.input.value().trim().to_owned(), self.tabs.current(), self.genre)
    }

    pub(super) fn accept(&mut self, hits: Vec<Hit>) {
        self.place = Place { rows: hits.len(), ..Place::default() };
        (self.hits, self.answered) = (hits, Some(self.query()));
    }

    pub(super) fn obey(&mut self, command: Command) -> Option<Step> {
        if command != Command::Filter {
            return self.open();
        }
        self.genre = match self.genre {
            None => Some(Genre::Said),
            Some(Genre::Said) => Some(Genre::Prompts),
            Some(Genre::Prompts) => Some(Genre::Tools),
            Some(_) => None,
        };
        Some(Step::Stay)
    }

    fn open(&self) -> Option<Step> {
        let hit = self.hits.get(self.place.index)?;
        let target = ContextId { session: hit.session.clone(), agent: hit.agent.clone() };
        Some(Step::Enter(match hit.turn {
            0 => Screen::Item(Item::new(target, Source::Stored(hit.id))),
            turn => Screen::Turn(Turn::leading_to(target, turn, Some(hit.id))),
        }))
    }
}
