//! `statusline`

use anyhow::{Context, Result};
use crossterm::style::Stylize;
use serde_json::json;

use super::{Global, output};
use crate::context::Level;
use crate::format;
use crate::model::clock;
use crate::serve::statusline::{self, StatusLine};
use crate::tui::Palette;

const CELLS: u64 = 10;

/// Print one line for Claude Code's status line, from the JSON that it gives on standard input
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top install --statusline")]
pub struct Args {}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let input = serde_json::from_reader(std::io::stdin().lock())
            .context("cannot read Claude Code's status from standard input")?;
        let StatusLine { context, cache, quota } = statusline::read(&global.app()?, &input)?;
        let mut parts = Vec::new();
        if let Some((size, window)) = context {
            let (tokens, mark) = (size.count(), if size.is_measured() { "" } else { "~" });
            let full = (tokens * CELLS).div_ceil(window.size).min(CELLS) as usize;
            let bar = "▰".repeat(full) + &"▱".repeat(CELLS as usize - full);
            let figures = format!(
                "{bar} {mark}{}/{} {}%",
                format::tokens(tokens),
                format::tokens(window.size),
                window.percent(tokens)
            );
            parts.push((figures, window.level(tokens)));
        }
        parts.extend(cache.map(|cache| (cache.describe(clock::now()), Level::Calm)));
        parts.extend(
            quota.known().map(|quota| (format!("{} {:.0}%", quota.limit.label(), quota.percent), quota.level())),
        );
        let is_plain = global.json || Palette::from_environment() == Palette::Plain;
        let show = |(text, level): (String, Level)| match (text + level.cue(), level) {
            (text, Level::Warning) if !is_plain => text.dark_yellow().to_string(),
            (text, Level::Critical) if !is_plain => text.dark_red().to_string(),
            (text, _) => text,
        };
        let line = parts.into_iter().map(show).collect::<Vec<_>>().join(" · ");
        if global.json {
            global.print(&json!({"line": line, "quota": quota}), |_| String::new())
        } else {
            output::raw(&(line + "\n"))
        }
    }
}
