//! What all commands print with: lines, JSON, tables, warnings and progress.

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::Global;
use crate::app::App;
use crate::format;
use crate::index::ingest::{self, Progress};

impl Global {
    /// Prints `value` as JSON if that was asked for, and else what `for_people` makes of it.
    pub fn print<T: Serialize>(&self, value: &T, for_people: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { raw(&(serde_json::to_string_pretty(value)? + "\n")) } else { line(&for_people(value)) }
    }
}

/// Transcript text in it is shown, never obeyed.
pub fn line(text: &str) -> Result<()> {
    raw(&(format::inert(text) + "\n"))
}

pub fn raw(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    Ok(out.write_all(text.as_bytes()).and_then(|()| out.flush())?)
}

pub fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "throughline-top: {}", format::inert(text));
}

/// Asks a question that only a yes answers. Without a terminal it fails with `otherwise`.
pub fn confirm(question: &str, otherwise: &str) -> Result<bool> {
    anyhow::ensure!(io::stdin().is_terminal(), "{otherwise}; add --yes to confirm");
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A heading that starts with `>` aligns its column to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Disabled);
    table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| format::inert(&cell))));
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// A callback for long work. It shows a bar on a terminal, once the work has taken a moment.
pub fn progress(label: &'static str) -> impl FnMut(Progress) -> ControlFlow<()> {
    const QUIET: Duration = Duration::from_millis(300);
    let started = Instant::now();
    let mut bar = None;
    move |progress| {
        if started.elapsed() > QUIET {
            let bar = bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}");
                let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
                bar.with_message(label).with_finish(indicatif::ProgressFinish::AndClear)
            });
            bar.set_length(progress.total_bytes);
            bar.set_position(progress.done_bytes);
        }
        ControlFlow::Continue(())
    }
}

/// Brings the index and the ledger up to date, and says what had to be skipped.
pub fn refresh(app: &App) -> Result<()> {
    if let Some(skipped) = ingest::refresh(app, progress("Reading transcripts"))?.describe() {
        warn(&skipped);
    }
    Ok(())
}

/// Says how much of one transcript had to be skipped.
pub fn warn_of_bad_lines(session: &crate::session::Session) {
    if let Some(skipped) = (ingest::Problems { bad_lines: session.bad_lines(), unreadable: Vec::new() }).describe() {
        warn(&skipped);
    }
}
