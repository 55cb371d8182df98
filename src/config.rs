//! The user's settings file. Every setting has a default, and the file need not exist.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use crate::context::ModelSettings;
use crate::memory::Strategy;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The context window of every session, where detection gets it wrong.
    pub window: Option<u64>,
    /// Send a terminal notification when a session or quota passes its warning level.
    pub notify: bool,
    pub route: LiveRoute,
    /// More of the client's config folders to watch. A relative one is under the home folder.
    pub claude_dirs: Vec<PathBuf>,
    /// This machine's name in reports and exports, in place of its host name.
    pub machine: Option<String>,
    /// Every request goes to a regional endpoint of Bedrock or Vertex, which a transcript may not show.
    pub regional: bool,
    pub evict: EvictConfig,
    pub cache: CacheConfig,
    pub memory: MemoryConfig,
    pub models: BTreeMap<String, ModelSettings>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            window: None,
            notify: true,
            route: LiveRoute::Switch,
            claude_dirs: Vec::new(),
            machine: None,
            regional: false,
            evict: EvictConfig::default(),
            cache: CacheConfig::default(),
            memory: MemoryConfig::default(),
            models: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvictConfig {
    /// The newest tool I/O that stays, in place of the working set.
    pub keep_tokens: Option<u64>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CacheConfig {
    /// The most that the cache saver spends on renewals in one pause of one session.
    pub budget_usd: f64,
}

impl Default for CacheConfig {
    fn default() -> Self {
        Self { budget_usd: 2.0 }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryConfig {
    pub strategy: Strategy,
    /// The newest turns, whose words stay verbatim.
    pub turns: usize,
    pub summaries: Summaries,
    /// Carry memory across `/clear`.
    pub inherit: bool,
    pub fact_tokens: u64,
    /// What `hybrid` may spend on old turns that bear on the current task.
    pub relevant_tokens: u64,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self {
            strategy: Strategy::Layered,
            turns: 20,
            summaries: Summaries::Model,
            inherit: true,
            fact_tokens: 1_000,
            relevant_tokens: 4_000,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Summaries {
    Model,
    Local,
}

/// How a change reaches a client at a terminal between turns. Anywhere else it is made in place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LiveRoute {
    /// The client switches to a copy, under a new id.
    Switch,
    InPlace,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            anyhow!("{}, line {line}: {}", path.display(), error.message().trim().replace('\n', ", "))
        })
    }
}
