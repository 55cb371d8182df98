//! History again: what each part of it cost, and what the policy would have saved. Pure.

mod bills;
mod carrying;
mod cause;
mod drains;
mod eviction;
mod simulation;
mod trace;

pub use bills::Account;
pub use cause::CauseKind;
pub use drains::{Cause, Drain, Drains, DrainsBuilder, Lead};
pub use simulation::{Comparison, LONG_SESSION, SimulatedSession, Simulation};
pub use trace::{Origin, Trace};
