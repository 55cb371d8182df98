//! What a user does in the client beside typing prompts.

use std::path::Path;

use super::client::{Client, input_box};
use crate::terminal::{DOWN, ENTER, ESC, UP, poll_for};

/// How long a key may go unanswered before it counts as lost.
const KEY_PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);

impl Client<'_> {
    /// Puts an image in the input box, as dropping its file on the terminal does.
    #[track_caller]
    pub fn paste_image(&self, file: &Path) {
        self.terminal.send(&format!("\x1b[200~{}\x1b[201~", file.display()));
        self.terminal
            .wait_until("the image", |screen| input_box(screen).is_some_and(|input| input.contains("[Image#")));
    }

    /// Runs a command with `!`.
    #[track_caller]
    pub fn run_in_shell(&self, command: &str) {
        self.terminal.send("!");
        self.terminal.wait_for("shell mode");
        self.submit(command);
    }

    /// Runs `/cd` to a trusted folder.
    #[track_caller]
    pub fn change_folder(&self, folder: &Path) {
        self.submit(&format!("/cd {}", folder.display()));
        let has_moved = || self.registration().is_some_and(|entry| entry["cwd"].as_str() == folder.to_str());
        self.terminal.wait_until("the new folder", |_| has_moved());
        self.wait_until_idle();
    }

    /// Takes the conversation back to before the nearest entry for `prompt`, and leaves the code.
    #[track_caller]
    pub fn rewind_to(&self, prompt: &str) {
        self.submit("/rewind");
        self.terminal.wait_for("❯ (current)");
        loop {
            while !selection(&self.terminal.screen()).is_some_and(|(_, entry)| entry.starts_with(prompt)) {
                let before = selection(&self.terminal.screen());
                self.press_until(UP, prompt, |screen| selection(screen).is_some_and(|now| Some(now) != before));
            }
            self.press_until(ENTER, "the choice of what to restore", |screen| {
                screen.contains(". Restore conversation")
            });
            if self.terminal.screen().contains(&format!("│ {prompt}")) {
                break;
            }
            // A key that seemed lost had only been slow.
            self.press_until(ESC, "the list of prompts", |screen| !screen.contains(". Restore conversation"));
            self.press_until(DOWN, "the end of the list", |screen| screen.contains("❯ (current)"));
        }
        let screen = self.terminal.screen();
        let number = screen.split(". Restore conversation").next().and_then(|before| before.chars().last()).unwrap();
        self.press_until(&number.to_string(), "the rewind", |screen| !screen.contains(". Restore conversation"));
        self.erase(&prompt.split_whitespace().collect::<String>());
    }

    /// A dialog drops a key that comes just as it opens, so the key is pressed again while nothing happens.
    #[track_caller]
    pub fn press_until(&self, key: &str, what: &str, holds: impl Fn(&str) -> bool) {
        let pressed = || {
            self.terminal.send(key);
            poll_for(KEY_PATIENCE, || holds(&self.terminal.screen()).then_some(()))
        };
        if crate::terminal::poll(pressed).is_none() {
            self.terminal.fail(&format!("gave up waiting for {what}"));
        }
    }
}

/// The chosen entry of the rewind menu, with its place: the same prompt may be listed twice in a row.
fn selection(screen: &str) -> Option<(usize, String)> {
    let (_, menu) = screen.rsplit_once("  Rewind\n")?;
    let (above, entry) = menu.split_once("❯ ")?;
    let hidden = above.split_once("↑ ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    Some((hidden.unwrap_or(0) * 100 + above.lines().count(), entry.lines().next()?.to_owned()))
}
