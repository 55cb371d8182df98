//! What the commands do that mean the same on every screen. The rest go to the screen.

use tui_input::Input;

use super::event::Effect;
use super::keys::{Command, Motion};
use super::model::{Model, Prompt, Purpose, Tone};
use super::screens::{self, Screen, Step};
use super::work::Change;
use super::world::{Standing, World, standings};
use crate::actions::Action;
use crate::claude::copy::resume_command;
use crate::model::{ContextId, ItemId};
use crate::monitor::Row;

impl Model {
    pub(super) fn obey(&mut self, command: Command) -> Option<Effect> {
        let (page, width) = (self.drawn.page.max(1), self.drawn.text_width);
        let (screen, world) = self.screen_mut();
        let step = match (command, screen) {
            (Command::Quit, _) => return Some(Effect::Quit),
            (Command::Move(motion), Screen::Item(item)) => item.scroll(motion, page, width),
            (Command::Move(motion), screen @ (Screen::Help(_) | Screen::Confirm(_))) => {
                screen.place()?.scroll(motion, page);
                Step::Stay
            }
            (Command::Move(motion), screen) => {
                screen.place()?.go(motion, page);
                screen.moved(world);
                Step::Stay
            }
            (Command::NextTab | Command::PreviousTab, screen) => {
                screen.tabs()?.turn(command == Command::NextTab);
                Step::Stay
            }
            (Command::Back, Screen::Sessions(list)) => {
                list.filter.clear();
                Step::Stay
            }
            (Command::Back, _) | (Command::Help, Screen::Help(_)) => Step::Leave,
            (Command::Spending, Screen::Spending(_)) | (Command::Drains, Screen::Drains(_)) => Step::Leave,
            (Command::Advice, Screen::Advice(_)) => Step::Leave,
            (Command::Advice, _) => Step::Enter(Screen::Advice(screens::Advice::default())),
            (Command::Help, _) => Step::Enter(Screen::Help(screens::Help::default())),
            (Command::Spending, _) => Step::Enter(Screen::Spending(screens::Spending::default())),
            (Command::Drains, _) => Step::Enter(Screen::Drains(screens::Drains::until(world.now))),
            (Command::Search, screen) => Step::Enter(Screen::Search(screens::Search::new(screen, world))),
            (Command::Install, _) if world.is_demo => Step::Say("The demo installs nothing.".to_owned()),
            (Command::Install, screen) => {
                let row = screen.target().and_then(|target| world.row(&target));
                let root = row.map(|row| &row.summary.indexed.file.root).or(world.setup.paths.main_claude_dir())?;
                Step::Change(Change::Install(root.clone()))
            }
            (Command::Jump, screen) => jump(world.row_of_screen(&screen.target()?)?, world),
            (Command::JumpToWaiting, _) => self.jump_to_waiting(),
            (Command::Mark | Command::Pin | Command::Restore | Command::Evict, _) => self.on_items(command)?,
            (command, screen) => match screen.obey(command, world) {
                Some(step) => step,
                None => self.on_session(command)?,
            },
        };
        self.take(step)
    }

    pub(super) fn take(&mut self, step: Step) -> Option<Effect> {
        match step {
            Step::Stay => {}
            Step::Enter(screen) => self.enter(screen),
            Step::Leave => self.leave(),
            Step::Say(text) => self.say(Tone::Plain, text),
            Step::Ask(purpose, text) => self.prompt = Some(Prompt { purpose, input: Input::new(text) }),
            Step::Change(change) => {
                if matches!(self.screen(), Screen::Strategies(_) | Screen::Confirm(_)) {
                    self.leave();
                }
                return self.change(change);
            }
            Step::Copy(text, what) => {
                self.say(Tone::Good, format!("Sent {what} to the terminal's clipboard."));
                return Some(Effect::Copy(text));
            }
            Step::Page(text) => return Some(Effect::Page(text)),
        }
        None
    }

    pub(super) fn change(&mut self, change: Change) -> Option<Effect> {
        if std::mem::replace(&mut self.is_busy, true) {
            return self.reply(Tone::Waiting, "Still working on the last change…");
        }
        self.say(Tone::Waiting, change.while_running());
        Some(Effect::Change(change))
    }

    fn jump_to_waiting(&mut self) -> Step {
        let Some(row) = self.world.longest_waiting() else { return Step::Say("No session waits for you.".to_owned()) };
        if let Screen::Sessions(list) = &mut self.home {
            list.select(&row.context());
        }
        jump(row, &self.world)
    }

