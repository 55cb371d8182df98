//! The files under `<data>/live/`, by which requests and their answers travel.
//!
//! | File | Writer | Holds |
//! |---|---|---|
//! | `SESSION.listening` | the mod | Some text while it serves that session |
//! | `SESSION.request` | the asker | A [`Posted`] request. Whoever deletes it owns it |
//! | `REQUEST.answer` | the bridge, or the mod if the bridge fails | An [`Answer`] |
//! | `SESSION.queued` | the asker | The newest request that had to wait for a turn |
//! | `SESSION.unwritten` | the bridge | Where in the transcript a change that was just applied will appear |

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;
use uuid::Uuid;

use super::protocol::{Pending, Request};
use crate::actions::Outcome;
use crate::claude::{TRANSCRIPT_LAG, age};
use crate::model::{Millis, clock};
use crate::store::create_private_dir;
use crate::transcript::is_safe_id;

const LITTER_AGE: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Posted {
    #[serde(flatten)]
    pub request: Request,
    /// The one client that may take it, and until when.
    pub client: u32,
    pub expires: Millis,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub(super) enum Answer {
    /// It waits for the turn to end.
    Queued {
        note: Option<String>,
    },
    Applying,
    Done {
        outcome: Outcome,
    },
    Failed {
        cause: String,
    },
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

    pub(super) fn has_listener(&self, session: &str) -> bool {
        is_safe_id(session) && self.path(session, "listening").metadata().is_ok_and(|file| file.len() > 0)
    }

    /// False while another request for the session is there.
    pub(super) fn post(&self, posted: &Posted) -> Result<bool> {
        self.offer(&posted.request.session, posted)
    }

    pub(super) fn peek(&self, session: &str) -> Option<Posted> {
        self.read(session, "request")
    }

    /// Of all who try, one gets true.
    pub(super) fn take(&self, session: &str) -> bool {
        fs::remove_file(self.path(session, "request")).is_ok()
    }

    /// Takes away a request that has expired, and what is no request at all.
    pub(super) fn clear_if_stale(&self, session: &str) {
        let Ok(bytes) = fs::read(self.path(session, "request")) else { return };
        if !serde_json::from_slice::<Posted>(&bytes).is_ok_and(|posted| posted.expires >= clock::now()) {
            self.take(session);
        }
    }

    /// The mod takes what is no request as a hint to check on the session.
    pub(super) fn nudge(&self, session: &str) -> Result<()> {
        self.offer(session, &json!({"id": Uuid::new_v4().to_string()})).map(drop)
    }

    fn offer(&self, session: &str, value: &impl Serialize) -> Result<bool> {
        match self.draft(value)?.persist_noclobber(self.path(session, "request")) {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            persisted => Ok(persisted.map(|_| true)?),
        }
    }

    pub(super) fn answer(&self, request: &Request, answer: &Answer) -> Result<()> {
        self.write(&request.id, "answer", answer)
    }

    pub(super) fn answer_to(&self, request: &Request) -> Option<Answer> {
        self.read(&request.id, "answer")
    }

    /// An answer names files and commands, so it stays no longer than it is needed.
    pub(super) fn discard_answer(&self, request: &Request) {
        let _ = fs::remove_file(self.path(&request.id, "answer"));
    }

    pub(super) fn set_queued(&self, posted: &Posted) -> Result<()> {
        self.write(&posted.request.session, "queued", posted)
    }

    pub(super) fn queued(&self, session: &str) -> Option<Posted> {
        self.read(session, "queued")
    }

    pub(super) fn set_unwritten(&self, session: &str, pending: &Pending) -> Result<()> {
        self.write(session, "unwritten", pending)
    }

    /// None once the client has had the time to write it.
    pub(super) fn unwritten(&self, session: &str) -> Option<Pending> {
        age(&self.path(session, "unwritten")).filter(|age| *age < TRANSCRIPT_LAG)?;
        self.read(session, "unwritten")
    }

    /// Deletes what ended clients and killed commands left. The files of `running` sessions stay.
    pub(super) fn sweep(&self, running: &[String]) {
        for file in self.folder.read_dir().into_iter().flatten().flatten() {
            let path = file.path();
            let is_running = running.iter().any(|session| path.file_stem().is_some_and(|stem| stem == &**session));
            if !is_running && age(&path) > Some(LITTER_AGE) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, name: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{name}.{extension}"))
    }

    fn read<T: DeserializeOwned>(&self, name: &str, extension: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(name, extension)).ok()?).ok()
    }

    fn write(&self, name: &str, extension: &str, value: &impl Serialize) -> Result<()> {
        Ok(self.draft(value)?.persist(self.path(name, extension)).map(drop)?)
    }

    /// A file gets its name only once it is whole.
    fn draft(&self, value: &impl Serialize) -> Result<NamedTempFile> {
        let write = || -> Result<NamedTempFile> {
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(&serde_json::to_vec(value)?)?;
            Ok(draft)
        };
        write().with_context(|| format!("cannot write to {}", self.folder.display()))
    }
}
