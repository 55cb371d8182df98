//! What every command and worker starts from: the folders, the settings and the store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::config::Config;
use crate::context::Models;
use crate::store::Store;

const NAME: &str = "throughline-top";

/// Flags and environment, resolved once.
#[derive(Debug, Clone)]
pub struct Paths {
    /// The client's config folders.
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
        let named = match from_environment {
            _ if !claude_dirs.is_empty() => claude_dirs.to_vec(),
            Some(dir) => vec![dir],
            None => vec![base.home_dir().join(".claude"), base.config_dir().join("claude")],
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
        Ok(Self {
            claude_dirs,
            client_default,
            data_dir: real_path(&data_dir)?,
            config_file: base.config_dir().join(NAME).join("config.toml"),
        })
    }

    /// Where `install` puts the plugin: the first that exists.
    pub fn main_claude_dir(&self) -> Option<&PathBuf> {
        self.claude_dirs.iter().find(|dir| dir.is_dir()).or(self.claude_dirs.first())
    }

    pub fn describe_claude_dirs(&self) -> String {
        self.claude_dirs.iter().map(|dir| dir.display().to_string()).collect::<Vec<_>>().join(" or ")
    }
}

pub(crate) fn real_path(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .with_context(|| format!("cannot resolve {}", path.display()))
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

    pub fn new(config: Config, paths: Paths) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { models: Models::new(&config.models)?, paths, config }))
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
