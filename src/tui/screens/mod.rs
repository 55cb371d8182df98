//! Each screen's state, and what its own keys do. `panels` draws them.

mod advice;
mod confirm;
mod drains;
mod help;
mod item;
mod memory;
mod search;
mod session;
mod sessions;
mod spending;
mod strategies;
mod tabs;
mod turn;

pub use advice::{Advice, AdviceTab};
pub use confirm::Confirm;
pub use drains::Drains;
pub use help::Help;
pub use item::Item;
pub use memory::{Layer, Memory};
pub use search::Search;
pub use session::{Session, SessionTab};
pub use sessions::{Scale, Sessions};
pub use spending::Spending;
pub use strategies::Strategies;
pub use tabs::{Switch, Tabs};
pub use turn::{TreeRow, Turn, TurnTab};

use super::cursor::Place;
use super::keys::{Command, Scope};
use super::model::Purpose;
use super::work::{Change, Fetched, Query};
use super::world::World;
use crate::model::{ContextId, ItemId};
use crate::monitor::Opened;

pub enum Screen {
    Sessions(Sessions),
    Session(Session),
    Turn(Turn),
    Item(Item),
    Strategies(Strategies),
    Memory(Memory),
    Spending(Spending),
    Drains(Drains),
    Advice(Advice),
    Confirm(Confirm),
    Search(Search),
    Help(Help),
}

/// What a screen wants done after a key.
#[expect(clippy::large_enum_variant, reason = "one is made for each key press")]
pub enum Step {
    Stay,
    Enter(Screen),
    Leave,
    Say(String),
    /// Open a prompt that holds this text.
    Ask(Purpose, String),
    Change(Change),
    /// The text, and what to call it.
    Copy(String, String),
    Page(String),
}

impl Screen {
    pub fn scope(&self) -> Scope {
        match self {
            Self::Sessions(_) => Scope::Sessions,
            Self::Session(_) => Scope::Session,
            Self::Turn(_) => Scope::Turn,
            Self::Item(_) => Scope::Item,
            Self::Strategies(_) => Scope::Strategies,
            Self::Memory(_) => Scope::Memory,
            Self::Spending(_) => Scope::Spending,
            Self::Drains(_) => Scope::Drains,
            Self::Advice(_) => Scope::Advice,
            Self::Confirm(_) => Scope::Confirm,
            Self::Search(_) => Scope::Search,
            Self::Help(_) => Scope::Help,
        }
    }

    /// The session that the screen is about.
    pub fn target(&self) -> Option<ContextId> {
        match self {
            Self::Sessions(list) => list.cursor.selected().cloned(),
            Self::Session(Session { target, .. })
            | Self::Turn(Turn { target, .. })
            | Self::Item(Item { target, .. })
            | Self::Strategies(Strategies { target, .. })
            | Self::Memory(Memory { target, .. }) => Some(target.clone()),
            Self::Spending(_)
            | Self::Drains(_)
            | Self::Advice(_)
            | Self::Confirm(_)
            | Self::Search(_)
            | Self::Help(_) => None,
        }
    }

    /// Brings the rows in line with the world and with the screen's own settings.
    pub fn sync(&mut self, world: &World) {
        match self {
            Self::Sessions(screen) => screen.sync(world),
            Self::Session(screen) => screen.sync(world),
            Self::Turn(screen) => screen.sync(world),
            Self::Memory(screen) => screen.sync(),
            Self::Spending(screen) => screen.sync(),
            Self::Drains(screen) => screen.sync(),
            Self::Item(_)
            | Self::Strategies(_)
            | Self::Advice(_)
            | Self::Confirm(_)
            | Self::Search(_)
            | Self::Help(_) => {}
        }
    }

    /// The slow work that the screen needs done.
    pub fn query(&self, world: &World) -> Option<Query> {
        match self {
            Self::Item(screen) => screen.query(),
            Self::Strategies(screen) => world.opened(&screen.target).map(|it| Query::Previews(it.session.id.clone())),
            Self::Memory(screen) => world.opened(&screen.target).map(|it| Query::Memory(it.session.id.clone())),
            Self::Spending(screen) => Some(Query::Spending(screen.tabs.current())),
            Self::Drains(screen) => screen.query(),
            Self::Search(screen) => (!screen.is_answered()).then(|| screen.query()),
            Self::Advice(screen) => screen.query(),
            Self::Sessions(_) | Self::Session(_) | Self::Turn(_) | Self::Confirm(_) | Self::Help(_) => None,
        }
    }

