//! `report`

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Global, filter, output};
use crate::actions::spending;
use crate::actions::subagents::{self, SubagentSpend};
use crate::format;
use crate::model::{Millis, clock, one_line};
use crate::session::reported::{self, FolderQuota};
use crate::spend::{Grouping, Limit, Pace, Report, ReportRow, Totals};

const EXAMPLES: &str = "\
Examples:
  throughline-top report daily --since 7d
  throughline-top report blocks --since today    With the burn rate and the quota
  throughline-top report session --project .
  throughline-top report model --csv > models.csv";

/// Sum tokens and cost at list prices, in local time, by period, session, project, model or machine
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What makes a row
    #[arg(default_value = "daily")]
    by: Grouping,
    #[command(flatten)]
    filter: filter::Args,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    report: Report,
    /// By session, their part of its row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    subagents: Vec<SubagentSpend>,
    notes: Vec<String>,
    pace: Pace,
    quota: Vec<FolderQuota>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        ensure!(!(self.csv && global.json), "choose one of --csv and --json");
        let (app, now) = (global.app()?, clock::now());
        let (ledger, filter) = self.filter.resolve(&app)?;
        let report = spending::report(&app, &ledger, self.by, &filter)?;
        if self.csv {
            return output::raw(&csv(&report)?);
        }
        let (pace, quota) = (Pace::new(&ledger, &app.models, now), reported::quotas(&app)?);
        let subagents =
            if self.by == Grouping::Session { subagents::spent(&app, &ledger, &filter)? } else { Vec::new() };
        global.print(&Printed { notes: report.caveats(), report, subagents, pace, quota }, |printed| {
            let present = [describe_pace(&printed.pace, now), describe_quota(&printed.quota, now)].concat().join("\n");
            match printed.report.rows.is_empty() {
                true => format!("{}\n{present}", self.filter.nothing(&app)),
                false => {
                    format!("{}\n\n{present}\n{}", table(&printed.report, &printed.subagents), printed.notes.join("\n"))
                }
            }
        })
    }
}

fn table(report: &Report, subagents: &[SubagentSpend]) -> String {
    let figures = |totals: &Totals| {
        let usage = totals.usage;
        let bound = if totals.partial_output_requests > 0 { "≥" } else { "" };
        [
            totals.requests.to_string(),
            format::tokens(usage.input),
            format::tokens(usage.written()),
            format::tokens(usage.read),
            format!("{bound}{}", format::tokens(usage.output)),
            totals.cache_hit_rate().map(|rate| format!("{:.0}%", rate * 100.0)).unwrap_or_default(),
            totals.describe_cost(),
        ]
    };
    let models = |row: &ReportRow| row.models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let line = |row: &ReportRow| {
        let (name, detail) = match (report.grouping, &row.project) {
            (Grouping::Session, Some(project)) => {
                let title = row.title.as_deref().unwrap_or("(transcript gone)");
                (format::short_id(&row.key), format!("{}: {title}", format::project_name(project)))
            }
            (Grouping::Project, _) => (format::project_name(&row.key), row.key.clone()),
            (Grouping::Model | Grouping::Machine, _) => (row.key.as_str(), String::new()),
            _ => (row.key.as_str(), models(row)),
        };
        [one_line(name, 32)].into_iter().chain(figures(&row.totals)).chain([one_line(&detail, 48)]).collect()
    };
    let mut by_session: HashMap<&str, Vec<&SubagentSpend>> = HashMap::new();
    subagents.iter().for_each(|agent| by_session.entry(&agent.session).or_default().push(agent));
    let with_subagents = |row: &ReportRow| {
        let mut lines = vec![line(row)];
        for (name, totals) in dearest(by_session.get(row.key.as_str()).map_or(&[], Vec::as_slice)) {
            lines.push(["  of which".to_owned()].into_iter().chain(figures(&totals)).chain([name]).collect());
        }
        lines
    };
    let total = ["Total".to_owned()].into_iter().chain(figures(&report.totals)).collect();
    let name = report.grouping.noun().to_uppercase();
    let detail = if report.grouping.is_period() { "MODELS" } else { "" };
    let headings = [&name, ">REQUESTS", ">INPUT", ">WRITE", ">READ", ">OUTPUT", ">CACHED", ">COST", detail];
    output::table(&headings, report.rows.iter().flat_map(with_subagents).chain([total]))
}

/// The first few by name, and the rest summed.
fn dearest(agents: &[&SubagentSpend]) -> Vec<(String, Totals)> {
    const NAMED: usize = 3;
    let (named, rest) = agents.split_at(if agents.len() > NAMED + 1 { NAMED } else { agents.len() });
    let mut lines: Vec<_> = named.iter().map(|it| (one_line(&format!("└ {}", it.describe()), 48), it.totals)).collect();
    if !rest.is_empty() {
        let mut totals = Totals::default();
        rest.iter().for_each(|agent| totals += agent.totals);
        lines.push((format!("└ {} more subagents", rest.len()), totals));
    }
    lines
}

fn describe_pace(pace: &Pace, now: Millis) -> Vec<String> {
    let describe = |block: &crate::spend::RunningBlock| {
        let (so_far, rate) = (block.totals.describe_cost(), pace.last_hour.describe_cost());
        let end = block.projected_usd.map(|cost| format!(", at ~{}", format::dollars(cost))).unwrap_or_default();
        format!("Last hour: {rate}. This block: {so_far} so far, ends in {}{end}.", format::span(block.ends_at - now))
    };
    pace.block.iter().map(describe).collect()
}

fn describe_quota(folders: &[FolderQuota], now: Millis) -> Vec<String> {
    let describe = |folder: &FolderQuota| {
        let limits =
            Limit::ALL.into_iter().zip([folder.five_hour, folder.seven_day]).map(|(limit, quota)| match quota {
                Some(quota) => format!("{} {:.0}%, {}", limit.label(), quota.percent, quota.describe(now)),
                None => format!("{} unknown", limit.label()),
            });
        let whose = if folders.len() > 1 { format!(" of {}", folder.folder.display()) } else { String::new() };
        format!("Quota{whose}: {}.", limits.collect::<Vec<_>>().join("; "))
    };
    match folders {
        [] => {
            vec!["Quota: unknown. A subscriber's client reports it through the plugin or the status line.".to_owned()]
        }
        _ => folders.iter().map(describe).collect(),
    }
}

/// One record for each row and no total, so that a column can be summed.
fn csv(report: &Report) -> Result<String> {
    let figures = |totals: &Totals| match serde_json::to_value(totals) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    };
    let session_fields = if report.grouping == Grouping::Session { &["project", "title"][..] } else { &[] };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let names = [&[report.grouping.noun()], session_fields, &["models"]].concat().into_iter().map(str::to_owned);
    writer.write_record(names.chain(figures(&report.totals).into_iter().map(|(name, _)| name)))?;
    for row in &report.rows {
        let models = row.models.iter().map(String::as_str).collect::<Vec<_>>().join(" ");
        let of_session = [&row.project, &row.title].map(|text| text.as_deref().unwrap_or_default());
        let texts = [&[row.key.as_str()], &of_session[..session_fields.len()], &[&models]].concat();
        let numbers = figures(&row.totals).into_values().map(|value| value.as_number().map(ToString::to_string));
        writer.write_record(texts.into_iter().map(plain_text).chain(numbers.map(Option::unwrap_or_default)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
fn plain_text(text: &str) -> String {
    let text = format::inert(text).replace(['\n', '\t'], " ");
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
