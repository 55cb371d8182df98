//! What stays in a context, what leaves, and when. Pure, and the only place that decides.

mod activity;
mod cache;
mod decide;
mod findings;
mod lean;
mod profile;
mod situation;
mod survey;
mod timing;
pub mod working_set;

pub use activity::Activity;
pub use cache::{Bridged, CachePlan, IdleCache, LONGEST_RENEWAL, Pauses, Renewal};
pub use decide::{Decision, Keep, Verdict, WHY_THINKING_GOES, decide};
pub use findings::{Finding, HEAVY_CLAUDE_MD, Rule, findings};
pub use lean::ToolHabits;
pub use profile::{Key, Place, Profile, Profiler, key};
pub use situation::{Entry, Exchange, Situation};
pub use survey::{Survey, why_it_stays};
pub use timing::{Chance, Moment, Ruling, is_enough, is_losing_money, thinks_manually};
pub use working_set::WorkingSet;
