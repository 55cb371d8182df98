//! What each subagent has spent, by name and type.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::Serialize;

use crate::app::App;
use crate::spend::{Filter, Ledger, Totals};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SubagentSpend {
    pub session: String,
    pub id: String,
    /// None if its transcript is gone.
    pub title: Option<String>,
    /// None where the client has not noted it.
    #[serde(rename = "type")]
    pub agent_type: Option<String>,
    #[serde(flatten)]
    pub totals: Totals,
}

impl SubagentSpend {
    /// `Explore: find the callers`
    pub fn describe(&self) -> String {
        format!("{}: {}", self.agent_type.as_deref().unwrap_or("subagent"), self.title.as_deref().unwrap_or(&self.id))
    }
}

/// Dearest first.
pub fn spent(app: &App, ledger: &Ledger, filter: &Filter) -> Result<Vec<SubagentSpend>> {
    let mut sessions: BTreeMap<&str, BTreeMap<&str, Totals>> = BTreeMap::new();
    for (run, tariff) in ledger.priced(&app.models).filter(|(run, _)| filter.admits(run)) {
        let Some(agent) = &run.agent else { continue };
        for charge in run.spent.charges.iter().filter(|charge| filter.time.contains(&charge.time)) {
            sessions.entry(&run.session).or_default().entry(agent).or_default().add(charge, tariff.as_ref());
        }
    }
    let mut spent = Vec::new();
    for (session, agents) in sessions {
        let files = app.store.subagents(session)?;
        let files: HashMap<&str, _> = files.iter().filter_map(|it| Some((it.file.agent.as_deref()?, it))).collect();
        for (agent, totals) in agents {
            let indexed = files.get(agent);
            let note = indexed.map(|indexed| indexed.file.agent_note()).unwrap_or_default();
            spent.push(SubagentSpend {
                session: session.to_owned(),
                id: bare_id(agent).to_owned(),
                title: note.name.or_else(|| indexed.map(|indexed| indexed.digest.title.clone())),
                agent_type: note.agent_type,
                totals,
            });
        }
    }
    spent.sort_by(|one, other| other.totals.priced_usd.total_cmp(&one.totals.priced_usd));
    Ok(spent)
}

/// A subagent's id as the user gives it.
pub fn bare_id(agent: &str) -> &str {
    agent.trim_start_matches("agent-")
}