    pub fn accept(&mut self, answer: Fetched) {
        match (self, answer) {
            (Self::Item(screen), Fetched::Document(document)) => screen.document = Some(document),
            (Self::Strategies(screen), Fetched::Previews(previews)) => screen.previews = previews,
            (Self::Memory(screen), Fetched::Memory(layers)) => screen.layers = Some(layers),
            (Self::Spending(screen), Fetched::Spending(figures)) => screen.figures = Some(figures),
            (Self::Drains(screen), Fetched::Drains(drains)) => screen.accept(drains),
            (Self::Advice(screen), Fetched::Review(review)) => screen.accept_review(review),
            (Self::Advice(screen), Fetched::Savers(savers)) => screen.accept_savers(savers),
            (Self::Search(screen), Fetched::Hits(hits)) => screen.accept(hits),
            _ => {}
        }
    }

    pub fn place(&mut self) -> Option<&mut Place> {
        Some(match self {
            Self::Sessions(screen) => &mut screen.cursor.place,
            Self::Session(screen) => screen.place(),
            Self::Turn(screen) => &mut screen.cursor.place,
            Self::Strategies(screen) => &mut screen.cursor.place,
            Self::Memory(screen) => &mut screen.cursor.place,
            Self::Spending(screen) => &mut screen.cursor.place,
            Self::Drains(screen) => &mut screen.cursor.place,
            Self::Search(screen) => &mut screen.place,
            Self::Advice(screen) => screen.place_mut(),
            Self::Confirm(Confirm { place, .. }) | Self::Help(Help { place }) => place,
            Self::Item(_) => return None,
        })
    }

    /// The user has moved the cursor.
    pub fn moved(&mut self, world: &World) {
        match self {
            Self::Sessions(screen) => screen.is_touched = true,
            Self::Session(screen) => screen.moved(world),
            _ => {}
        }
    }

    pub fn tabs(&mut self) -> Option<&mut dyn Switch> {
        Some(match self {
            Self::Session(screen) => &mut screen.tabs,
            Self::Turn(screen) => &mut screen.tabs,
            Self::Memory(screen) => &mut screen.tabs,
            Self::Spending(screen) => &mut screen.tabs,
            Self::Drains(screen) => &mut screen.tabs,
            Self::Search(screen) => &mut screen.tabs,
            Self::Advice(screen) => &mut screen.tabs,
            Self::Sessions(_) | Self::Item(_) | Self::Strategies(_) | Self::Confirm(_) | Self::Help(_) => return None,
        })
    }

    /// None for a command that is not the screen's own.
    pub fn obey(&mut self, command: Command, world: &World) -> Option<Step> {
        match self {
            Self::Sessions(screen) => screen.obey(command),
            Self::Session(screen) => screen.obey(command, world),
            Self::Turn(screen) => screen.obey(command),
            Self::Item(screen) => screen.obey(command),
            Self::Strategies(screen) => screen.choose(world),
            Self::Memory(screen) => screen.obey(command, world),
            Self::Spending(screen) => screen.open(),
            Self::Drains(screen) => screen.open(),
            Self::Search(screen) => screen.obey(command),
            Self::Advice(screen) => screen.open(),
            Self::Confirm(screen) => Some(Step::Change(screen.change.clone())),
            Self::Help(_) => None,
        }
    }

    pub fn evicts_whole_session(&self) -> bool {
        match self {
            Self::Session(screen) => screen.tabs.current() != SessionTab::Findings,
            screen => matches!(screen, Self::Sessions(_)),
        }
    }

    pub fn selected_items(&self, opened: &Opened) -> Vec<ItemId> {
        match self {
            Self::Session(screen) => screen.selected_items(opened),
            Self::Turn(screen) => screen.selected().map(|row| row.items.clone()).unwrap_or_default(),
            Self::Item(screen) => screen.source.item().into_iter().collect(),
            _ => Vec::new(),
        }
    }
}
