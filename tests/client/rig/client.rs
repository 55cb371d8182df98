//! The interactive client in a terminal.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::content::{field, fresh_id};
use super::request::Request;
use super::world::World;
use crate::terminal::{ENTER, Terminal, poll};

/// Tells apart the requests of clients that share an API, across `/clear` and `/resume`.
const TAG_HEADER: &str = "x-test-client";
/// How much of a long input's end must be visible for it to count as typed.
const ECHO_CHARS: usize = 16;
/// Longer input is pasted: typed, it would reach the client in pieces that each look like a paste.
const LONGEST_TYPED: usize = 700;

pub struct Client<'world> {
    pub terminal: Terminal,
    world: &'world World,
    tag: String,
}

impl World {
    /// Starts the client in a terminal, and waits until it takes input.
    #[track_caller]
    pub fn client(&self, flags: &[&str]) -> Client<'_> {
        self.client_in(&self.project, flags)
    }

    #[track_caller]
    pub fn client_in(&self, folder: &Path, flags: &[&str]) -> Client<'_> {
        let tag = fresh_id("client");
        let mut command = self.client_command(flags);
        command.current_dir(folder).env("ANTHROPIC_CUSTOM_HEADERS", format!("{TAG_HEADER}: {tag}"));
        let client = Client { terminal: Terminal::spawn(&command, 140, 45), world: self, tag };
        client.terminal.wait_until("the input box", |screen| input_box(screen).is_some());
        client.wait_until_idle();
        let settings = fs::read_to_string(self.config.join("settings.json")).unwrap_or_default();
        if self.plugin().join("hooks").exists() && !settings.contains("disableAllHooks") {
            client.terminal.wait_until("the plugin to listen", |_| self.listeners(&client.session()) > 0);
        }
        client
    }
}

impl Client<'_> {
    /// Takes a turn, with no refusal, and returns the turn's last request.
    #[track_caller]
    pub fn say(&self, prompt: &str) -> Arc<Request> {
        let before = self.requests().len();
        self.submit(prompt);
        self.finish_turn(before)
    }

    /// Types a prompt or a slash command and presses Enter, without waiting for an answer. Returns when it did.
    #[track_caller]
    pub fn submit(&self, text: &str) -> Instant {
        let typed: Vec<_> = text.split_whitespace().flat_map(str::chars).collect();
        let end: String = typed[typed.len().saturating_sub(ECHO_CHARS)..].iter().collect();
        let in_box =
            |screen: &str| input_box(screen).is_some_and(|input| input.contains(&end) || input.contains("[Pastedtext"));
        if text.len() > LONGEST_TYPED || text.contains('\n') {
            self.terminal.send(&format!("\x1b[200~{text}\x1b[201~"));
        } else {
            self.terminal.send(text);
        }
        // An Enter that arrives together with the text would count as part of a paste.
        self.terminal.wait_until("the typed text", in_box);
        let pressed = Instant::now();
        self.terminal.send(ENTER);
        self.terminal
            .wait_until("the input to be taken", |screen| !in_box(screen) || self.terminal.exit_code().is_some());
        pressed
    }

    /// Waits for a prompt that the client hands back for editing, and deletes it.
    #[track_caller]
    pub fn erase(&self, prompt: &str) {
        self.terminal.wait_until("the prompt to come back", |screen| input_box(screen).as_deref() == Some(prompt));
        self.terminal.send("\x15");
        self.terminal.wait_until("an empty input box", |screen| input_box(screen).is_some_and(|input| input != prompt));
    }

    /// Starts a turn that goes no further until the API is resumed. Pass the result to [`Self::finish_turn`].
    #[track_caller]
    pub fn start_turn(&self, prompt: &str) -> usize {
        let before = self.requests().len();
        self.world.api.pause();
        self.submit(prompt);
        self.wait_for_request(before);
        before
    }

    /// Waits for a turn to end after this client's first `before` requests, and to reach the
    /// transcript. A long turn may take any time, as long as requests keep coming.
    #[track_caller]
    pub fn finish_turn(&self, before: usize) -> Arc<Request> {
        let last = self.wait_for_reply(before);
        self.wait_until_idle();
        last
    }

    /// As [`Self::finish_turn`], for a client that stays busy with work in the background.
    #[track_caller]
    pub fn wait_for_reply(&self, before: usize) -> Arc<Request> {
        let mut index = before;
        let last = loop {
            let request = self.wait_for_request(index);
            if request.refusal.is_some() {
                self.terminal.fail(&format!("the API refused a request: {request:?}"));
            }
            if request.ends_turn() {
                break request;
            }
            index += 1;
        };
        self.terminal.wait_until("the reply to reach the transcript", |_| {
            self.world.read_transcript(last.session()).contains(field(&last.response, "id"))
        });
        last
    }

    /// The text of the current session's transcript.
    pub fn transcript(&self) -> String {
        self.world.read_transcript(&self.session())
    }

    /// This client's requests of every kind, oldest first.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        let all = self.world.api.requests().into_iter();
        all.filter(|request| request.header(TAG_HEADER) == self.tag).collect()
    }

    /// Waits until [`Self::requests`] has this index.
    #[track_caller]
    pub fn wait_for_request(&self, index: usize) -> Arc<Request> {
        match poll(|| self.requests().get(index).cloned()) {
            Some(request) => request,
            None => self.terminal.fail(&format!("gave up waiting for request {index}")),
        }
    }

    #[track_caller]
    pub fn wait_until_idle(&self) {
        self.terminal.wait_until("the client to be idle", |_| {
            self.registration().is_some_and(|entry| entry["status"] == "idle")
        });
    }

    /// The current session's id.
    pub fn session(&self) -> String {
        let entry = poll(|| self.registration());
        let entry = entry.unwrap_or_else(|| self.terminal.fail("the client lists no session"));
        field(&entry, "sessionId").to_owned()
    }

    /// Runs `/clear`, and returns the new session's id.
    #[track_caller]
    pub fn clear(&self) -> String {
        self.switch_session("/clear")
    }

    /// Runs a command that leads to another session, and returns that one's id.
    #[track_caller]
    pub fn switch_session(&self, command: &str) -> String {
        let old = self.session();
        self.submit(command);
        self.terminal.wait_until("a new session", |_| self.session() != old);
        self.wait_until_idle();
        self.session()
    }

    /// Leaves as a user would. Dropping the client hangs up on it instead.
    #[track_caller]
    pub fn quit(self) {
        self.leave();
    }

    #[track_caller]
    pub fn leave(&self) {
        self.submit("/exit");
        assert_eq!(self.terminal.wait_for_exit(), 0, "the client exits cleanly");
    }

    /// Sends a signal, such as `KILL`.
    #[track_caller]
    pub fn signal(&self, name: &str) {
        self.world.shell(&format!("kill -{name} {}", self.terminal.pid()));
    }

    /// `None` before the client has written it, and while it rewrites it.
    pub(super) fn registration(&self) -> Option<Value> {
        let path = self.world.config.join(format!("sessions/{}.json", self.terminal.pid()));
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}

/// The text between the last two rules on the screen, without white space, since it wraps.
pub(super) fn input_box(screen: &str) -> Option<String> {
    let lines: Vec<_> = screen.lines().collect();
    let inside = lines.rsplit(|line| line.starts_with("──")).nth(1)?.concat();
    Some(inside.strip_prefix(['❯', '!'])?.split_whitespace().collect())
}
