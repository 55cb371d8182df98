//! The ledger summed by period, session, project, model or machine.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use chrono::{DateTime, Datelike, NaiveDate, TimeZone, Weekday};
use serde::Serialize;

use super::{Ledger, LedgerRun, Totals};
use crate::context::{ModelName, Models};
use crate::format;
use crate::model::Millis;
use crate::model::clock::{HOUR, MINUTE};

pub(super) const BLOCK: Millis = 5 * HOUR;
/// Every time zone's days, and every block, begin on a multiple of this.
const QUARTER: Millis = 15 * MINUTE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[value(alias = "day")]
    Daily,
    /// Weeks begin on Monday
    #[value(alias = "week")]
    Weekly,
    #[value(alias = "month")]
    Monthly,
    /// Five hours, from the hour of the first request after the last block
    #[value(alias = "block")]
    Blocks,
    #[value(alias = "sessions")]
    Session,
    #[value(alias = "projects")]
    Project,
    #[value(alias = "models")]
    Model,
    /// This one, and those whose ledgers were imported
    #[value(alias = "machines")]
    Machine,
}

impl Grouping {
    /// Those that the pane has a tab for.
    pub const ALL: [Self; 7] =
        [Self::Daily, Self::Weekly, Self::Monthly, Self::Blocks, Self::Session, Self::Project, Self::Model];

    /// What one row is.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Daily => "day",
            Self::Weekly => "week",
            Self::Monthly => "month",
            Self::Blocks => "block",
            Self::Session => "session",
            Self::Project => "project",
            Self::Model => "model",
            Self::Machine => "machine",
        }
    }

    pub fn is_period(self) -> bool {
        !matches!(self, Self::Session | Self::Project | Self::Model | Self::Machine)
    }
}

/// Which charges count. The default is all of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Filter {
    pub time: Range<Millis>,
    /// A project's path or folder name.
    pub project: Option<String>,
    /// If not empty, only these.
    pub sessions: Vec<String>,
    /// An imported machine, or with an empty name this one.
    pub machine: Option<String>,
}

impl Default for Filter {
    fn default() -> Self {
        Self::since(Millis::MIN)
    }
}

impl Filter {
    pub fn since(start: Millis) -> Self {
        Self { time: start..Millis::MAX, project: None, sessions: Vec::new(), machine: None }
    }

