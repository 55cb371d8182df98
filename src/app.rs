//! What every command and worker starts from: the folders, the settings and the store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::config::Config;
use crate::context::Models;
use crate::store::Store;
use crate::transcript::{desktop_tasks, is_desktop_tasks};

const NAME: &str = "throughline-top";

/// Flags and environment, resolved once.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Paths {
    /// The folders to watch: the client's config folders, and the desktop app's tasks.
    pub claude_dirs: Vec<PathBuf>,
    /// The folder that a client started from our environment would use.
    pub client_default: PathBuf,
    pub data_dir: PathBuf,
    pub config_file: PathBuf,
}

impl Paths {
    pub fn resolve(claude_dirs: &[PathBuf], data_dir: Option<&Path>) -> Result<Self> {
        let base = etcetera::choose_base_strategy().context("cannot find your home folder: set HOME")?;
        let from_environment = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let client_default = real_path(&from_environment.clone().unwrap_or_else(|| base.home_dir().join(".claude")))?;
        let config_file = base.config_dir().join(NAME).join("config.toml");
        let named = match claude_dirs {
            [] => default_dirs(&base, from_environment, &config_file),
            given => given.to_vec(),
        };
        let mut claude_dirs = Vec::new();
        for dir in named {
            // One folder under two names would show every session twice.
            let dir = real_path(&dir)?;
            if !claude_dirs.contains(&dir) {
                claude_dirs.push(dir);
            }
        }
        let data_dir = data_dir.map_or_else(|| base.data_dir().join(NAME), Path::to_owned);
        Ok(Self { claude_dirs, client_default, data_dir: real_path(&data_dir)?, config_file })
    }

    /// Where `install` puts the plugin: the first that exists.
    pub fn main_claude_dir(&self) -> Option<&PathBuf> {
        self.claude_dirs.iter().find(|dir| dir.is_dir() && !is_desktop_tasks(dir)).or(self.claude_dirs.first())
    }

    pub fn describe_claude_dirs(&self) -> String {
        self.claude_dirs.iter().map(|dir| dir.display().to_string()).collect::<Vec<_>>().join(" or ")
    }
}

/// Where no flag names any: the client's own, and then those of our config file.
fn default_dirs(base: &impl BaseStrategy, from_environment: Option<PathBuf>, config_file: &Path) -> Vec<PathBuf> {
    let home = base.home_dir();
    let mut dirs = match from_environment {
        Some(dir) => vec![dir],
        None => {
            let application_data = [base.config_dir(), home.join("Library/Application Support")];
            let tasks = application_data.iter().map(|folder| desktop_tasks(folder)).filter(|tasks| tasks.is_dir());
            [home.join(".claude"), base.config_dir().join("claude")].into_iter().chain(tasks).collect()
        }
    };
    // A fault in the file is reported where the rest of it is read.
    for dir in Config::load(config_file).map(|config| config.claude_dirs).unwrap_or_default() {
        dirs.push(home.join(dir.strip_prefix("~").unwrap_or(&dir)));
    }
    dirs
}

/// With its links resolved. A folder that is yet to be made already has the path that it will have.
pub(crate) fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).with_context(|| format!("cannot resolve {}", path.display()))?;
    let resolved = absolute.ancestors().find_map(|existing| {
        let mut real = dunce::canonicalize(existing).ok()?;
        real.extend(absolute.strip_prefix(existing).ok()?);
        Some(real)
    });
    Ok(resolved.unwrap_or(absolute))
}

/// Everything but the store, and so free to share between threads.
#[derive(Debug)]
pub struct Setup {
    pub paths: Paths,
    pub config: Config,
    pub models: Models,
}

impl Setup {
    pub fn load(paths: Paths) -> Result<Arc<Self>> {
        Self::new(Config::load(&paths.config_file)?, paths)
    }

    /// What this machine is called in reports and exports.
    pub fn machine(&self) -> String {
        let named = self.config.machine.clone().filter(|name| !name.is_empty());
        named.or_else(|| sysinfo::System::host_name().ok()).unwrap_or_else(|| "this machine".to_owned())
    }

    pub fn new(config: Config, paths: Paths) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            models: Models::new(&config.models)?.through_regional_endpoints(config.regional),
            paths,
            config,
        }))
    }
}

/// One thread's handle on the product. Each thread opens its own.
pub struct App {
    pub setup: Arc<Setup>,
    pub store: Store,
}

impl App {
    /// For a short task that must work on a full disk too.
    pub fn open_to_read(setup: Arc<Setup>) -> Result<Self> {
        Ok(Self { store: Store::open_to_read(&setup.paths.data_dir)?, setup })
    }

    pub fn open(setup: Arc<Setup>) -> Result<Self> {
        Ok(Self { store: Store::open(&setup.paths.data_dir)?, setup })
    }
}

impl std::ops::Deref for App {
    type Target = Setup;

    fn deref(&self) -> &Setup {
        &self.setup
    }
}
