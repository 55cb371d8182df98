//! From keys and clicks to commands.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::event::Effect;
use super::keys::{self, Command, Motion, Scope};
use super::model::{Model, Purpose, Tone};
use super::paint::Hit;
use super::screens::Screen;
use super::work::Change;
use crate::format;
use crate::model::one_line;

const LONGEST_PASTE: usize = 1_000;

impl Model {
    pub(super) fn input(&mut self, event: &Event) -> Option<Effect> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(*key),
            Event::Mouse(mouse) if self.prompt.is_none() => self.point(*mouse),
            // Pasted text is never taken for commands.
            Event::Paste(text) => {
                one_line(text, LONGEST_PASTE).chars().for_each(|c| _ = self.edit(KeyCode::Char(c).into()));
                None
            }
            _ => None,
        }
    }

    fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        let had_notice = !self.is_busy && self.notice.take().is_some_and(|notice| notice.command.is_some());
        if Some(key) == keys::parse("Ctrl-c") {
            return Some(Effect::Quit);
        }
        if let Some(prompt) = self.prompt.take_if(|_| matches!(key.code, KeyCode::Enter | KeyCode::Esc)) {
            return match key.code {
                KeyCode::Enter => self.submit(prompt.purpose, prompt.input.value().trim()),
                _ => self.cancel(&prompt.purpose),
            };
        }
        if self.edit(key) || self.prompt.is_some() || (had_notice && key.code == KeyCode::Esc) {
            return None;
        }
        self.obey(keys::command(self.screen().scope(), key)?)
    }

    /// Whether the key went to a text field.
    fn edit(&mut self, key: KeyEvent) -> bool {
        let field: &mut Input = match (&mut self.prompt, self.stack.last_mut()) {
            (Some(prompt), _) => &mut prompt.input,
            (None, Some(Screen::Search(search))) => &mut search.input,
            _ => return false,
        };
        let is_text = tui_input::backend::crossterm::to_input_request(&Event::Key(key)).is_some();
        field.handle_event(&Event::Key(key));
        if let (Some(prompt), Screen::Sessions(list)) = (&self.prompt, &mut self.home)
            && prompt.purpose == Purpose::Filter
        {
            prompt.input.value().trim().clone_into(&mut list.filter);
        }
        is_text
    }

    fn cancel(&mut self, purpose: &Purpose) -> Option<Effect> {
        (*purpose == Purpose::Filter).then(|| self.obey(Command::Back))?
    }

    fn submit(&mut self, purpose: Purpose, text: &str) -> Option<Effect> {
        match purpose {
            Purpose::Filter => None,
            Purpose::Find => {
                let Some(Screen::Item(item)) = self.stack.last_mut() else { return None };
                let step = item.find(text);
                self.take(step)
            }
            Purpose::Window { session } => match (!text.is_empty()).then(|| format::parse_tokens(text)).transpose() {
                Ok(size) => self.change(Change::Window { session, size }),
                Err(cause) => self.reply(Tone::Bad, cause),
            },
            Purpose::NewFact { project } => self.change(Change::AddFact { project, text: text.to_owned() }),
            Purpose::EditFact(id) => self.change(Change::EditFact { id, text: text.to_owned() }),
        }
    }

    /// A click selects a row, and a click on the selected row opens it.
    fn point(&mut self, mouse: MouseEvent) -> Option<Effect> {
        let notch = if matches!(self.screen().scope(), Scope::Item | Scope::Help) { 3 } else { 1 };
        let mut scroll = |motion| (0..notch).filter_map(|_| self.obey(Command::Move(motion))).last();
        match mouse.kind {
            MouseEventKind::ScrollUp => return scroll(Motion::Up),
            MouseEventKind::ScrollDown => return scroll(Motion::Down),
            MouseEventKind::Down(MouseButton::Right) => return self.obey(Command::Back),
            MouseEventKind::Down(MouseButton::Left) => {}
            _ => return None,
        }
        let position = Position::new(mouse.column, mouse.row);
        let (_, hit) = *self.drawn.hits.iter().rfind(|(area, _)| area.contains(position))?;
        match (hit, self.screen_mut().0) {
            (Hit::Command(command), _) => return self.obey(command),
            (Hit::Tab(tab), screen) => screen.tabs()?.select(tab),
            (Hit::Request(request), Screen::Session(session)) => session.request = Some(request),
            (Hit::Request(_), _) => {}
            (Hit::Row(index), screen) => {
                if screen.place()?.index == index {
                    return self.obey(Command::Open);
                }
                let (screen, world) = self.screen_mut();
                screen.place()?.select(index);
                screen.moved(world);
            }
        }
        None
    }
}
