//! A session's context window, from ranked evidence, and how full it is.

use serde::{Deserialize, Serialize};

use super::{ModelName, Models};
use crate::format;
use crate::transcript::{CompactionSettings, may_compact_only_at_limit};

const STANDARD: u64 = 200_000;
const LARGE: u64 = 1_000_000;
/// The client compacts this far below its window.
const COMPACTION_MARGIN: u64 = 33_000;
/// With compaction off, it refuses to send a request this far below.
const REFUSAL_MARGIN: u64 = 23_000;
/// A percentage that the user sets is of the window less this.
const OUTPUT_RESERVE: u64 = 20_000;
/// The client raises a smaller setting to this.
const SMALLEST_COMPACTION_WINDOW: u64 = 100_000;

/// What the client does when the context is full.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compaction {
    /// It compacts some way below the model's limit.
    Early,
    /// It compacts once the API has refused a request as too long.
    AtLimit,
    /// It stops, and waits for the user.
    Off,
}

/// Strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowSource {
    User,
    Client,
    RequestedModel,
    Compaction,
    ModelDefault,
    Assumed,
    /// A context larger than any other evidence allows was seen.
    Observed,
}

impl WindowSource {
    pub fn describe(self) -> &'static str {
        match self {
            Self::User => "set by you",
            Self::Client => "reported by the client",
            Self::RequestedModel => "requested as [1m]",
            Self::Compaction => "from an automatic compaction",
            Self::ModelDefault => "the model's default",
            Self::Assumed => "assumed",
            Self::Observed => "from a context seen",
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence<'a> {
    pub model: &'a str,
    pub set_by_user: Option<u64>,
    pub reported: Option<u64>,
    pub reported_compaction_point: Option<u64>,
    pub reported_compaction: Option<Compaction>,
    pub settings: CompactionSettings,
    pub client_version: &'a str,
    pub asked_for_1m: bool,
    pub auto_compacted_at: Option<u64>,
    pub peak_context: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub size: u64,
    pub source: WindowSource,
    /// Where the client will compact, or stop: the usable part of the window.
    pub compacts_at: u64,
    pub compaction: Compaction,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Calm,
    /// From 70% of the usable window.
    Warning,
    /// From 80%.
    Critical,
}

impl Level {
    /// For those who see no colour.
    pub fn cue(self) -> &'static str {
        match self {
            Self::Calm => "",
            Self::Warning => "!",
            Self::Critical => "!!",
        }
    }
}

impl Evidence<'_> {
    fn compaction(&self, size: u64) -> Compaction {
        if self.settings.is_off {
            return Compaction::Off;
        }
        if let Some(reported) = self.reported_compaction {
            return reported;
        }
        // From the 4.7 models on, every window has a threshold. Of the 4.6 models, only the standard one has.
        let has_threshold = ModelName::parse(self.model)
            .is_none_or(|name| name.version > (4, 6) || (name.version == (4, 6) && size <= STANDARD));
        let waits = !has_threshold && self.settings.window.is_none() && may_compact_only_at_limit(self.client_version);
        if waits { Compaction::AtLimit } else { Compaction::Early }
    }

    fn early_compaction_point(&self, size: u64) -> u64 {
        if let Some(reported) = self.reported_compaction_point.filter(|point| (1..=size).contains(point)) {
            return reported;
        }
        let window = self.settings.window.map_or(size, |window| window.max(SMALLEST_COMPACTION_WINDOW).min(size));
        let by_percent = self.settings.percent.map(|percent| below(window, OUTPUT_RESERVE) * percent / 100);
        below(window, COMPACTION_MARGIN).min(by_percent.unwrap_or(u64::MAX))
    }
}

fn below(window: u64, margin: u64) -> u64 {
    window.saturating_sub(margin).max(window / 2)
}

