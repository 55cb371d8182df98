//! `sessions`

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::{Global, output};
use crate::actions::subagents::bare_id;
use crate::app::App;
use crate::context::{ModelName, WindowSource};
use crate::format;
use crate::model::{Millis, clock, one_line};
use crate::monitor::{Cost, Need, Reading, Row, Sort, summarise_agent};
use crate::session::{self, Clients, Session, State, Summary};

const RECENT: usize = 10;
const EXAMPLES: &str = "\
Examples:
  throughline-top sessions
  throughline-top sessions --sort left
  throughline-top sessions --all --sort cost --json";

/// List the live sessions, or the recent ones if none is live
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// List every session
    #[arg(long)]
    all: bool,
    /// The order [default: the live ones, then by activity]
    #[arg(long)]
    sort: Option<Sort>,
}

#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    project: &'a str,
    branch: Option<&'a str>,
    worktree: Option<&'a str>,
    title: &'a str,
    model: &'a str,
    live: bool,
    state: State,
    waiting: Option<Need>,
    turns: u32,
    context_tokens: u64,
    next_tokens: u64,
    window: u64,
    window_source: WindowSource,
    compacts_at: u64,
    tokens_left: u64,
    turns_left: Option<u64>,
    cost_usd: Option<f64>,
    last_hour_usd: Option<f64>,
    last_activity: Millis,
    copy_of: Vec<&'a String>,
    /// Those at work.
    subagents: Vec<Subagent<'a>>,
}

/// As `sessions` and `inspect` list it.
#[derive(Serialize)]
pub(super) struct Subagent<'a> {
    pub id: &'a str,
    pub title: &'a str,
    #[serde(rename = "type")]
    pub agent_type: Option<&'a str>,
    pub state: State,
    pub context_tokens: u64,
    pub cost_usd: Option<f64>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        output::refresh(&app)?;
        let clients = Clients::read(&app.paths.claude_dirs);
        let recent = session::recent(&app, "", if self.all { usize::MAX } else { RECENT })?;
        let mut sessions = session::list(&app, &clients, recent)?;
        if !self.all && sessions.iter().any(Summary::is_live) {
            sessions.retain(Summary::is_live);
        }
        let mut rows = sessions.into_iter().map(|it| row(&app, &clients, it)).collect::<Result<Vec<_>>>()?;
        let setup = &app.setup;
        rows.par_iter_mut().for_each(|row| read_conversation(row, || App::open(setup.clone())));
        if let Some(sort) = self.sort {
            rows.sort_by(|one, other| sort.compare(one, other));
        }
        global.print(&rows.iter().map(Line::of).collect::<Vec<_>>(), |_| match rows.as_slice() {
            [] => format!("No sessions under {}.", app.paths.describe_claude_dirs()),
            rows => table(rows),
        })
    }
}

fn row(app: &App, clients: &Clients, summary: Summary) -> Result<Row> {
    let mut agents = if summary.is_live() { subagents(app, clients, &summary)? } else { Vec::new() };
    agents.retain(|agent| agent.summary.is_live());
    let cost = Cost::of(app, &summary, clock::now())?;
    Ok(Row { agents, ..Row::new(app, clients, summary, cost)? })
}

/// Every subagent of `parent` that the index knows.
pub(super) fn subagents(app: &App, clients: &Clients, parent: &Summary) -> Result<Vec<Row>> {
    let now = clock::now();
    let row = |agent| {
        let agent = summarise_agent(app, clients, parent, agent, now)?;
        let cost = Cost::of(app, &agent, now)?;
        Row::new(app, clients, agent, cost)
    };
    session::known_subagents(app, parent.id())?.into_iter().map(row).collect()
}

/// Only where the index cannot tell enough. Only a copy needs the store, to find its originals.
fn read_conversation(row: &mut Row, open: impl Fn() -> Result<App> + Copy) {
    let summary = &row.summary;
    if !summary.is_live() && !summary.digest.changed_since_request {
        return;
    }
    let loaded = match summary.lineage.is_copy() {
        true => open().and_then(|app| Session::load(&app, &summary.indexed)),
        false => Session::load_alone(&summary.indexed),
    };
    match loaded {
        Ok(session) => {
            row.summary.next_tokens = session.conversation.next_tokens();
            row.read(Reading::of(&session.conversation));
        }
        Err(error) => output::warn(&format!("{error:#}")),
    }
    if row.summary.state == State::Waiting {
        row.agents.iter_mut().for_each(|agent| read_conversation(agent, open));
    }
}

impl<'a> Line<'a> {
    fn of(row: &'a Row) -> Self {
        let session = &row.summary;
        Self {
            id: session.id(),
            project: session.project(),
            branch: session.digest.branch.as_deref(),
            worktree: session.digest.worktree.as_deref(),
            title: &session.digest.title,
            model: session.model(),
            live: session.is_live(),
            state: session.state,
            waiting: row.need(),
            turns: session.turns,
            context_tokens: session.context_tokens(),
            next_tokens: session.next_tokens,
            window: session.window.size,
            window_source: session.window.source,
            compacts_at: session.window.compacts_at,
            tokens_left: session.window.left(row.tokens()),
            turns_left: row.turns_left,
            cost_usd: row.cost.total.cost_usd(),
            last_hour_usd: row.cost.last_hour.cost_usd(),
            last_activity: session.digest.last_activity,
            copy_of: session.lineage.originals().collect(),
            subagents: row.agents.iter().map(Subagent::of).collect(),
        }
    }
}

impl<'a> Subagent<'a> {
    pub fn of(row: &'a Row) -> Self {
        Self {
            id: bare_id(row.summary.indexed.file.agent.as_deref().unwrap_or_default()),
            title: row.title(),
            agent_type: row.note.agent_type.as_deref(),
            state: row.summary.state,
            context_tokens: row.summary.context_tokens(),
            cost_usd: row.cost.total.cost_usd(),
        }
    }
}

fn table(rows: &[Row]) -> String {
    let now = clock::now();
    let cells = |row: &Row| {
        let session = &row.summary;
        let (id, name) = match row.is_subagent() {
            true => (String::new(), format!("└ {}", row.name())),
            false => (format::short_id(session.id()).to_owned(), row.place()),
        };
        let since = row.need().map_or(session.digest.last_activity, |need| need.since);
        let mark = if row.tokens() != session.context_tokens() { "~" } else { "" };
        let turns_left = row.turns_left.map(|turns| format!(" (~{})", format::count(turns as usize, "turn")));
        vec![
            id,
            one_line(&name, 28),
            ModelName::short(session.model()),
            format!("{} {}", session.state, format::span(now - since)),
            format!("{mark}{}/{}", format::tokens(row.tokens()), format::tokens(session.window.size)),
            format!("{}%", session.window.percent(row.tokens())),
            format::tokens(session.window.left(row.tokens())) + &turns_left.unwrap_or_default(),
            row.cost.total.describe_cost(),
            one_line(row.title(), 40),
        ]
    };
    let headings = ["ID", "PROJECT", "MODEL", "STATE", ">CONTEXT", ">FULL", "LEFT", ">COST", "TITLE"];
    let need = |row: &Row| Some(format!("{} waits for {}", format::short_id(row.summary.id()), row.need()?.describe()));
    let table = output::table(&headings, rows.iter().flat_map(Row::with_agents).map(cells));
    std::iter::once(table).chain(rows.iter().filter_map(need)).collect::<Vec<_>>().join("\n")
}
