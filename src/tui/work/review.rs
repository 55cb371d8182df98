//! The last seven days, as the advice screen shows them.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::actions::advice::{self, Counsel, Trend, WEEK};
use crate::actions::quota_split::{self, QuotaSplit, Share};
use crate::actions::spending;
use crate::app::App;
use crate::format;
use crate::index::ingest::Progress;
use crate::model::Millis;
use crate::spend::Filter;

const NAMED_SHARES: usize = 8;

pub struct Review {
    pub counsel: Counsel,
    pub trend: Trend,
    pub quota: Vec<QuotaSplit>,
}

pub struct WeekRow {
    pub name: String,
    pub figures: [String; 3],
    /// Of the largest under its heading. None for a heading.
    pub share: Option<f64>,
}

impl Review {
    pub fn of(app: &App, now: Millis, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Self> {
        let (ledger, filter) = (spending::ledger(app)?, Filter::since(now - WEEK));
        Ok(Self {
            counsel: advice::counsel(app, &ledger, &filter, &mut progress)?,
            trend: advice::trend(app, &ledger, &filter, now, &mut progress)?,
            quota: quota_split::splits(app, progress)?,
        })
    }

    pub fn describe_share(&self, usd: f64) -> String {
        self.counsel.describe_share(usd, &self.quota)
    }

    pub fn week_rows(&self) -> Vec<WeekRow> {
        let mut rows = Vec::new();
        for quota in &self.quota {
            let used = format!("{:.0}% of your {}", quota.used_percent, quota.limit.noun());
            rows.extend(shares(format!("{used}, by session"), &quota.sessions));
            rows.extend(shares("The same, by cause".to_owned(), &quota.causes));
        }
        rows.push(heading("Cost by cause".to_owned(), ["this", "last", "change"]));
        let largest = self.trend.causes.first().map_or(0.0, |cause| cause.now_usd).max(f64::MIN_POSITIVE);
        rows.extend(self.trend.causes.iter().map(|cause| WeekRow {
            name: cause.kind.title().to_owned(),
            figures: cause.figures(),
            share: Some(cause.now_usd / largest),
        }));
        rows
    }
}

fn heading(name: String, figures: [&str; 3]) -> WeekRow {
    WeekRow { name, figures: figures.map(str::to_owned), share: None }
}

fn shares(title: String, shares: &[Share]) -> Vec<WeekRow> {
    let row = |share: &Share| WeekRow {
        name: share.name.clone(),
        figures: [format::rough_percent(share.estimated_percent), format::dollars(share.cost_usd), String::new()],
        share: Some(share.cost_usd / shares[0].cost_usd),
    };
    std::iter::once(heading(title, ["quota", "cost", ""])).chain(shares.iter().take(NAMED_SHARES).map(row)).collect()
}
