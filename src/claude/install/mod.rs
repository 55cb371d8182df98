//! Putting the plugin into a Claude Code config folder, and taking every trace of it out again.

mod files;
mod notice;
mod record;
mod settings;
mod skills;
mod splice;
mod version;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use self::record::{Invocation, Record};
use self::settings::Settings;
pub use self::skills::SkillHiding;
pub use self::version::{ClientVersion, client_version};
use crate::app::Paths;
use crate::claude::mailbox::Mailbox;

/// How the client reaches us. The two are never active together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Integration {
    Mod,
    /// Settings hooks and an MCP server, for a client without mods.
    Hooks,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Status {
    Absent,
    Installed {
        integration: Integration,
    },
    /// Installing again mends it.
    Broken {
        problem: String,
    },
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// None goes by the client's version.
    pub integration: Option<Integration>,
    pub statusline: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Installed {
    pub integration: Integration,
    pub plugin: PathBuf,
    /// None if no client was found.
    pub client_version: Option<ClientVersion>,
    /// Present if it holds entries of ours.
    pub settings: Option<PathBuf>,
    pub statusline: bool,
}

/// Reads a few small files, and starts no process.
pub fn status(paths: &Paths, root: &Path) -> Status {
    let Some(record) = Record::read(root) else { return Status::Absent };
    let Invocation { program, data_dir, .. } = &record.invocation;
    let problem = if !program.is_file() {
        format!("the plugin runs {}, which is gone", program.display())
    } else if *data_dir != paths.data_dir {
        format!("the plugin uses another data folder, {}", data_dir.display())
    } else if !files::are_current(root, &record) {
        "the plugin's files are from another version, or damaged".to_owned()
    } else if record.integration == Integration::Hooks
        && !Settings::open(root).is_ok_and(|settings| settings.has_hooks())
    {
        "settings.json has lost the hooks".to_owned()
    } else {
        return Status::Installed { integration: record.integration };
    };
    Status::Broken { problem }
}

/// Also mends or upgrades what is there. Nothing is changed if settings.json stands in the way.
pub fn install(paths: &Paths, root: &Path, options: Options) -> Result<Installed> {
    let (plugin, earlier) = (files::folder(root), Record::read(root));
    let is_free = plugin.read_dir().map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        earlier.is_some() || is_free,
        "{} exists and was not made by throughline-top; move it away",
        plugin.display()
    );
    let client_version = client_version(root);
    let by_version =
        if client_version.is_none_or(ClientVersion::has_mods) { Integration::Mod } else { Integration::Hooks };
    let mut record = Record {
        invocation: Invocation::of_this_program(paths, root)?,
        integration: options.integration.unwrap_or(by_version),
        statusline: options.statusline,
        created_folders: earlier
            .as_ref()
            .map_or_else(|| missing_folders(&plugin), |earlier| earlier.created_folders.clone()),
        created_settings: false,
        created_in_settings: Vec::new(),
    };
    let mut settings = None;
    if record.edits_settings() || earlier.as_ref().is_some_and(Record::edits_settings) {
        let settings = settings.insert(Settings::open(root)?);
        record.statusline |= settings.has_statusline();
        settings.remove_ours(earlier.as_ref().unwrap_or(&record))?;
        record.created_settings = settings.is_ours;
        record.created_in_settings = settings.add_ours(&record)?;
        files::ensure_writable(&settings.path)?;
    }
    Mailbox::in_data_dir(&paths.data_dir).create()?;
    // The record goes first, so that `uninstall` can finish whatever an interruption leaves.
    record.write(root)?;
    settings.as_ref().map_or(Ok(()), Settings::save)?;
    files::write(root, &record)?;
    let settings = settings.filter(|_| record.edits_settings()).map(|settings| settings.path);
    Ok(Installed { integration: record.integration, plugin, client_version, settings, statusline: record.statusline })
}

/// False if nothing was installed.
pub fn uninstall(root: &Path) -> Result<bool> {
    let Some(record) = Record::read(root) else { return Ok(false) };
    if record.edits_settings() {
        let mut settings = Settings::open(root)?;
        settings.remove_ours(&record)?;
        settings.save()?;
    }
    let plugin = files::folder(root);
    fs::remove_dir_all(&plugin).with_context(|| format!("cannot remove {}", plugin.display()))?;
    for folder in &record.created_folders {
        // One that has been put to other use is not empty, and stays.
        if let Err(error) = fs::remove_dir(folder) {
            tracing::debug!(%error, "a folder that install made stays");
        }
    }
    Ok(true)
}

/// Brings the installed files up to this binary's, for the plugin to call.
pub fn upgrade(paths: &Paths) -> Result<()> {
    paths
        .claude_dirs
        .iter()
        .try_for_each(|root| Record::read(root).map_or(Ok(()), |record| files::write(root, &record)))
}

/// What `settings.json` holds. None if it cannot be read.
pub fn user_settings(root: &Path) -> Option<serde_json::Value> {
    Settings::open(root).ok()?.all()
}

/// Innermost first.
fn missing_folders(plugin: &Path) -> Vec<PathBuf> {
    plugin.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}
