//! What things cost, and what would cost less. Pure: charges and conversations go in, and dollars come out.

mod cache;
mod ledger;
mod pace;
mod price;
mod quota;
mod report;
mod rule;
mod saving;

pub use cache::{CacheClock, Lifetime, Payback, Rates};
pub use ledger::{Ledger, Totals};
pub use pace::{Pace, RunningBlock};
pub use price::{Tariff, cost};
pub use quota::{Forecast, Limit, Quota, QuotaLog, Reading};
pub use report::{Filter, Grouping, Report, ReportRow};
pub use rule::{Chance, is_enough};
pub use saving::Saving;
