//! The ledger as a file of JSON lines, for another machine or a database. It holds no conversation text.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Read, Write};

use anyhow::{Result, ensure};
use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::model::{Charge, Usage};
use crate::spend::{Filter, Ledger, LedgerRun, Tariff};
use crate::transcript::Spent;

/// A row is a few hundred bytes.
const LONGEST_LINE: u64 = 64 << 10;

/// One request. This is a published format: a field is only ever added, and then with a default.
#[derive(Debug, Serialize, Deserialize)]
struct Row {
    /// Sixteen hex digits, which are the same on every machine that has seen the request.
    request: String,
    time: String,
    machine: String,
    project: String,
    session: String,
    agent: Option<String>,
    subagent: bool,
    model: String,
    input_tokens: u32,
    cache_write_5m_tokens: u32,
    cache_write_1h_tokens: u32,
    cache_read_tokens: u32,
    output_tokens: u32,
    output_final: bool,
    web_searches: u16,
    fast: bool,
    regional: bool,
    /// Null for an unpriced model. An import prices the tokens by its own table.
    #[serde(skip_deserializing)]
    cost_usd: Option<f64>,
}

impl Row {
    fn new(run: &LedgerRun, charge: &Charge, tariff: Option<&Tariff>, this_machine: &str) -> Self {
        let time = DateTime::from_timestamp_millis(charge.time).unwrap_or_default();
        let count = |tokens: u64| u32::try_from(tokens).unwrap_or(u32::MAX);
        Self {
            request: format!("{:016x}", charge.key),
            time: time.to_rfc3339_opts(SecondsFormat::Millis, true),
            machine: if run.machine.is_empty() { this_machine } else { &run.machine }.to_owned(),
            project: run.project.clone(),
            session: run.session.clone(),
            agent: run.agent.clone(),
            subagent: run.spent.subagent,
            model: run.spent.model.clone(),
            input_tokens: count(charge.usage.input),
            cache_write_5m_tokens: count(charge.usage.write_5m),
            cache_write_1h_tokens: count(charge.usage.write_1h),
            cache_read_tokens: count(charge.usage.read),
            output_tokens: count(charge.usage.output),
            output_final: charge.output_final,
            web_searches: charge.web_searches,
            fast: charge.fast,
            regional: charge.regional,
            cost_usd: tariff.map(|tariff| (tariff.cost(charge) * 1e9).round() / 1e9),
        }
    }

    fn charge(&self) -> Option<Charge> {
        Some(Charge {
            key: u64::from_str_radix(&self.request, 16).ok()?,
            time: DateTime::parse_from_rfc3339(&self.time).ok()?.timestamp_millis(),
            usage: Usage {
                input: self.input_tokens.into(),
                write_5m: self.cache_write_5m_tokens.into(),
                write_1h: self.cache_write_1h_tokens.into(),
                read: self.cache_read_tokens.into(),
                output: self.output_tokens.into(),
            },
            web_searches: self.web_searches,
            fast: self.fast,
            regional: self.regional,
            output_final: self.output_final,
        })
    }

    /// The run that it belongs in, with no charges.
    fn into_run(self) -> LedgerRun {
        let spent = Spent { model: self.model, subagent: self.subagent, charges: Vec::new() };
        LedgerRun { session: self.session, agent: self.agent, project: self.project, machine: self.machine, spent }
    }
}

/// Oldest first. What was not imported is written under the name `this_machine`.
pub fn export(app: &App, ledger: &Ledger, filter: &Filter, this_machine: &str, mut out: impl Write) -> io::Result<()> {
    let runs: Vec<_> = ledger.priced(&app.models).filter(|(run, _)| filter.admits(run)).collect();
    let mut requests = Vec::new();
    for priced @ (run, _) in &runs {
        let admitted = run.spent.charges.iter().filter(|charge| filter.time.contains(&charge.time));
        requests.extend(admitted.map(|charge| (charge, priced)));
    }
    requests.sort_unstable_by_key(|(charge, _)| (charge.time, charge.key));
    for (charge, (run, tariff)) in requests {
        serde_json::to_writer(&mut out, &Row::new(run, charge, tariff.as_ref(), this_machine))?;
        out.write_all(b"\n")?;
    }
    out.flush()
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    /// With those of which the file says more than was known.
    pub added: u64,
    pub known: u64,
    pub unreadable_lines: u64,
}

/// Adds the requests that the ledger lacks, all or none. Importing them again changes nothing.
pub fn import(app: &App, mut file: impl BufRead) -> Result<Imported> {
    let present = app.store.ledger_in(&app.paths.claude_dirs)?;
    let mut known = Known::default();
    for run in &present {
        for charge in &run.spent.charges {
            known.learn(&run.session, charge);
        }
    }
    let mut imported = Imported::default();
    let mut runs = BTreeMap::new();
    let mut line = Vec::new();
    while read_line(&mut file, &mut line)? {
        let row = serde_json::from_slice::<Row>(&line).ok().filter(|row| !row.machine.is_empty());
        let Some((charge, row)) = row.and_then(|row| Some((row.charge()?, row))) else {
            imported.unreadable_lines += u64::from(!line.trim_ascii().is_empty());
            continue;
        };
        if !known.learn(&row.session, &charge) {
            imported.known += 1;
            continue;
        }
        imported.added += 1;
        let context = (row.session.clone(), row.agent.clone(), row.subagent);
        let name = (context, row.machine.clone(), row.project.clone(), row.model.clone());
        runs.entry(name).or_insert_with(|| row.into_run()).spent.charges.push(charge);
    }
    let has_rows = imported.added + imported.known > 0;
    ensure!(has_rows || imported.unreadable_lines == 0, "no line of it is a row that `ledger export` wrote");
    app.store.durably(|| runs.values().try_for_each(|run| app.store.add_imported_run(run)))?;
    Ok(imported)
}

/// The best that is known of each request, by session and key.
#[derive(Default)]
struct Known(HashMap<String, HashMap<u64, Charge>>);

impl Known {
    /// Returns whether the charge was news.
    fn learn(&mut self, session: &str, charge: &Charge) -> bool {
        let charges = self.0.entry(session.to_owned()).or_default();
        let before = charges.get(&charge.key).copied();
        let best = charges.entry(charge.key).or_insert(*charge);
        best.merge(charge);
        before != Some(*best)
    }
}

/// False at the end. Of a line that is too long, only the start is kept.
fn read_line(file: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let length = file.take(LONGEST_LINE).read_until(b'\n', line)?;
    if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        file.skip_until(b'\n')?;
    }
    Ok(length > 0)
}
