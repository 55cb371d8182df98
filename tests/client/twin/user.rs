//! The user's moves. Every prompt, reply, call and file names its step, so that none passes for another.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::script::{Call, Move};
use super::side::{Side, other_project, rows};
use crate::rig::request::{Kind, Request};
use crate::rig::script::Step;
use crate::terminal::{ENTER, ESC};

impl Side<'_> {
    /// Returns the last request, if the move makes any. A move that waits for a command calls `meanwhile`.
    pub fn play(&mut self, action: &Move, number: usize, meanwhile: impl FnOnce(&Self)) -> Option<Arc<Request>> {
        let name = format!("Step-{number}");
        self.loads += usize::from(matches!(action, Move::Resume | Move::Fork | Move::Branch));
        match action {
            Move::Rewind(target) => self.client.rewind_to(&format!("Step-{target} please")),
            Move::ChangeFolder => self.change_folder(),
            Move::Clear => drop(self.client.clear()),
            Move::Compact => self.compact(),
            Move::Resume => self.restart(&[]),
            Move::Fork => self.restart(&["--fork-session"]),
            Move::Branch => drop(self.client.switch_session("/branch")),
            turn => return Some(self.take_turn(turn, &name, meanwhile)),
        }
        None
    }

    fn take_turn(&self, action: &Move, name: &str, meanwhile: impl FnOnce(&Self)) -> Arc<Request> {
        let plain = format!("{name} please");
        match action {
            Move::Work(responses) => self.turn(&plain, name, self.responses(responses, name)),
            Move::PasteImage => {
                self.client.paste_image(&self.image_file(&format!("{name}.png")));
                self.turn(&format!(" {name} shows this"), name, [])
            }
            Move::MentionFile => {
                let file = self.text_file(&format!("{name}/notes.txt"));
                self.world.write(self.folder.join(name).join("CLAUDE.md"), format!("The rule of {name}."));
                self.turn(&format!("{name} is about @{} here", file.display()), name, [])
            }
            Move::MentionImage => {
                let file = self.image_file(&format!("{name}.png"));
                self.turn(&format!("{name} is about @{} here", file.display()), name, [])
            }
            Move::Command => self.turn(&format!("/ship {name}"), name, []),
            Move::Shell => self.shell(name),
            Move::Skill => self.turn(&plain, name, [Step::call("Skill", json!({"skill": "tidy", "args": name}))]),
            Move::Plan => self.plan(name),
            Move::Tasks => {
                let search = Step::call("ToolSearch", json!({"query": "select:TaskCreate,TaskList"}));
                let create = Step::call("TaskCreate", json!({"subject": name, "description": "To be done."}));
                self.turn(&plain, name, [search, create, Step::call("TaskList", json!({}))])
            }
            Move::Subagent { reports_in_mid_turn } => self.subagent(name, *reports_in_mid_turn, meanwhile),
            Move::Interject { with_image } => self.interject(name, *with_image, meanwhile),
            Move::Escape => self.escape(name),
            _ => self.turn(&plain, name, []),
        }
    }

    fn turn(&self, words: &str, name: &str, steps: impl IntoIterator<Item = Step>) -> Arc<Request> {
        self.expect(name, steps);
        self.client.say(words)
    }

    /// Queues the model's side of a turn, and returns how many requests came before it.
    fn expect(&self, name: &str, steps: impl IntoIterator<Item = Step>) -> usize {
        self.world.api.queue(steps.into_iter().chain([Step::say(&format!("{name} is done."))]));
        self.client.requests().len()
    }

    /// Every other response has hidden reasoning, and the rest a progress note.
    fn responses(&self, responses: &[Vec<Call>], name: &str) -> Vec<Step> {
        let response = |(place, calls): (usize, &Vec<Call>)| {
            let call = |(index, call): (usize, &Call)| self.call(*call, &format!("{name}-{place}-{index}"));
            let note = if place % 2 == 0 { String::new() } else { format!("{name} has come to part {place}.") };
            calls.iter().enumerate().map(call).reduce(Step::and).unwrap().thinking(&note)
        };
        responses.iter().enumerate().map(response).collect()
    }

    fn call(&self, call: Call, name: &str) -> Step {
        match call {
            Call::Read => Step::read(&self.text_file(&format!("{name}.txt"))),
            Call::ReadUnderRules => {
                self.world.write(self.folder.join(name).join("CLAUDE.md"), format!("The rule of {name}."));
                Step::read(&self.text_file(&format!("{name}/inner.txt")))
            }
            Call::ReadImage => Step::read(&self.image_file(&format!("{name}.png"))),
            Call::Write => Step::call("Write", json!({"file_path": self.folder.join(name), "content": rows(name)})),
            Call::Run => Step::bash(&format!("seq -f '{name} printed %g' 80")),
            Call::Fail => Step::bash(&format!("seq -f '{name} complained %g' 80; exit 3")),
            Call::ChangeFolder => Step::bash(&format!("mkdir -p {0} && cd {0}", self.folder.join(name).display())),
        }
    }

    fn shell(&self, name: &str) -> Arc<Request> {
        let before = self.expect(name, []);
        self.client.run_in_shell(&format!("seq -f '{name} typed %g' 5"));
        self.client.finish_turn(before)
    }

    fn plan(&self, name: &str) -> Arc<Request> {
        self.client.submit("/plan");
        self.client.terminal.wait_for("plan mode on");
        let search = Step::call("ToolSearch", json!({"query": "select:ExitPlanMode"}));
        let before = self.expect(name, [search, Step::call("ExitPlanMode", json!({}))]);
        self.client.submit(&format!("{name} needs a plan"));
        self.client.terminal.wait_for("Exit plan mode?");
        self.client.press_until(ENTER, "the plan to be approved", |screen| !screen.contains("Exit plan mode?"));
        self.client.finish_turn(before)
    }

    fn subagent(&self, name: &str, reports_in_mid_turn: bool, meanwhile: impl FnOnce(&Self)) -> Arc<Request> {
        let (work, wait) = (self.gate(&format!("{name}-work")), self.gate(&format!("{name}-wait")));
        let report = format!("The report of {name} is that the leak is in the pool.");
        let read = |part: usize| self.call(Call::Read, &format!("{name}-helper-{part}"));
        self.world
            .api
            .queue_for_subagent("", [read(0), read(1).and(read(2)), work.waiting(), read(3), Step::say(&report)]);
        let input = json!({"description": name, "prompt": "Look", "subagent_type": "general-purpose", "run_in_background": true});
        let steps = [Step::call("Agent", input)].into_iter().chain(reports_in_mid_turn.then(|| wait.waiting()));
        let mut before = self.expect(name, steps);
        self.client.submit(&format!("{name} needs a helper"));
        if reports_in_mid_turn {
            wait.until_reached(self);
            work.until_reached(self);
            meanwhile(self);
            work.open();
            self.until_queued(&format!("<summary>Agent \\\"{name}\\\""));
            wait.open();
        } else {
            self.client.wait_for_reply(before);
            work.until_reached(self);
            meanwhile(self);
            before = self.expect(&format!("The reading of {name}"), []);
            work.open();
        }
        let last = self.client.finish_turn(before);
        assert!(last.contains(&report), "the subagent's report did not arrive");
        last
    }

    fn interject(&self, name: &str, with_image: bool, meanwhile: impl FnOnce(&Self)) -> Arc<Request> {
        let gate = self.gate(name);
        let before = self.expect(name, [self.call(Call::Run, name), gate.waiting(), self.call(Call::Read, name)]);
        self.client.submit(&format!("{name} takes a while"));
        gate.until_reached(self);
        meanwhile(self);
        if with_image {
            self.client.paste_image(&self.image_file(&format!("{name}.png")));
        }
        self.client.submit(&format!("{name}b is typed meanwhile"));
        self.until_queued(&format!("{name}b is typed"));
        gate.open();
        self.client.finish_turn(before)
    }

    fn escape(&self, name: &str) -> Arc<Request> {
        let gate = self.gate(name);
        self.world.api.queue([self.call(Call::Read, name), gate.waiting()]);
        self.client.submit(&format!("{name} goes wrong"));
        gate.until_reached(self);
        self.client.terminal.send(ESC);
        self.client.wait_until_idle();
        self.turn(&format!("{name}b goes on"), name, [])
    }

    fn change_folder(&mut self) {
        let is_home = self.folder == self.world.project;
        self.folder = if is_home { other_project(self.world) } else { self.world.project.clone() };
        self.has_moved = true;
        self.client.change_folder(&self.folder);
    }

    fn compact(&self) {
        let summaries = || self.client.transcript().matches("\"isCompactSummary\":true").count();
        let (written, asked) = (summaries(), self.world.api.requests_of(Kind::Compaction).len());
        self.client.submit("/compact");
        self.client.terminal.wait_until("the summary", |_| summaries() > written);
        self.client.wait_until_idle();
        assert_eq!(self.world.api.requests_of(Kind::Compaction).len(), asked + 1);
    }

    fn until_queued(&self, words: &str) {
        let is_queued = |line: &str| line.contains("\"enqueue\"") && line.contains(words);
        self.client.terminal.wait_until("a queued message", |_| self.client.transcript().lines().any(is_queued));
    }

    fn gate(&self, name: &str) -> Gate {
        Gate(self.folder.join(format!("{name}.gate")))
    }
}

/// Holds a command, and so its turn, until the test lets it go on.
struct Gate(PathBuf);

impl Gate {
    /// The command blocks on a named pipe, which is there once it has begun.
    fn waiting(&self) -> Step {
        Step::bash(&format!("mkfifo {0} && cat {0}", self.0.display()))
    }

    fn until_reached(&self, side: &Side) {
        side.client.terminal.wait_until("a command to begin", |_| self.0.exists());
    }

    fn open(&self) {
        fs::write(&self.0, format!("Opened {}", self.0.display())).unwrap();
    }
}
