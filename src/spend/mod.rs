//! What things cost. Pure: charges and conversations go in, and dollars come out.

mod cache;
mod ledger;
mod pace;
mod price;
mod quota;
mod repeats;
mod report;
mod saving;

pub use cache::{CacheClock, Payback, Rates};
pub use ledger::{Ledger, LedgerRun, Totals};
pub use pace::{Pace, RunningBlock};
pub use price::{Tariff, cost, uncached_cost};
pub use quota::{Forecast, Limit, Quota, QuotaLog, Reading};
pub use report::{Filter, Grouping, Report, ReportRow};
pub use saving::Saving;
