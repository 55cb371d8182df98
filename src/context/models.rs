//! The table of windows and prices, and how a model id is matched to it.

use std::collections::BTreeMap;
use std::fmt;

use chrono::NaiveDate;
use serde::Deserialize;

const BUILT_IN: &str = include_str!("../../assets/models.toml");

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub write_5m: f64,
    pub write_1h: f64,
    pub read: f64,
    pub output: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongContext {
    pub above: u64,
    pub input: f64,
    pub output: f64,
    pub until: Option<NaiveDate>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub window: Option<u64>,
    pub price: Option<Price>,
    pub fast: Option<f64>,
    pub long_context: Option<LongContext>,
}

/// A model's family and version, without the provider, date or `[1m]` that its id may carry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelName {
    pub family: String,
    pub version: (u32, u32),
}

impl ModelName {
    pub fn parse(id: &str) -> Option<Self> {
        let (_, name) = id.split_once("claude-")?;
        let parts = || name.split(['[', '@', ':']).next().unwrap_or(name).split(['-', '.']);
        let family = parts().find(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphabetic()))?;
        let mut numbers = parts().filter(|part| part.len() <= 2).filter_map(|part| part.parse().ok());
        Some(Self { family: family.to_owned(), version: (numbers.next()?, numbers.next().unwrap_or(0)) })
    }

    /// `opus-4-5` for `claude-opus-4-5-20251101`. Other makers' ids stay as they are.
    pub fn short(id: &str) -> String {
        Self::parse(id).map_or_else(|| crate::model::one_line(id, 80), |name| name.to_string())
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.version {
            (major, 0) => write!(formatter, "{}-{major}", self.family),
            (major, minor) => write!(formatter, "{}-{major}-{minor}", self.family),
        }
    }
}

/// What the tables say of one model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Model {
    pub settings: ModelSettings,
    pub window_set_by_user: bool,
}

#[derive(Debug, Clone)]
pub struct Models {
    by_name: BTreeMap<String, Model>,
    /// Every request pays the regional premium.
    pub all_regional: bool,
}

impl Models {
    /// The built-in table, with the user's entries laid over it field by field.
    pub fn new(user: &BTreeMap<String, ModelSettings>) -> Result<Self, toml::de::Error> {
        let built_in: BTreeMap<String, ModelSettings> = toml::from_str(BUILT_IN)?;
        let mut models: BTreeMap<_, _> = built_in
            .into_iter()
            .map(|(name, settings)| (name, Model { settings, window_set_by_user: false }))
            .collect();
        for (name, own) in user {
            let model = models.entry(ModelName::short(name)).or_default();
            let base = model.settings;
            model.window_set_by_user = own.window.is_some();
            model.settings = ModelSettings {
                window: own.window.or(base.window),
                price: own.price.or(base.price),
                fast: own.fast.or(base.fast),
                long_context: own.long_context.or(base.long_context),
            };
        }
        Ok(Self { by_name: models, all_regional: false })
    }

    pub fn through_regional_endpoints(self, all_regional: bool) -> Self {
        Self { all_regional, ..self }
    }

    pub fn get(&self, id: &str) -> Option<&Model> {
        self.by_name.get(&ModelName::short(id))
    }

    /// The window of the newest model in the same family.
    pub fn family_window(&self, id: &str) -> Option<u64> {
        let wanted = ModelName::parse(id)?;
        let known = self
            .by_name
            .iter()
            .filter_map(|(name, model)| Some((ModelName::parse(&format!("claude-{name}"))?, model.settings.window?)));
        let family = known.filter(|(name, _)| name.family == wanted.family && name.version < wanted.version);
        family.max_by_key(|(name, _)| name.version).map(|(_, window)| window)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_of_every_provider_find_their_table_name() {
        for (id, name) in [
            ("claude-opus-4-5-20251101", "opus-4-5"),
            ("claude-sonnet-4-20250514", "sonnet-4"),
            ("claude-3-5-haiku-20241022", "haiku-3-5"),
            ("claude-opus-4-6[1m]", "opus-4-6"),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "sonnet-4-5"),
            ("claude-opus-4-1@20250805", "opus-4-1"),
            ("some-other-model", "some-other-model"),
        ] {
            assert_eq!(ModelName::short(id), name);
        }
    }
}
