//! The flags with which the commands about spending pick their part of the history.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use chrono::{Days, Local, NaiveDate, TimeZone};

use super::output;
use crate::actions::spending;
use crate::app::App;
use crate::model::Millis;
use crate::session;
use crate::spend::{Filter, Ledger};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// From this local day: 2027-01-31, today, yesterday, or 7d for seven days ago
    #[arg(long, value_name = "DAY", value_parser = day)]
    since: Option<NaiveDate>,
    /// Up to and including this day
    #[arg(long, value_name = "DAY", value_parser = day)]
    until: Option<NaiveDate>,
    /// Only this project: its folder's name or path, such as . for the current one
    #[arg(long)]
    project: Option<String>,
    /// Only this session and those that it goes on from: an id, or a unique prefix of one
    #[arg(long)]
    session: Option<String>,
    /// Only this machine: its own name, or that of one whose ledger was imported
    #[arg(long)]
    machine: Option<String>,
}

impl Args {
    /// Reads what is new in the transcripts, and checks the names against what has been spent.
    pub fn resolve(&self, app: &App) -> Result<(Ledger, Filter)> {
        if let Some((since, until)) = self.since.zip(self.until) {
            ensure!(since <= until, "--since {since} is after --until {until}");
        }
        output::refresh(app)?;
        let ledger = spending::ledger(app)?;
        let end = self.until.and_then(|day| day.succ_opt());
        let filter = Filter {
            time: self.since.map_or(Millis::MIN, start_of)..end.map_or(Millis::MAX, start_of),
            project: self.project.as_deref().map(|name| project(&ledger, name)).transpose()?,
            sessions: self.session.as_deref().map_or(Ok(Vec::new()), |prefix| sessions(app, &ledger, prefix))?,
            machine: self.machine.as_deref().map(|name| machine(app, &ledger, name)).transpose()?,
        };
        Ok((ledger, filter))
    }

    /// What to say where nothing was spent.
    pub fn nothing(&self, app: &App) -> String {
        match self.since.or(self.until) {
            Some(_) => "No requests on those days.".to_owned(),
            None => format!("No requests under {}.", app.paths.describe_claude_dirs()),
        }
    }
}

fn project(ledger: &Ledger, name: &str) -> Result<String> {
    let is_known = |name: &String| {
        let filter = Filter { project: Some(name.clone()), ..Filter::default() };
        ledger.runs().iter().any(|run| filter.admits(run))
    };
    let spellings = [Some(name.to_owned()), session::project_at(Some(Path::new(name))).ok()];
    match spellings.into_iter().flatten().find(is_known) {
        Some(project) => Ok(project),
        None => bail!("no project \"{name}\" has made a request; `throughline-top report project` lists them"),
    }
}

fn machine(app: &App, ledger: &Ledger, name: &str) -> Result<String> {
    if ledger.runs().iter().any(|run| run.machine == name) {
        return Ok(name.to_owned());
    }
    ensure!(name == app.machine(), "no machine is called \"{name}\"; `throughline-top report machine` lists them");
    Ok(String::new())
}

/// The ledger also knows the sessions whose transcripts are gone.
fn sessions(app: &App, ledger: &Ledger, prefix: &str) -> Result<Vec<String>> {
    let spent = ledger.runs().iter().map(|run| run.session.clone());
    let id =
        session::by_prefix(spent, prefix, "session").or_else(|error| session::find_id(app, prefix).or(Err(error)))?;
    Ok(app.store.lineage(&id)?.sessions())
}

fn day(text: &str) -> Result<NaiveDate, String> {
    let ago = match text {
        "today" => Some(0),
        "yesterday" => Some(1),
        _ => text.strip_suffix('d').and_then(|days| days.parse().ok()),
    };
    let day = match ago {
        Some(days) => Local::now().date_naive().checked_sub_days(Days::new(days)),
        None => ["%Y-%m-%d", "%Y%m%d"].iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok()),
    };
    day.ok_or_else(|| format!("{text:?} is not a day, such as 2027-01-31, today or 7d"))
}

/// Where the clocks go forward at midnight, a day begins at one.
fn start_of(day: NaiveDate) -> Millis {
    let start = (0..24).find_map(|hour| Local.from_local_datetime(&day.and_hms_opt(hour, 0, 0)?).earliest());
    start.map_or(Millis::MAX, |start| start.timestamp_millis())
}
