//! What stays in a context, what leaves, and when. Pure, and the only place that decides.

mod findings;
mod timing;

pub use findings::{Finding, Rule, findings};
pub use timing::{Chance, is_enough};
