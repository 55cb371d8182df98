//! The real terminal: its modes, its keys, and what else it can be asked to do. It is always restored.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

use super::{Effect, Event};
use crate::model::one_line;
use crate::monitor::tell;

/// While it is set, Ctrl-C is the pager's.
static IS_PAGING: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    screen: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    /// The input thread reads one event for each permit.
    permits: Sender<()>,
}

impl Terminal {
    pub fn require() -> Result<()> {
        ensure!(
            io::stdin().is_terminal() && io::stdout().is_terminal(),
            "this needs a terminal; in a script, use a command such as `throughline-top sessions --json`"
        );
        Ok(())
    }

    pub fn take_over(events: Sender<Event>) -> Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
            // Whichever thread it was, the others must not draw on.
            std::process::exit(101);
        }));
        stop_on_signals(events.clone())?;
        let (permits, granted) = mpsc::channel();
        let screen = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, io::stdout())))?;
        let terminal = Self { screen, permits };
        enter().context("cannot set up the terminal")?;
        thread::spawn(move || {
            loop {
                let event = match crossterm::event::read() {
                    Ok(crossterm::event::Event::Mouse(mouse)) if mouse.kind.is_moved() => continue,
                    event => event.map_or(Event::Stop, Event::Input),
                };
                if events.send(event).is_err() || granted.recv().is_err() {
                    return;
                }
            }
        });
        Ok(terminal)
    }

    pub fn read_on_after(&self, effects: &[Effect]) {
        if !effects.iter().any(|effect| matches!(effect, Effect::Page(_) | Effect::Quit)) {
            tell(&self.permits, ());
        }
    }

    pub fn draw<T: Default>(&mut self, paint: impl FnOnce(&mut Buffer) -> T) -> Result<T> {
        let mut drawn = T::default();
        self.screen.draw(|frame| drawn = paint(frame.buffer_mut()))?;
        Ok(drawn)
    }

    /// By OSC 52, which also works over SSH and in tmux.
    pub fn copy(&mut self, text: &str) -> Result<()> {
        Ok(execute!(self.screen.backend_mut(), CopyToClipboard::to_clipboard_from(text))?)
    }

    /// By OSC 9, and the bell for the terminals that lack it.
    pub fn notify(&mut self, text: &str) -> Result<()> {
        self.send(&format!("\x1b]9;throughline-top: {}\x07\x07", one_line(text, 200)))
    }

    /// Returns once the pager has ended, with why it failed if it did.
    pub fn page(&mut self, text: &str) -> Result<Option<String>> {
        IS_PAGING.store(true, Ordering::Relaxed);
        leave();
        let failure = run_pager(text).err().map(|error| format!("{error:#}"));
        enter()?;
        self.screen.resize(self.screen.size()?.into())?;
        IS_PAGING.store(false, Ordering::Relaxed);
        self.read_on_after(&[]);
        Ok(failure)
    }

    fn send(&mut self, sequence: &str) -> Result<()> {
        let out = self.screen.backend_mut();
        Ok(out.write_all(sequence.as_bytes()).and_then(|()| out.flush())?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        leave();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)
}

fn leave() {
    let left = execute!(io::stdout(), DisableBracketedPaste, DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
    if let Err(error) = left.and(terminal::disable_raw_mode()) {
        tracing::debug!(%error, "cannot restore the terminal");
    }
}

/// The text goes in on standard input, so it is never part of a command.
fn run_pager(text: &str) -> Result<()> {
    let (shell, flag, usual) = if cfg!(windows) { ("cmd", "/C", "more") } else { ("/bin/sh", "-c", "less") };
    let pager = std::env::var("PAGER").ok().filter(|pager| !pager.is_empty()).unwrap_or_else(|| usual.to_owned());
    let mut child = Command::new(shell).args([flag, &pager]).stdin(Stdio::piped()).spawn()?;
    if let Some(Err(error)) = child.stdin.take().map(|mut input| input.write_all(text.as_bytes())) {
        tracing::debug!(%error, "the pager was closed before it had read everything");
    }
    ensure!(child.wait()?.code().is_none_or(|code| code == 0), "`{pager}` failed; set PAGER to a pager that you have");
    Ok(())
}

#[cfg(unix)]
fn stop_on_signals(events: Sender<Event>) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let is_ours = |signal: &i32| !(IS_PAGING.load(Ordering::Relaxed) && [SIGINT, SIGQUIT].contains(signal));
    thread::spawn(move || signals.forever().filter(is_ours).try_for_each(|_| events.send(Event::Stop).ok()));
    Ok(())
}

#[cfg(not(unix))]
fn stop_on_signals(_: Sender<Event>) -> Result<()> {
    Ok(())
}