impl Window {
    pub fn detect(evidence: &Evidence, models: &Models) -> Self {
        let model = models.get(evidence.model);
        let table = model.and_then(|model| model.settings.window);
        let ranked = [
            (evidence.set_by_user, WindowSource::User),
            (table.filter(|_| model.is_some_and(|model| model.window_set_by_user)), WindowSource::User),
            (evidence.reported, WindowSource::Client),
            (evidence.asked_for_1m.then_some(LARGE), WindowSource::RequestedModel),
            (
                evidence.auto_compacted_at.filter(|at| (150_000..=STANDARD).contains(at)).map(|_| STANDARD),
                WindowSource::Compaction,
            ),
            (table, WindowSource::ModelDefault),
            (
                Some(models.family_window(evidence.model).unwrap_or(STANDARD)).filter(|_| table.is_none()),
                WindowSource::Assumed,
            ),
        ];
        let possible = |(size, source): (Option<u64>, WindowSource)| {
            Some((size.filter(|size| *size >= evidence.peak_context.max(1))?, source))
        };
        let (size, source) =
            ranked.into_iter().find_map(possible).unwrap_or((LARGE.max(evidence.peak_context), WindowSource::Observed));
        let compaction = evidence.compaction(size);
        let compacts_at = match compaction {
            Compaction::Early => evidence.early_compaction_point(size),
            Compaction::AtLimit => size,
            Compaction::Off => below(size, REFUSAL_MARGIN),
        };
        Self { size, source, compacts_at, compaction }
    }

    /// What happens at `compacts_at`, as a clause.
    pub fn describe_limit(&self) -> String {
        let point = format::tokens(self.compacts_at);
        match self.compaction {
            Compaction::Early => format!("Claude Code compacts at {point}"),
            Compaction::AtLimit => "Claude Code compacts only when it is full".to_owned(),
            Compaction::Off => format!("automatic compaction is off, so Claude Code stops at {point}"),
        }
    }

    /// What the client does at `compacts_at`, in a word.
    pub fn outcome(&self) -> &'static str {
        if self.compaction == Compaction::Off { "stops" } else { "compacts" }
    }

    pub fn percent(&self, tokens: u64) -> u64 {
        (tokens * 100 + self.size / 2) / self.size
    }

    /// Tokens until the client compacts.
    pub fn left(&self, tokens: u64) -> u64 {
        self.compacts_at.saturating_sub(tokens)
    }

    pub fn level(&self, tokens: u64) -> Level {
        match tokens * 100 / self.compacts_at.max(1) {
            0..70 => Level::Calm,
            70..80 => Level::Warning,
            _ => Level::Critical,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use WindowSource::{Assumed, Client, ModelDefault, Observed, RequestedModel, User};

    #[test]
    fn the_strongest_possible_evidence_wins() {
        let models = Models::new(&Default::default()).unwrap();
        let small = Evidence { model: "claude-sonnet-4-6", ..Evidence::default() };
        let large = Evidence { model: "claude-opus-4-7", ..small };
        for (evidence, size, source) in [
            (small, STANDARD, ModelDefault),
            (Evidence { asked_for_1m: true, ..small }, LARGE, RequestedModel),
            (Evidence { peak_context: 200_001, ..small }, LARGE, Observed),
            (Evidence { auto_compacted_at: Some(167_094), ..large }, STANDARD, WindowSource::Compaction),
            (Evidence { auto_compacted_at: Some(167_094), peak_context: 300_000, ..large }, LARGE, ModelDefault),
            (Evidence { reported: Some(STANDARD), asked_for_1m: true, ..large }, STANDARD, Client),
            (Evidence { set_by_user: Some(400_000), reported: Some(LARGE), ..large }, 400_000, User),
            (Evidence { model: "claude-opus-9", ..small }, LARGE, Assumed),
            (Evidence { model: "local-model", ..small }, STANDARD, Assumed),
        ] {
            let window = Window::detect(&evidence, &models);
            assert_eq!((window.size, window.source), (size, source), "{evidence:?}");
        }
    }

    #[test]
    fn warnings_follow_the_usable_window() {
        let window =
            Window { size: STANDARD, source: ModelDefault, compacts_at: 167_000, compaction: Compaction::Early };
        assert_eq!(
            [116_899, 116_900, 133_600].map(|tokens| window.level(tokens)),
            [Level::Calm, Level::Warning, Level::Critical]
        );
    }
}
