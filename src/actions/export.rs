//! A session as Markdown, with all that was evicted back in its place.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::recall;
use crate::app::App;
use crate::model::{Block, Kind, one_line};
use crate::{format, session};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Export {
    pub session: String,
    pub turns: usize,
    /// Free of control characters.
    pub markdown: String,
}

/// Works from the store where the transcript is gone. Without `tools`, a call takes one line.
pub fn markdown(app: &App, prefix: &str, tools: bool) -> Result<Export> {
    let session = session::find_id(app, prefix)?;
    let turns = recall::history(app, &session)?.load(app, |_| true)?;
    ensure!(!turns.is_empty(), "this session has no turns to export");
    let title = session::find_exact(app, &session)?.map(|indexed| indexed.digest.title);
    let title = title.filter(|title| !title.is_empty()).unwrap_or_else(|| turns[0].best_line().to_owned());
    let project = recall::project_of(app, &session)?.unwrap_or_default();
    let mut parts = vec![format!("# {}", escaped(&title)), format!("Session {} in {}", code(&session), code(&project))];
    for turn in &turns {
        parts.push(turn.heading().trim_end().to_owned());
        parts.extend(turn.items.iter().filter_map(|item| section(&item.block, tools)));
    }
    Ok(Export { session, turns: turns.len(), markdown: format::inert(&(parts.join("\n\n") + "\n")) })
}

fn section(block: &Block, tools: bool) -> Option<String> {
    let images = (block.content.images > 0).then(|| format::count(block.content.images as usize, "image"));
    let images = images.map(|images| format!(" ({images} not shown)")).unwrap_or_default();
    let (text, is_shown) = (block.text(), tools || block.holds_users_words());
    let (speaker, body) = match block.kind {
        kind if kind.is_users() => ("User", quoted(text)),
        Kind::Reply => ("Assistant", quoted(text)),
        Kind::Summary => ("Summary", quoted(text)),
        Kind::ToolInput => {
            let input =
                serde_json::from_str::<Value>(text).map_or_else(|_| text.to_owned(), |json| format!("{json:#}"));
            let input = if is_shown { format!("\n\n{}", fenced(&input, "json")) } else { String::new() };
            return Some(format!("**Call** {}{input}", code(&block.label)));
        }
        Kind::ToolResult if is_shown => {
            let failed = block.tool.as_ref().is_some_and(|tool| tool.is_error);
            (if failed { "Error" } else { "Result" }, fenced(text, "text"))
        }
        _ if block.is_brought_in() => ("Attached", fenced(text, "text")),
        _ => return None,
    };
    Some(format!("**{speaker}**{images}\n\n{body}"))
}

/// More backticks in a row than `text` has, so that it cannot end its own block.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(text: &str, language: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

fn code(text: &str) -> String {
    let (line, ticks) = (one_line(text, 200), backticks(text, 1));
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

/// Messages are Markdown already. In a quotation, a heading or an open fence ends with its message.
fn quoted(text: &str) -> String {
    let mut is_code = false;
    let lines = text.trim_end().lines().map(|line| {
        is_code ^= line.trim_start().starts_with("```");
        format!("> {}", if is_code { line.to_owned() } else { escaped(line) })
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Outside code, a viewer would take a tag for HTML and hide it.
fn escaped(line: &str) -> String {
    let pieces: Vec<&str> = line.split('`').collect();
    let escape = |(place, piece): (usize, &&str)| {
        if place % 2 == 1 && place + 1 < pieces.len() { (*piece).to_owned() } else { piece.replace('<', "&lt;") }
    };
    pieces.iter().enumerate().map(escape).collect::<Vec<_>>().join("`")
}
