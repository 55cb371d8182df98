//! What `install` did, kept in the plugin's folder so that `uninstall` can take back exactly that.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Integration, files};
use crate::app::Paths;

const FILE_NAME: &str = "installed.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub invocation: Invocation,
    pub integration: Integration,
    pub statusline: bool,
    pub created_folders: Vec<PathBuf>,
    pub created_settings: bool,
    /// The paths of the objects and lists that were not there before. The empty path is the outermost.
    pub created_in_settings: Vec<Vec<String>>,
}

impl Record {
    pub fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(files::folder(root).join(FILE_NAME)).ok()?).ok()
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        files::replace(&files::folder(root).join(FILE_NAME), &serde_json::to_string_pretty(self)?)
    }

    pub fn edits_settings(&self) -> bool {
        self.integration == Integration::Hooks || self.statusline
    }
}

/// How the client runs us. All of it is spelled out, because the client's environment is not ours.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub claude_dir: PathBuf,
    pub data_dir: PathBuf,
}

impl Invocation {
    pub fn of_this_program(paths: &Paths, root: &Path) -> Result<Self> {
        let invocation =
            Self { program: this_program()?, claude_dir: root.to_owned(), data_dir: paths.data_dir.clone() };
        for path in [&invocation.program, &invocation.claude_dir, &invocation.data_dir] {
            ensure!(path.to_str().is_some(), "{} is not UTF-8, so Claude Code cannot be told of it", path.display());
        }
        Ok(invocation)
    }

    pub fn words(&self, command: &str) -> Vec<String> {
        let [program, claude_dir, data_dir] =
            [&self.program, &self.claude_dir, &self.data_dir].map(|path| path.to_string_lossy());
        [&program, "--claude-dir", &claude_dir, "--data-dir", &data_dir, command].map(str::to_owned).into()
    }

    pub fn shell_line(&self, command: &str) -> String {
        // Only a NUL cannot be quoted, and no path has one.
        shlex::try_join(self.words(command).iter().map(String::as_str)).unwrap_or_default()
    }
}

/// The link by which it was started, or one on `PATH`, is preferred to its target:
/// package managers move the target with each version.
fn this_program() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's own path")?;
    let (real, name) = (program.canonicalize().ok(), format!("throughline-top{}", env::consts::EXE_SUFFIX));
    let folders = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    let started_as = env::args_os().next().and_then(|first| std::path::absolute(first).ok());
    let mut links = on_path.chain(started_as);
    Ok(links.find(|link| real.is_some() && link.canonicalize().ok() == real).unwrap_or(program))
}
