//! A program in a pseudo-terminal, and the screen that a user would see.

// Several test targets include this file, and each uses a part of it.
#![allow(dead_code)]

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const CTRL_C: &str = "\x03";

/// Only a failing test waits this long, so it can be generous to a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks `probe` until it has an answer, or gives up after [`PATIENCE`].
pub fn poll<T>(probe: impl FnMut() -> Option<T>) -> Option<T> {
    poll_for(PATIENCE, probe)
}

pub fn poll_for<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    loop {
        let answer = probe();
        if answer.is_some() || Instant::now() > deadline {
            return answer;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

type Keyboard = Arc<Mutex<Box<dyn Write + Send>>>;

struct Display {
    parser: vt100::Parser,
    raw: Vec<u8>,
}

/// Dropping it kills the program.
pub struct Terminal {
    child: Mutex<Box<dyn Child + Send + Sync>>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Keyboard,
    display: Arc<Mutex<Display>>,
    painter: JoinHandle<()>,
}

impl Terminal {
    /// The program gets `TERM` and the variables set on `command`, and inherits none.
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Self {
        let pair = native_pty_system().openpty(pty_size(columns, rows)).expect("a pseudo-terminal");
        let child = pair.slave.spawn_command(without_inherited_env(command));
        let child = child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let keyboard = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let parser = vt100::Parser::new(cells(rows), cells(columns), 0);
        let display = Arc::new(Mutex::new(Display { parser, raw: Vec::new() }));
        let painter = thread::spawn({
            let output = pair.master.try_clone_reader().unwrap();
            let (display, keyboard) = (display.clone(), keyboard.clone());
            move || paint(output, &display, &keyboard)
        });
        Self { child: Mutex::new(child), pty: pair.master, keyboard, display, painter }
    }

    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().process_id().unwrap()
    }

    pub fn send(&self, keys: &str) {
        let sent = self.keyboard.lock().unwrap().write_all(keys.as_bytes());
        sent.unwrap_or_else(|error| self.fail(&format!("cannot type {keys:?}: {error}")));
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        let mut display = self.display.lock().unwrap();
        display.parser.screen_mut().set_size(cells(rows), cells(columns));
        self.pty.resize(pty_size(columns, rows)).unwrap();
    }

    /// The visible text, a line for each row.
    pub fn screen(&self) -> String {
        let rows: Vec<_> = self.inspect(|screen| screen.rows(0, u16::MAX).collect());
        rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
    }

    /// For what text can't show: colours, the cursor, the alternate screen.
    pub fn inspect<T>(&self, look: impl FnOnce(&vt100::Screen) -> T) -> T {
        look(self.display.lock().unwrap().parser.screen())
    }

    /// All output so far, with its escape sequences.
    pub fn raw_output(&self) -> String {
        String::from_utf8_lossy(&self.display.lock().unwrap().raw).into_owned()
    }

    /// Returns the first screen that shows `text`.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    /// Returns the first screen for which `holds` is true.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut(&str) -> bool) -> String {
        match poll(|| Some(self.screen()).filter(|screen| holds(screen))) {
            Some(screen) => screen,
            None => self.fail(&format!("gave up waiting for {what}")),
        }
    }

    /// `None` while the program runs.
    pub fn exit_code(&self) -> Option<u32> {
        let status = self.child.lock().unwrap().try_wait().unwrap();
        status.map(|status| status.exit_code())
    }

    /// Returns the exit code, once the program's last output is on the screen.
    #[track_caller]
    pub fn wait_for_exit(&self) -> u32 {
        match poll(|| self.exit_code().filter(|_| self.painter.is_finished())) {
            Some(code) => code,
            None => self.fail("gave up waiting for the program to exit"),
        }
    }

    /// Fails the test, showing the screen.
    #[track_caller]
    pub fn fail(&self, reason: &str) -> ! {
        panic!("{reason}\n--- screen ---\n{}\n---", self.screen().trim_end())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(child) = self.child.get_mut()
            && matches!(child.try_wait(), Ok(None))
        {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn without_inherited_env(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.env_clear();
    builder.env("TERM", "xterm-256color");
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => builder.env(name, value),
            None => builder.env_remove(name),
        }
    }
    // Left unset, the folder would be the real user's home.
    builder.cwd(command.get_current_dir().unwrap_or(&std::env::temp_dir()));
    builder
}

/// Feeds output to the screen, and answers the two queries that programs block on.
fn paint(mut output: impl Read, display: &Mutex<Display>, keyboard: &Keyboard) {
    let mut buffer = [0; 16 * 1024];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        let chunk = &buffer[..length];
        let (row, column) = {
            let mut display = display.lock().unwrap();
            display.parser.process(chunk);
            display.raw.extend_from_slice(chunk);
            display.parser.screen().cursor_position()
        };
        let cursor = format!("\x1b[{};{}R", row + 1, column + 1);
        for (query, answer) in [("\x1b[6n", cursor.as_str()), ("\x1b[c", "\x1b[?62c")] {
            for _ in String::from_utf8_lossy(chunk).matches(query) {
                let _ = keyboard.lock().unwrap().write_all(answer.as_bytes());
            }
        }
    }
}

fn pty_size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a terminal has at least one row and column")
}
