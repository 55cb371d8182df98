//! `receipts`

use anyhow::Result;
use serde::Serialize;

use super::chosen::Chosen;
use super::{Global, output};
use crate::context::{Miss, MissKind};
use crate::memory::Verb;
use crate::model::{ItemId, one_line};
use crate::session::{self, Session};
use crate::store::{Receipt, ReceiptState};
use crate::{actions, format};

/// List a session's evictions, compactions and undos, with the predicted and the measured saving, and the misses
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top receipts 3ee1")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// One of the session's subagents instead: its id, or a unique prefix of one
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    receipt: Receipt,
    /// The times that the model went back for what this change took out.
    misses: Vec<ListedMiss>,
}

#[derive(Serialize)]
struct ListedMiss {
    kind: MissKind,
    label: String,
    /// Of what came back.
    id: ItemId,
    tokens: u64,
    /// So far. None until a priced request has carried it.
    cost_usd: Option<f64>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let mut indexed = actions::target(&app, session::find(&app, &self.session.to_read(&app)?)?)?;
        if let Some(prefix) = &self.agent {
            indexed = session::subagent(&app, &indexed, prefix)?;
        }
        let session = Session::load(&app, &indexed)?;
        let receipts = actions::receipts(&app, &session)?.into_iter();
        let mut listed: Vec<Listed> = receipts.map(|receipt| Listed { receipt, misses: Vec::new() }).collect();
        for (miss, cost_usd) in actions::spending::misses(&app, &session)? {
            let took_it = |listed: &&mut Listed| {
                let Receipt { verb, state, time, .. } = listed.receipt;
                matches!(verb, Verb::Evict | Verb::Compact) && state != ReceiptState::Failed && time <= miss.left_at
            };
            if let Some(listed) = listed.iter_mut().rfind(took_it) {
                let Miss { kind, label, returned: id, tokens, .. } = miss;
                listed.misses.push(ListedMiss { kind, label, id, tokens, cost_usd });
            }
        }
        global.print(&listed, |listed| describe(listed))
    }
}

fn describe(listed: &[Listed]) -> String {
    if listed.is_empty() {
        return "This session's context has not been changed.".to_owned();
    }
    let headings = ["TIME", "ACTION", "ROUTE", "STATE", ">ITEMS", ">PREDICTED", ">MEASURED", ">MISSES"];
    let receipts = output::table(&headings, listed.iter().map(row));
    let misses = listed.iter().flat_map(|listed| listed.misses.iter().map(|miss| miss_row(&listed.receipt, miss)));
    match misses.collect::<Vec<_>>() {
        misses if misses.is_empty() => receipts,
        misses => format!("{receipts}\n\n{}", output::table(&["LEFT AT", "MISS", ">TOKENS", ">COST", ""], misses)),
    }
}

fn miss_row(receipt: &Receipt, miss: &ListedMiss) -> Vec<String> {
    vec![
        format::local_time(receipt.time),
        miss.kind.to_string(),
        format!("~{}", format::tokens(miss.tokens)),
        miss.cost_usd.map_or_else(|| "not yet".to_owned(), |usd| format!("~{}", format::dollars(usd))),
        one_line(&miss.label, 60),
    ]
}

fn row(Listed { receipt, misses }: &Listed) -> Vec<String> {
    let change =
        |saving: i64| format!("{}{}", if saving < 0 { '+' } else { '-' }, format::tokens(saving.unsigned_abs()));
    vec![
        format::local_time(receipt.time),
        receipt.verb.to_string() + if receipt.automatic { " (autopilot)" } else { "" },
        receipt.route.to_string(),
        receipt.state.to_string(),
        receipt.items.len().to_string(),
        format!("~{}", change(receipt.tokens_before as i64 - receipt.tokens_after as i64)),
        receipt.measured_saving.map_or_else(|| "not yet".to_owned(), change),
        misses.len().to_string(),
    ]
}