    fn on_session(&mut self, command: Command) -> Option<Step> {
        let target = self.screen().target()?;
        let is_change = matches!(command, Command::Evict | Command::Undo);
        if target.is_subagent() && !is_change {
            return Some(Step::Say(
                "That is for a whole session. On a subagent, e evicts and u takes it back.".to_owned(),
            ));
        }
        let row = self.world.row_of_screen(&target);
        let context = self.context_of(&target);
        let session = context.session.clone();
        Some(match command {
            Command::Evict => Step::Change(Change::Evict(context)),
            Command::Compact => rewrite(context, Action::Compact(self.world.setup.config.memory.strategy)),
            Command::Undo => rewrite(context, Action::Undo),
            Command::PickStrategy => Step::Enter(Screen::Strategies(screens::Strategies::new(target, &self.world))),

            Command::Memory => Step::Enter(Screen::Memory(screens::Memory::new(target))),
            Command::Autopilot => Step::Change(Change::Autopilot { session }),
            Command::Handoff => Step::Change(Change::Handoff { session }),
            Command::Window => Step::Ask(Purpose::Window { session }, String::new()),
            Command::CopyResume => {
                let command = resume_command(row?.summary.folder(), row?.unused_copy.as_ref().unwrap_or(&session));
                Step::Copy(command.clone(), format!("`{command}`"))
            }
            _ => return None,
        })
    }

    fn on_items(&mut self, command: Command) -> Option<Step> {
        let target = self.screen().target()?;
        if command == Command::Evict {
            if let Some(marked) = self.world.marks.of(&target) {
                let items = marked.iter().copied().collect();
                self.world.marks.items.retain(|_| self.is_busy);
                return Some(rewrite(self.context_of(&target), Action::EvictItems(items)));
            }
            if self.screen().evicts_whole_session() {
                return self.on_session(command);
            }
        }
        let opened = self.world.opened(&target)?.clone();
        let (selected, standings) = (self.screen().selected_items(&opened), standings(&opened));
        let those = |wanted: Standing| -> Vec<ItemId> {
            selected.iter().copied().filter(|id| standings.get(id) == Some(&wanted)).collect()
        };
        let (context, session) = (opened.row.context(), opened.row.summary.id().to_owned());
        let (evictable, evicted) =
            ([Standing::Evictable, Standing::Thinking].map(those).concat(), those(Standing::Evicted));
        let pinned: Vec<ItemId> = selected.iter().copied().filter(|id| opened.pins.contains(id)).collect();
        let pinnable = those(Standing::Evictable);
        Some(match command {
            Command::Restore if evicted.is_empty() => Step::Say("Nothing here has been evicted.".to_owned()),
            Command::Restore => rewrite(context, Action::Restore(evicted)),
            Command::Pin if !pinnable.is_empty() => {
                self.world.marks.items.retain(|id| !pinnable.contains(id));
                self.world.marks.recount(&opened);
                Step::Change(Change::Pin { session, items: pinnable, on: true })
            }
            Command::Pin if !pinned.is_empty() => Step::Change(Change::Pin { session, items: pinned, on: false }),
            Command::Pin if !evictable.is_empty() => {
                Step::Say(format!("This cannot be pinned: {}.", crate::policy::WHY_THINKING_GOES))
            }
            _ if evictable.is_empty() => {
                Step::Say(match (selected.as_slice(), selected.first().map(|id| standings.get(id))) {
                    ([_], Some(Some(Standing::Stays(reason)))) => format!("This stays: {reason}."),
                    ([_], Some(Some(Standing::Evicted))) => "This is evicted; r puts it back.".to_owned(),
                    ([_], _) => "This is no longer in the context.".to_owned(),
                    _ => "Nothing here can be evicted.".to_owned(),
                })
            }
            Command::Mark => {
                self.world.marks.toggle(&opened, &evictable);
                let (screen, world) = self.screen_mut();
                screen.place()?.go(Motion::Down, 1);
                screen.moved(world);
                Step::Stay
            }
            _ => rewrite(context, Action::EvictItems(evictable)),
        })
    }

    /// That of the copy, where one has taken the target's place.
    fn context_of(&self, target: &ContextId) -> ContextId {
        self.world.row_of_screen(target).map_or_else(|| target.clone(), Row::context)
    }
}

fn jump(row: &Row, world: &World) -> Step {
    match &row.client {
        _ if world.is_demo => Step::Say("With a real session, this would go to its tmux pane.".to_owned()),
        Some(client) => Step::Change(Change::Jump { client: client.clone(), name: row.describe() }),
        None => Step::Say("No client is known to run this session; y copies the command that resumes it.".to_owned()),
    }
}

fn rewrite(context: ContextId, action: Action) -> Step {
    Step::Change(Change::Rewrite { context, action })
}
