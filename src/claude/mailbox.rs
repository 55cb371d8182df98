//! The files under `<data>/live/`, by which we speak with the plugins of running clients.
//!
//! `CLIENT` is an id that each plugin gives itself, so two clients on one session never share a file.
//!
//! | File | Writer | Holds |
//! |---|---|---|
//! | `CLIENT.alive` | the plugin's child | Nothing. It is locked while the client runs |
//! | `CLIENT.presence` | the bridge | What the client serves, and can do |
//! | `CLIENT.REQUEST.request` | the asker | A request, until it is applied. Whoever deletes it owns it |
//! | `CLIENT.nudge` | anyone | Nothing. It has the plugin look at its session again |
//! | `CLIENT.fault` | the plugin | Why it cannot run the binary, and since when |
//! | `REQUEST.progress` | the bridge | How far a request has got |
//! | `CONTEXT.queued` | the asker | The newest request that had to wait |

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::{age, remove};
use crate::store::create_private_dir;

const LITTER_AGE: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Slot {
    Alive,
    Presence,
    Request,
    Nudge,
    Fault,
    Progress,
    Queued,
}

pub struct Mailbox {
    pub folder: PathBuf,
}

impl Mailbox {
    pub fn in_data_dir(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("live") }
    }

    pub fn create(&self) -> Result<()> {
        create_private_dir(&self.folder).with_context(|| format!("cannot create {}", self.folder.display()))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str, slot: Slot) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(name, slot)).ok()?).ok()
    }

    /// The file gets its name only once it is whole.
    pub fn write(&self, name: &str, slot: Slot, value: &impl Serialize) -> Result<()> {
        let write = || -> Result<()> {
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(&serde_json::to_vec(value)?)?;
            Ok(draft.persist(self.path(name, slot)).map(drop)?)
        };
        write().with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// Of all who try, one gets true.
    pub fn take(&self, name: &str, slot: Slot) -> bool {
        remove(&self.path(name, slot))
    }

    /// The names that have a file in `slot`, in order.
    pub fn names(&self, slot: Slot) -> Vec<String> {
        let ending = format!(".{slot}");
        let mut names: Vec<String> = self.files().filter_map(|name| Some(name.strip_suffix(&ending)?.into())).collect();
        names.sort_unstable();
        names
    }

    /// The client counts as running until the file is dropped, or this process ends.
    pub fn keep_alive(&self, client: &str) -> Result<File> {
        let file = File::create(self.path(client, Slot::Alive))?;
        file.lock()?;
        Ok(file)
    }

    pub fn is_alive(&self, client: &str) -> bool {
        let file = File::open(self.path(client, Slot::Alive));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Deletes the files of a client that has ended.
    pub fn clear(&self, client: &str) {
        for name in self.files().filter(|name| owner_of(name) == client) {
            remove(&self.folder.join(name));
        }
    }

    /// Deletes what killed clients and commands left.
    pub fn sweep(&self) {
        for name in self.files() {
            let path = self.folder.join(&name);
            if age(&path) > Some(LITTER_AGE) && !self.is_alive(owner_of(&name)) {
                remove(&path);
            }
        }
    }

    fn files(&self) -> impl Iterator<Item = String> {
        self.folder.read_dir().into_iter().flatten().flatten().filter_map(|file| file.file_name().into_string().ok())
    }

    fn path(&self, name: &str, slot: Slot) -> PathBuf {
        self.folder.join(format!("{name}.{slot}"))
    }
}

/// The client or request that a file's name begins with.
pub fn owner_of(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}
