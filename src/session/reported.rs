//! What the client itself reports, through the plugin or the status line.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::context::{Compaction, ModelName};
use crate::model::{Millis, clock};
use crate::spend::{Limit, Quota, QuotaLog, Reading};

const SETTING: &str = "reported";

/// One report on a session. Leave out what the client did not say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    /// The model that the window is for.
    pub model: Option<String>,
    pub window: Option<u64>,
    pub compacts_at: Option<u64>,
    pub compaction: Option<Compaction>,
    pub cache_expires_at: Option<Millis>,
    pub quota: Vec<Reading>,
}

impl Figures {
    fn is_for(&self, model: &str) -> bool {
        self.model.as_deref().is_none_or(|own| model.is_empty() || ModelName::short(own) == ModelName::short(model))
    }

    /// The plugin and the status line each know a part, so what one leaves out stays while it still holds.
    fn over(self, known: Self) -> Self {
        let same_model = self.model.as_deref().is_none_or(|model| known.is_for(model));
        let same_window = same_model && self.window.is_none_or(|window| known.window == Some(window));
        Self {
            model: self.model.or(known.model),
            window: self.window.filter(|window| *window > 0).or(known.window.filter(|_| same_model)),
            compacts_at: self.compacts_at.or(known.compacts_at.filter(|_| same_window)),
            compaction: self.compaction.or(known.compaction.filter(|_| same_window && self.compacts_at.is_none())),
            cache_expires_at: self.cache_expires_at.or(known.cache_expires_at),
            quota: if self.quota.is_empty() { known.quota } else { self.quota },
        }
    }
}

/// Keeps a report from the client whose config folder is `root`. One that says nothing new writes nothing.
pub fn record(app: &App, root: &Path, session: &str, figures: Figures) -> Result<()> {
    let known: Option<Figures> = app.store.setting(session, SETTING)?;
    let merged = figures.over(known.clone().unwrap_or_default());
    if known.as_ref() == Some(&merged) {
        return Ok(());
    }
    let has_moved = |reading: &Reading| {
        let mut earlier = known.iter().flat_map(|known| &known.quota);
        earlier.any(|old| old.limit == reading.limit && (old.percent - reading.percent).abs() >= 0.5)
    };
    app.store.atomically(|| {
        for reading in &merged.quota {
            let mut log = quota_log(app, root, reading.limit)?;
            if log.record(reading, has_moved(reading), clock::now()) {
                app.store.set_setting(&root.to_string_lossy(), &log_name(reading.limit), Some(log))?;
            }
        }
        app.store.set_setting(session, SETTING, Some(&merged))
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReportedWindow {
    pub size: u64,
    pub compacts_at: Option<u64>,
    pub compaction: Option<Compaction>,
}

/// The window that the client last reported for a session, if it was for this model.
pub fn window(app: &App, session: &str, model: &str) -> Result<Option<ReportedWindow>> {
    let figures = app.store.setting::<Figures>(session, SETTING)?.filter(|figures| figures.is_for(model));
    Ok(figures.and_then(|figures| {
        Some(ReportedWindow { size: figures.window?, compacts_at: figures.compacts_at, compaction: figures.compaction })
    }))
}

/// When the client last expected the session's cache to expire.
pub fn cache_expiry(app: &App, session: &str) -> Result<Option<Millis>> {
    Ok(app.store.setting::<Figures>(session, SETTING)?.and_then(|figures| figures.cache_expires_at))
}

/// The quota of the account that one config folder is signed in to. None is unknown.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FolderQuota {
    pub folder: PathBuf,
    pub five_hour: Option<Quota>,
    pub seven_day: Option<Quota>,
}

impl FolderQuota {
    pub fn known(&self) -> impl Iterator<Item = &Quota> {
        self.five_hour.iter().chain(&self.seven_day)
    }
}

pub fn quota(app: &App, root: &Path) -> Result<FolderQuota> {
    let read = |limit| anyhow::Ok(quota_log(app, root, limit)?.quota(limit, clock::now()));
    Ok(FolderQuota { folder: root.to_owned(), five_hour: read(Limit::FiveHour)?, seven_day: read(Limit::SevenDay)? })
}

/// The config folders of which any quota is known.
pub fn quotas(app: &App) -> Result<Vec<FolderQuota>> {
    let mut folders = app.paths.claude_dirs.iter().map(|root| quota(app, root)).collect::<Result<Vec<_>>>()?;
    folders.retain(|folder| folder.known().next().is_some());
    Ok(folders)
}

fn quota_log(app: &App, root: &Path, limit: Limit) -> Result<QuotaLog> {
    Ok(app.store.setting(&root.to_string_lossy(), &log_name(limit))?.unwrap_or_default())
}

fn log_name(limit: Limit) -> String {
    format!("quota_{limit}")
}
