//! The kinds of text that a search can be narrowed to, and what each counts for.

use crate::model::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Genre {
    /// Prompts, replies, summaries and facts
    Said,
    /// Your own words
    Prompts,
    Replies,
    Thinking,
    /// Tool calls and their results
    Tools,
    /// What tools were asked to do
    Calls,
    /// What tools printed
    Results,
}

impl Genre {
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Said => &[Kind::Prompt, Kind::Command, Kind::Interjection, Kind::Reply, Kind::Summary, Kind::Memory],
            Self::Prompts => &[Kind::Prompt, Kind::Command, Kind::Interjection],
            Self::Replies => &[Kind::Reply],
            Self::Thinking => &[Kind::Thinking],
            Self::Tools => &[Kind::ToolInput, Kind::ToolResult],
            Self::Calls => &[Kind::ToolInput],
            Self::Results => &[Kind::ToolResult],
        }
    }
}

/// What was said counts for more than what tools printed. For a question it counts for far more: long output
/// holds most words somewhere, and seldom the answer.
pub(super) fn weight(kind: Kind, is_question: bool) -> f64 {
    match (kind, is_question) {
        _ if kind.is_users() || kind == Kind::Reply => 1.0,
        (Kind::Summary | Kind::Memory | Kind::Thinking, _) => 0.7,
        (Kind::Notice | Kind::Reminder | Kind::Hook, false) => 0.5,
        (_, false) => 0.7,
        (_, true) => 0.25,
    }
}
