//! Why a running client must be left alone. A change is then written as a copy, for the user to resume.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::presence::{Presence, Proof};
use crate::app::App;

/// By config folder: what its last client reported, and whether a summary has ever run in our place.
const LAST_SEEN: &str = "refusal";
const SUMMARY_RAN: &str = "summary_ran";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    Managed,
    CompactionDisabled,
    HooksDisabled,
    SummaryRan,
}

impl Refusal {
    /// For a client whose config folder is `root`.
    pub fn of(app: &App, root: &Path, presence: &Presence) -> Result<Option<Self>> {
        Ok(Self::reported_by(presence).or(Self::after_summary(app, root)?))
    }

    /// For a folder none of whose clients can be asked.
    pub fn expected(app: &App, root: &Path) -> Result<Option<Self>> {
        let last_seen = app.store.setting(&root.to_string_lossy(), LAST_SEEN)?;
        Ok(Self::in_settings(root).or(last_seen).or(Self::after_summary(app, root)?))
    }

    /// Keeps what a client has reported, for `doctor` to tell when none is running.
    pub fn remember(app: &App, root: &Path, presence: &Presence) -> Result<()> {
        let (scope, refusal) = (root.to_string_lossy(), Self::reported_by(presence));
        if presence.proof == Proof::Awaited || app.store.setting(&scope, LAST_SEEN)? == refusal {
            return Ok(());
        }
        app.store.set_setting(&scope, LAST_SEEN, refusal)
    }

    pub fn set_summary_ran(app: &App, root: &Path, has_run: bool) -> Result<()> {
        app.store.set_setting(&root.to_string_lossy(), SUMMARY_RAN, has_run.then_some(true))
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Managed => "That is your organisation's choice. Resume the copy with the command that is shown.",
            Self::CompactionDisabled => "Unset DISABLE_COMPACT; DISABLE_AUTO_COMPACT stops only automatic summaries.",
            Self::HooksDisabled => "Remove disableAllHooks from settings.json.",
            Self::SummaryRan => "Please report this. `throughline-top install` lets the plugin try again.",
        }
    }

    fn reported_by(presence: &Presence) -> Option<Self> {
        let disabled = presence.is_compaction_disabled.then_some(Self::CompactionDisabled);
        disabled.or((presence.proof == Proof::Withheld).then_some(Self::Managed))
    }

    fn after_summary(app: &App, root: &Path) -> Result<Option<Self>> {
        Ok(app.store.setting::<bool>(&root.to_string_lossy(), SUMMARY_RAN)?.map(|_| Self::SummaryRan))
    }

    /// With hooks off, the client loads no plugin that could tell us.
    fn in_settings(root: &Path) -> Option<Self> {
        let settings = super::install::user_settings(root)?;
        let value = settings["env"]["DISABLE_COMPACT"].as_str().unwrap_or_default().to_lowercase();
        let is_set = ["1", "true", "yes", "on"].contains(&value.as_str());
        let hooks = (settings["disableAllHooks"] == true).then_some(Self::HooksDisabled);
        hooks.or(is_set.then_some(Self::CompactionDisabled))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Managed => "managed settings keep compaction from plugins",
            Self::CompactionDisabled => "DISABLE_COMPACT is set",
            Self::HooksDisabled => "disableAllHooks keeps Claude Code from loading the plugin",
            Self::SummaryRan => "Claude Code once ran its lossy summary where the plugin was to answer",
        })
    }
}
