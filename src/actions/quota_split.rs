//! The used share of a subscription's quota, split by session and by cause in proportion to cost.
//!
//! It is an estimate: how a subscription weighs tokens is not published, and other machines and apps use the
//! same quota.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::spending;
use crate::app::App;
use crate::format;
use crate::index::ingest::Progress;
use crate::session::reported;
use crate::spend::{Filter, Grouping, Ledger, Limit, Quota, ReportRow};

pub const CAVEAT: &str = "Shares of the quota are estimates, in proportion to cost on this machine.";

#[derive(Debug, Clone, Serialize)]
pub struct QuotaSplit {
    pub folder: PathBuf,
    pub limit: Limit,
    pub used_percent: f64,
    /// Since the quota was last reset.
    pub cost_usd: f64,
    /// Largest first.
    pub sessions: Vec<Share>,
    pub causes: Vec<Share>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Share {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub cost_usd: f64,
    pub estimated_percent: f64,
}

impl QuotaSplit {
    /// The points of the quota that this many dollars stand for.
    pub fn percent_for(&self, usd: f64) -> f64 {
        self.used_percent * usd / self.cost_usd
    }

    /// `~11% of your week`
    pub fn describe(&self, usd: f64) -> String {
        format!("{} of your {}", format::rough_percent(self.percent_for(usd)), self.limit.noun())
    }
}

/// For each config folder whose quota is known: the weekly one, or else the five-hour one.
pub fn splits(app: &App, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Vec<QuotaSplit>> {
    let mut splits = Vec::new();
    for folder in reported::quotas(app)? {
        if let Some(quota) = folder.seven_day.or(folder.five_hour) {
            splits.push(split(app, folder.folder, &quota, &mut progress)?);
        }
    }
    splits.retain(|split| split.cost_usd > 0.0);
    Ok(splits)
}

fn split(
    app: &App,
    folder: PathBuf,
    quota: &Quota,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<QuotaSplit> {
    let ledger = Ledger::new(app.store.ledger_in(std::slice::from_ref(&folder))?);
    let filter = Filter { machine: Some(String::new()), ..Filter::since(quota.began_at()) };
    let drains = spending::drains(app, &ledger, &filter, progress)?;
    let share = |name: String, session, cost_usd: f64| Share {
        name,
        session,
        cost_usd,
        estimated_percent: quota.percent * cost_usd / drains.total_usd,
    };
    let of_session = |row: ReportRow| {
        let project = format::project_name(row.project.as_deref().unwrap_or_default());
        let name = format!("{project}: {}", row.title.as_deref().unwrap_or(format::short_id(&row.key)));
        share(name, Some(row.key), row.totals.priced_usd)
    };
    Ok(QuotaSplit {
        folder,
        limit: quota.limit,
        used_percent: quota.percent,
        cost_usd: drains.total_usd,
        sessions: spending::report(app, &ledger, Grouping::Session, &filter)?
            .rows
            .into_iter()
            .map(of_session)
            .collect(),
        causes: drains.causes.iter().map(|cause| share(cause.kind.title().to_owned(), None, cause.cost_usd)).collect(),
    })
}
