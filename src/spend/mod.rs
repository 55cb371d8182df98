//! What things cost, and what would cost less. Pure: charges and conversations go in, and dollars come out.

mod bills;
mod cache;
mod carrying;
mod cause;
mod drains;
mod ledger;
mod pace;
mod price;
mod quota;
mod replay;
mod report;
mod rule;
mod saving;
mod simulation;
mod trace;

pub use bills::Account;
pub use cache::{CacheClock, Lifetime, Payback, Rates};
pub use cause::CauseKind;
pub use drains::{Cause, Drain, Drains, DrainsBuilder, Lead};
pub use ledger::{Ledger, Totals};
pub use pace::{Pace, RunningBlock};
pub use price::{Tariff, cost};
pub use quota::{Forecast, Limit, Quota, QuotaLog, Reading};
pub use report::{Filter, Grouping, Report, ReportRow};
pub use rule::{Chance, is_enough};
pub use saving::Saving;
pub use simulation::{Comparison, LONG_SESSION, SimulatedSession, Simulation};
pub use trace::{Origin, Trace};
