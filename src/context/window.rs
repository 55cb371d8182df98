//! A session's context window, from ranked evidence, and how full it is.

use serde::Serialize;

use super::Models;

const STANDARD: u64 = 200_000;
const LARGE: u64 = 1_000_000;
/// The client compacts this far below its window.
const COMPACTION_MARGIN: u64 = 33_000;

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
    pub asked_for_1m: bool,
    pub auto_compacted_at: Option<u64>,
    pub peak_context: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub size: u64,
    pub source: WindowSource,
    /// Where the client will compact: the usable part of the window.
    pub compacts_at: u64,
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
        let usual = size.saturating_sub(COMPACTION_MARGIN).max(size / 2);
        Self {
            size,
            source,
            compacts_at: evidence.reported_compaction_point.filter(|point| (1..=size).contains(point)).unwrap_or(usual),
        }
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
    use WindowSource::*;

    #[test]
    fn the_strongest_possible_evidence_wins() {
        let models = Models::new(&Default::default()).unwrap();
        let small = Evidence { model: "claude-sonnet-4-6", ..Evidence::default() };
        let large = Evidence { model: "claude-opus-4-7", ..small };
        for (evidence, size, source) in [
            (small, STANDARD, ModelDefault),
            (Evidence { asked_for_1m: true, ..small }, LARGE, RequestedModel),
            (Evidence { peak_context: 200_001, ..small }, LARGE, Observed),
            (Evidence { auto_compacted_at: Some(167_094), ..large }, STANDARD, Compaction),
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
        let window = Window { size: STANDARD, source: ModelDefault, compacts_at: 167_000 };
        assert_eq!(
            [116_899, 116_900, 133_600].map(|tokens| window.level(tokens)),
            [Level::Calm, Level::Warning, Level::Critical]
        );
    }
}
