//! One session: its chart, and its turns, findings and subagents.

use super::{Item, Screen, Step, Tabs, Turn};
use crate::context::Conversation;
use crate::model::{ContextId, ItemId};
use crate::monitor::{Opened, Row};
use crate::policy::{Finding, Rule};
use crate::tui::cursor::{Cursor, Place};
use crate::tui::keys::Command;
use crate::tui::world::World;

pub struct Session {
    pub target: ContextId,
    pub tabs: Tabs<SessionTab>,
    /// The chart's cursor. None follows the newest request.
    pub request: Option<usize>,
    pub turns: Cursor<u32>,
    pub findings: Cursor<(Rule, String)>,
    pub agents: Cursor<ContextId>,
    /// The revision that the rows were made from.
    seen: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionTab {
    Turns,
    Findings,
    Agents,
}

impl Session {
    pub fn new(target: ContextId) -> Self {
        let tabs = Tabs::new(&[SessionTab::Turns, SessionTab::Findings, SessionTab::Agents]);
        Self {
            target,
            tabs,
            request: None,
            turns: Cursor::default(),
            findings: Cursor::default(),
            agents: Cursor::default(),
            seen: None,
        }
    }

    /// None before the first request.
    pub fn request_in(&self, conversation: &Conversation) -> Option<usize> {
        let newest = conversation.requests.len().checked_sub(1)?;
        Some(self.request.map_or(newest, |request| request.min(newest)))
    }

    pub(super) fn sync(&mut self, world: &World) {
        let Some(opened) = world.opened(&self.target) else { return };
        let conversation = opened.conversation();
        if self.seen.replace(opened.revision) != Some(opened.revision) {
            self.turns.set_keys(conversation.turns.iter().map(|turn| turn.number).collect());
            self.findings.set_keys(opened.findings.iter().map(|it| (it.rule, it.subject.clone())).collect());
            self.agents.set_keys(opened.agents.iter().map(Row::context).collect());
        }
        if let Some(request) = self.request_in(conversation) {
            self.turns.select(&conversation.requests[request].turn);
        }
    }

    pub(super) fn place(&mut self) -> &mut Place {
        match self.tabs.current() {
            SessionTab::Turns => &mut self.turns.place,
            SessionTab::Findings => &mut self.findings.place,
            SessionTab::Agents => &mut self.agents.place,
        }
    }

    pub(super) fn moved(&mut self, world: &World) {
        let conversation = world.opened(&self.target).map(|opened| opened.conversation());
        if let Some((conversation, number)) = conversation.zip(self.turns.selected())
            && let Some(turn) = conversation.turn(*number).filter(|_| self.tabs.current() == SessionTab::Turns)
        {
            self.go_to(turn.requests.end - 1, conversation);
        }
    }

    fn go_to(&mut self, request: usize, conversation: &Conversation) {
        self.request = (request + 1 < conversation.requests.len()).then_some(request);
    }

    pub fn finding<'a>(&self, opened: &'a Opened) -> Option<&'a Finding> {
        opened.findings.get(self.findings.place.index)
    }

    pub(super) fn obey(&mut self, command: Command, world: &World) -> Option<Step> {
        let opened = world.opened(&self.target)?;
        let (conversation, target) = (opened.conversation(), self.target.clone());
        let screen = match (command, self.tabs.current()) {
            (Command::Left | Command::Right, _) => {
                let step = if command == Command::Left { -1 } else { 1 };
                self.go_to(self.request_in(conversation)?.saturating_add_signed(step), conversation);
                return Some(Step::Stay);
            }
            (Command::Open, SessionTab::Turns) => {
                Screen::Turn(Turn::of_request(target, conversation, self.request_in(conversation)?))
            }
            (Command::Open, SessionTab::Findings) => {
                Screen::Item(Item::in_transcript(target, conversation.original(*self.finding(opened)?.items.first()?)?))
            }
            (Command::Open, SessionTab::Agents) => Screen::Session(Self::new(self.agents.selected()?.clone())),
            _ => return None,
        };
        Some(Step::Enter(screen))
    }

    pub(super) fn selected_items(&self, opened: &Opened) -> Vec<ItemId> {
        let conversation = opened.conversation();
        let turn = self.turns.selected().and_then(|number| conversation.turn(*number));
        match self.tabs.current() {
            SessionTab::Turns => {
                turn.into_iter().flat_map(|turn| conversation.items_of(turn)).map(|it| it.id).collect()
            }
            SessionTab::Findings => self.finding(opened).map(|finding| finding.fix.clone()).unwrap_or_default(),
            SessionTab::Agents => Vec::new(),
        }
    }
}
