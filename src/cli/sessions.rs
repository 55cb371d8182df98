//! `sessions`

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Global, output};
use crate::app::App;
use crate::context::{ModelName, WindowSource};
use crate::format;
use crate::model::{Millis, clock, one_line};
use crate::session::{self, Clients, Session, State, Summary};

const RECENT: usize = 10;

/// List the live sessions, or the recent ones if none is live
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  throughline-top sessions\n  throughline-top sessions --all --json")]
pub struct Args {
    /// List every session
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    project: &'a str,
    title: &'a str,
    model: &'a str,
    live: bool,
    state: State,
    turns: u32,
    context_tokens: u64,
    next_tokens: u64,
    window: u64,
    window_source: WindowSource,
    compacts_at: u64,
    last_activity: Millis,
    copy_of: Vec<&'a String>,
    #[serde(skip)]
    percent: u64,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        output::refresh(&app)?;
        let recent = session::recent(&app, "", if self.all { usize::MAX } else { RECENT })?;
        let mut sessions = session::list(&app, &Clients::read(&app.paths.claude_dirs), recent)?;
        if !self.all && sessions.iter().any(Summary::is_live) {
            sessions.retain(Summary::is_live);
        }
        let (changed, setup) =
            (sessions.par_iter_mut().filter(|summary| summary.digest.changed_since_request), &app.setup);
        changed.for_each(|summary| {
            // Only a copy needs the store, to find its originals.
            let loaded = match !summary.lineage.is_copy() {
                true => Session::load_alone(&summary.indexed),
                false => App::open(setup.clone()).and_then(|app| Session::load(&app, &summary.indexed)),
            };
            match loaded {
                Ok(session) => summary.next_tokens = session.conversation.next_tokens(),
                Err(error) => output::warn(&format!("{error:#}")),
            }
        });
        global.print(&sessions.iter().map(line).collect::<Vec<_>>(), |lines| match lines.as_slice() {
            [] => format!("No sessions under {}.", app.paths.describe_claude_dirs()),
            lines => table(lines),
        })
    }
}

fn line(session: &Summary) -> Line<'_> {
    Line {
        id: session.id(),
        project: session.project(),
        title: &session.digest.title,
        model: session.model(),
        live: session.is_live(),
        state: session.state,
        turns: session.turns,
        context_tokens: session.context_tokens(),
        next_tokens: session.next_tokens,
        window: session.window.size,
        window_source: session.window.source,
        compacts_at: session.window.compacts_at,
        last_activity: session.digest.last_activity,
        copy_of: session.lineage.originals().collect(),
        percent: session.window.percent(session.context_tokens()),
    }
}

fn table(lines: &[Line]) -> String {
    let now = clock::now();
    let row = |line: &Line| {
        vec![
            format::short_id(line.id).to_owned(),
            one_line(format::project_name(line.project), 20),
            ModelName::short(line.model),
            format!("{} {}", line.state, format::span(now - line.last_activity)),
            line.turns.to_string(),
            format::tokens(line.context_tokens),
            format!("~{}", format::tokens(line.next_tokens)),
            format::tokens(line.window),
            format!("{}%", line.percent),
            one_line(line.title, 40),
        ]
    };
    output::table(
        &["ID", "PROJECT", "MODEL", "STATE", ">TURNS", ">CONTEXT", ">NEXT", ">WINDOW", ">FULL", "TITLE"],
        lines.iter().map(row),
    )
}
