//! What came of an action, for the screen and for JSON.

use serde::{Deserialize, Serialize};

use crate::format;
use crate::memory::{Plan, Verb};
use crate::model::{ItemId, Kind};
use crate::store::Route;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verb: Verb,
    /// `None` for a dry run, and where there was nothing to do.
    pub route: Route,
    /// The id to go on with.
    pub session: String,
    pub tokens_before: u64,
    pub tokens_after: u64,
    pub items: Vec<Moved>,
    /// For a copy, the shell command that resumes it.
    pub resume: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub id: ItemId,
    pub kind: Kind,
    pub label: String,
    pub tokens: u64,
    pub tool_use_id: Option<String>,
}

impl Outcome {
    pub fn new(plan: &Plan, route: Route, session: &str) -> Self {
        let moved = plan.moved().iter().map(|saved| Moved {
            id: saved.id,
            kind: saved.block.kind,
            label: saved.block.label.clone(),
            tokens: saved.tokens,
            tool_use_id: saved.block.tool_use_id().map(str::to_owned),
        });
        Self {
            verb: plan.verb,
            route,
            session: session.to_owned(),
            tokens_before: plan.tokens_before,
            tokens_after: plan.tokens_after,
            items: moved.collect(),
            resume: None,
            note: plan.note.clone(),
        }
    }

    /// For a copy that was written because the running session had to stay as it is, for `reason`.
    pub fn left_alone(self, reason: Option<String>) -> Self {
        let reason = reason.map(|reason| format!("the running session was left alone, because {reason}"));
        let notes: Vec<String> = self.note.iter().cloned().chain(reason).collect();
        Self { note: (!notes.is_empty()).then(|| notes.join("; ")), ..self }
    }

    /// The one line that the client shows of it.
    pub fn notice(&self, automatic: bool) -> String {
        let sentence = self.sentence(if automatic { ", by the autopilot" } else { "" });
        match (self.route, self.verb) {
            (Route::Live, Verb::Evict | Verb::Compact) => format!("{sentence} /unevict takes it back."),
            (Route::Copy, _) => format!("{sentence} Go on with: /resume {}", self.session),
            _ => sentence,
        }
    }

    /// One sentence that says what happened. It leaves out `resume`.
    pub fn describe(&self) -> String {
        self.sentence(", in the running session")
    }

    fn sentence(&self, if_live: &str) -> String {
        let (verb, done) = match self.verb {
            Verb::Evict => ("evict", "Evicted"),
            Verb::Compact => ("compact", "Compacted"),
            Verb::Undo | Verb::Restore => ("put back", "Put back"),
        };
        let (before, after) = (format::tokens(self.tokens_before), format::tokens(self.tokens_after));
        let change = format!("{}: ~{before} → ~{after} tokens", format::count(self.items.len(), "item"));
        let sentence = match self.route {
            Route::None if self.items.is_empty() => format!("Nothing to {}", self.verb),
            Route::None => format!("Would {verb} {change}"),
            Route::Queued if self.items.is_empty() => format!("Waiting to {}", self.verb),
            Route::Queued => format!("Waiting to {verb} {change}"),
            Route::Live => format!("{done} {change}{if_live}"),
            Route::Copy => format!("{done} {change}, written to the copy {}", format::short_id(&self.session)),
        };
        self.note.as_ref().map_or_else(|| format!("{sentence}."), |note| format!("{sentence}; {note}."))
    }
}