    pub fn admits(&self, run: &LedgerRun) -> bool {
        let is_project = |name: &String| *name == run.project || name == format::project_name(&run.project);
        self.project.as_ref().is_none_or(is_project)
            && self.machine.as_ref().is_none_or(|machine| *machine == run.machine)
            && (self.sessions.is_empty() || self.sessions.contains(&run.session))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ReportRow {
    /// A local date, month or time; or a session's id, a project's path, or a model's or machine's name.
    pub key: String,
    /// For a session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// For a session whose transcript is still there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub first_request: Millis,
    pub last_request: Millis,
    pub models: BTreeSet<String>,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub grouping: Grouping,
    /// Periods oldest first, and anything else dearest first. A period with no request has no row.
    pub rows: Vec<ReportRow>,
    pub totals: Totals,
    pub unpriced_models: BTreeSet<String>,
    /// Requests whose input a gateway did not report.
    pub unmeasured_requests: u64,
}

impl Report {
    pub fn new(ledger: &Ledger, models: &Models, grouping: Grouping, filter: &Filter, zone: &impl TimeZone) -> Self {
        let blocks = if grouping == Grouping::Blocks { block_starts(ledger) } else { Vec::new() };
        let mut report = Self {
            grouping,
            rows: Vec::new(),
            totals: Totals::default(),
            unpriced_models: [].into(),
            unmeasured_requests: 0,
        };
        let mut short_names = BTreeMap::new();
        let mut rows: BTreeMap<Key, ReportRow> = BTreeMap::new();
        for (run, tariff) in ledger.priced(models).filter(|(run, _)| filter.admits(run)) {
            let model = &*short_names.entry(&run.spent.model).or_insert_with(|| ModelName::short(&run.spent.model));
            let stretches = run.spent.charges.chunk_by(|a, b| a.time.div_euclid(QUARTER) == b.time.div_euclid(QUARTER));
            for stretch in stretches {
                let mut charges = stretch.iter().filter(|charge| filter.time.contains(&charge.time)).peekable();
                let Some(time) = charges.peek().map(|charge| charge.time) else { continue };
                let day = || local(time, zone).date();
                let key = match grouping {
                    Grouping::Daily => Key::Day(day()),
                    Grouping::Weekly => Key::Day(day().week(Weekday::Mon).checked_first_day().unwrap_or_default()),
                    Grouping::Monthly => Key::Month(day().year(), day().month()),
                    Grouping::Blocks => Key::Block(blocks[blocks.partition_point(|start| *start <= time) - 1]),
                    Grouping::Session => Key::Name(run.session.clone()),
                    Grouping::Project => Key::Name(run.project.clone()),
                    Grouping::Model => Key::Name(model.clone()),
                    Grouping::Machine => Key::Name(run.machine.clone()),
                };
                let row = rows.entry(key).or_insert_with_key(|key| ReportRow::new(key.describe(zone), time));
                if grouping == Grouping::Session && (row.project.is_none() || time < row.first_request) {
                    row.project = Some(run.project.clone());
                }
                for charge in charges {
                    row.totals.add(charge, tariff.as_ref());
                    report.unmeasured_requests += u64::from(charge.usage.context() == 0);
                    row.first_request = row.first_request.min(charge.time);
                    row.last_request = row.last_request.max(charge.time);
                }
                if !row.models.contains(model) {
                    row.models.insert(model.clone());
                    report.unpriced_models.extend(tariff.is_none().then(|| model.clone()));
                }
            }
        }
        report.rows = rows.into_values().collect();
        report.rows.iter().for_each(|row| report.totals += row.totals);
        if !grouping.is_period() {
            report.rows.sort_by(|a, b| b.totals.priced_usd.total_cmp(&a.totals.priced_usd));
        }
        report
    }

    /// What a reader must know to trust the figures, a sentence each.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = vec!["Costs are at API list prices, not a subscriber's bill.".to_owned()];
        if self.totals.partial_output_requests > 0 {
            let requests = format::count(self.totals.partial_output_requests as usize, "request");
            caveats.push(format!("≥ Output is a lower bound: the client wrote no final count for {requests}."));
        }
        if self.unmeasured_requests > 0 {
            let requests = format::count(self.unmeasured_requests as usize, "request");
            caveats.push(format!("Input and cost are too low: no input was reported for {requests}."));
        }
        if !self.unpriced_models.is_empty() {
            let models = self.unpriced_models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            caveats.push(format!("+ Unpriced, so not in the cost: {models}. Add prices under [models] in the config."));
        }
        caveats
    }
}

impl ReportRow {
    fn new(key: String, time: Millis) -> Self {
        let (first_request, last_request, totals) = (time, time, Totals::default());
        Self { key, project: None, title: None, first_request, last_request, models: BTreeSet::new(), totals }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Day(NaiveDate),
    Month(i32, u32),
    Block(Millis),
    Name(String),
}

impl Key {
    fn describe(&self, zone: &impl TimeZone) -> String {
        match self {
            Self::Day(day) => day.to_string(),
            Self::Month(year, month) => format!("{year}-{month:02}"),
            Self::Block(start) => local(*start, zone).format("%Y-%m-%d %H:%M").to_string(),
            Self::Name(name) => name.clone(),
        }
    }
}

fn local(time: Millis, zone: &impl TimeZone) -> chrono::NaiveDateTime {
    DateTime::from_timestamp_millis(time).unwrap_or_default().with_timezone(zone).naive_local()
}

/// Blocks belong to the account, so they follow from all requests, whatever the filter.
pub(super) fn block_starts(ledger: &Ledger) -> Vec<Millis> {
    let mut hours: Vec<Millis> = Vec::new();
    for charge in ledger.runs().iter().flat_map(|run| &run.spent.charges) {
        let hour = charge.time.div_euclid(HOUR) * HOUR;
        if hours.last() != Some(&hour) {
            hours.push(hour);
        }
    }
    hours.sort_unstable();
    hours.dedup_by(|hour, start| *hour < *start + BLOCK);
    hours
}
