//! A session's memory: the project's facts, the three layers, and the chain of sessions.

use super::{Item, Screen, Session, Step, Tabs};
use crate::model::ContextId;
use crate::tui::cursor::Cursor;
use crate::tui::keys::Command;
use crate::tui::model::Purpose;
use crate::tui::work::{Change, Entry, Layers, Link, Source};
use crate::tui::world::World;

pub struct Memory {
    pub target: ContextId,
    pub tabs: Tabs<Layer>,
    pub layers: Option<Layers>,
    pub cursor: Cursor<Link>,
    deleted_facts: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Facts,
    Lines,
    Verbatim,
    Evicted,
    Lineage,
}

impl Memory {
    pub fn new(target: ContextId) -> Self {
        let tabs = Tabs::new(&[Layer::Facts, Layer::Lines, Layer::Verbatim, Layer::Evicted, Layer::Lineage]);
        Self { target, tabs, layers: None, cursor: Cursor::default(), deleted_facts: Vec::new() }
    }

    pub fn entries(&self, layer: Layer) -> &[Entry] {
        self.layers.as_ref().map_or(&[], |layers| match layer {
            Layer::Facts => &layers.facts,
            Layer::Lines => &layers.lines,
            Layer::Verbatim => &layers.verbatim,
            Layer::Evicted => &layers.evicted,
            Layer::Lineage => &layers.lineage,
        })
    }

    pub(super) fn sync(&mut self) {
        self.cursor.set_keys(self.entries(self.tabs.current()).iter().map(|entry| entry.link.clone()).collect());
    }

    pub(super) fn obey(&mut self, command: Command, world: &World) -> Option<Step> {
        let session = &world.opened(&self.target)?.session;
        if command == Command::AddFact {
            self.tabs.index = 0;
            return Some(Step::Ask(Purpose::NewFact { project: session.project.clone() }, String::new()));
        }
        if command == Command::Undo {
            let add = |text| Step::Change(Change::AddFact { project: session.project.clone(), text });
            return Some(
                self.deleted_facts.pop().map_or_else(|| Step::Say("No fact has been deleted here.".to_owned()), add),
            );
        }
        let entry = self.entries(self.tabs.current()).get(self.cursor.place.index)?.clone();
        let view = |source| Step::Enter(Screen::Item(Item::new(ContextId::main(&session.id), source)));
        Some(match (command, &entry.link) {
            (Command::Open, Link::Fact(id)) => Step::Ask(Purpose::EditFact(*id), entry.text.clone()),
            (Command::Open, Link::Turn(number)) => view(Source::Turn(*number)),
            (Command::Open, Link::Item(id)) => view(Source::Stored(*id)),
            (Command::Open, Link::Session(id)) => Step::Enter(Screen::Session(Session::new(ContextId::main(id)))),
            (Command::DeleteFact, Link::Fact(id)) => {
                self.deleted_facts.push(entry.text.clone());
                Step::Change(Change::DeleteFact { id: *id, text: entry.text })
            }
            (Command::DeleteFact, _) => {
                Step::Say("Only facts are deleted here; `throughline-top forget` removes the rest.".to_owned())
            }
            _ => return None,
        })
    }
}
