//! How fast money is going now.

use serde::Serialize;

use super::report::{BLOCK, block_starts};
use super::{Ledger, Totals};
use crate::context::Models;
use crate::model::Millis;
use crate::model::clock::HOUR;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pace {
    /// The last 60 minutes. Their cost is the burn rate, in dollars an hour.
    pub last_hour: Totals,
    /// The five-hour block that is running, if one is.
    pub block: Option<RunningBlock>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct RunningBlock {
    pub ends_at: Millis,
    pub totals: Totals,
    /// Its cost at its end, if the burn rate holds.
    pub projected_usd: Option<f64>,
}

impl Pace {
    pub fn new(ledger: &Ledger, models: &Models, now: Millis) -> Self {
        let last_hour = ledger.totals(models, now - HOUR);
        let start = block_starts(ledger).into_iter().rfind(|start| (*start..start + BLOCK).contains(&now));
        let block = start.map(|start| {
            let (ends_at, totals) = (start + BLOCK, ledger.totals(models, start));
            let to_come = last_hour.priced_usd * (ends_at - now) as f64 / HOUR as f64;
            RunningBlock { ends_at, totals, projected_usd: totals.cost_usd().map(|so_far| so_far + to_come) }
        });
        Self { last_hour, block }
    }
}
