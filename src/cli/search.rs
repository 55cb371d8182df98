//! `search`

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use crossterm::style::Stylize;

use super::{Global, output};
use crate::index::ingest;
use crate::model::one_line;
use crate::search::{self, Genre, Hit, Manner, Ranking, Scope};
use crate::tui::Palette;
use crate::{format, session};

/// Search prompts, replies, tool I/O, summaries and facts, evicted or not
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top search 'ECONNRESET 10.0.0.7:5432'
  throughline-top search why did we drop the retry queue --all --kind said
  throughline-top search --session 3ee1 -- --no-verify

Each hit starts with an id: `throughline-top recall ID` prints all of it.")]
pub struct Args {
    /// Searched as typed; no character is an operator
    #[arg(required = true)]
    query: Vec<String>,
    /// Search one session with its copies and hand-offs
    #[arg(long, group = "scope")]
    session: Option<String>,
    /// Search the project in this folder [default: the current folder's, or everything outside a project]
    #[arg(long, group = "scope", value_name = "DIR")]
    project: Option<PathBuf>,
    /// Search every project
    #[arg(long, group = "scope")]
    all: bool,
    /// Only this kind of text
    #[arg(long)]
    kind: Option<Genre>,
    /// The most hits to show
    #[arg(long, short = 'n', default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// What to rank by [default: all that is available]
    #[arg(long, hide = cfg!(not(feature = "semantic")))]
    by: Option<Ranking>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let query = self.query.join(" ");
        ensure!(!query.trim().is_empty(), "the query is empty");
        let app = global.app()?;
        let mut problems = ingest::refresh(&app, output::progress("Reading transcripts"))?;
        let scope = match (&self.session, &self.project) {
            (Some(prefix), _) => Scope::Session(session::find_id(&app, prefix)?),
            (_, Some(folder)) => Scope::Project(session::project_at(Some(folder))?),
            _ if self.all => Scope::Everything,
            _ => session::project_here(&app)?.map_or(Scope::Everything, Scope::Project),
        };
        problems.unreadable.extend(search::update_after_scan(&app, &scope, output::progress("Indexing"))?);
        if let Some(skipped) = problems.describe() {
            output::warn(&skipped);
        }
        let manner = Manner { ranking: self.by.unwrap_or_default(), genre: self.kind };
        let hits = search::find_by(&app, &query, &scope, self.limit.into(), manner)?;
        if global.json || hits.is_empty() {
            return global.print(&hits, |_| nothing_in(&scope));
        }
        let styled = std::io::stdout().is_terminal() && Palette::from_environment() == Palette::Colour;
        output::raw(&hits.iter().map(|hit| show(hit, styled)).collect::<Vec<_>>().join("\n"))
    }
}

fn nothing_in(scope: &Scope) -> String {
    match scope {
        Scope::Session(id) => format!("No hits in session {}; --all searches everything.", format::short_id(id)),
        Scope::Project(project) => format!("No hits in {project}; --all searches everything."),
        Scope::Everything => "No hits.".to_owned(),
    }
}

fn show(hit: &Hit, styled: bool) -> String {
    let project = one_line(format::project_name(&hit.project), 24);
    let title = hit.title.as_ref().map(|title| format!(" “{}”", one_line(title, 40))).unwrap_or_default();
    let mut heading = format::inert(&format!("{project}{title} · {}", hit.describe()));
    let mut snippet = hit.snippet.clone();
    if styled {
        heading = heading.dim().to_string();
        for bytes in hit.highlights.iter().rev() {
            snippet.replace_range(bytes.clone(), &hit.snippet[bytes.clone()].bold().underlined().to_string());
        }
    }
    format!("{}  {heading}\n  {snippet}\n", hit.id)
}
