//! History again: what each part of it cost, and what the policy would have saved. Pure.

mod bills;
mod carrying;
mod cause;
mod drains;
mod evidence;
mod fresh_start;
mod habits;
mod hindsight;
mod needs;
mod notes;
mod pilot;
mod run;
mod scenario;
mod shadow;
mod simulation;
mod trace;

pub use bills::Account;
pub use cause::CauseKind;
pub use drains::{Cause, Drain, Drains, DrainsBuilder, Lead};
pub use evidence::{Burden, Evidence, Rebuilds};
pub use fresh_start::FreshStart;
pub use habits::Habits;
pub use hindsight::{saved_by_caching, saved_by_deferring};
pub use needs::quoted_lines;
pub use notes::Disruption;
pub use scenario::{Eviction, Keeping, Misses, Remaining, Replayed, Scenario};
pub use shadow::{Needed, Shadow};
pub use simulation::{Comparison, LONG_SESSION, Savers, Settings, SimulatedSession, Simulation};
pub use trace::{Depth, Origin, Trace, Traces};
