//! The orders in which sessions can be listed.

use std::cmp::Ordering;

use super::Row;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Sort {
    /// The newest first
    #[default]
    Activity,
    /// The share of the window
    Fullness,
    /// The context's tokens
    Size,
    Cost,
    /// The cost of the last hour
    #[strum(to_string = "cost per hour")]
    Rate,
    /// The fewest turns until the client compacts
    #[strum(to_string = "turns left")]
    Left,
    /// Waiting, working, idle, ended
    State,
    Project,
}

impl Sort {
    /// What needs attention comes first.
    pub fn compare(self, one: &Row, other: &Row) -> Ordering {
        let fullness = |row: &Row| row.tokens() as f64 / row.summary.window.size.max(1) as f64;
        let left = |row: &Row| (row.turns_left.unwrap_or(u64::MAX), row.summary.window.left(row.tokens()));
        let place = |row: &Row| (row.name().to_lowercase(), row.branch().map(str::to_owned));
        match self {
            Self::Activity => other.summary.digest.last_activity.cmp(&one.summary.digest.last_activity),
            Self::Fullness => fullness(other).total_cmp(&fullness(one)),
            Self::Size => other.tokens().cmp(&one.tokens()),
            Self::Cost => other.cost.total.priced_usd.total_cmp(&one.cost.total.priced_usd),
            Self::Rate => other.cost.last_hour.priced_usd.total_cmp(&one.cost.last_hour.priced_usd),
            Self::Left => left(one).cmp(&left(other)),
            Self::State => one.summary.state.cmp(&other.summary.state),
            Self::Project => place(one).cmp(&place(other)),
        }
    }
}
