//! Which Claude Code the user has.

use std::fmt;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Serialize, Serializer};
use wait_timeout::ChildExt;

use crate::transcript::running_clients;

const ANSWERS_WITHIN: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientVersion([u32; 3]);

impl ClientVersion {
    pub const FIRST_WITH_MODS: Self = Self([2, 1, 287]);

    /// Reads the start of such text as `2.1.358 (Claude Code)`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.trim_start().split(['.', ' ', '-', '+', '\r', '\n']).map(|number| number.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }

    /// After a rewrite, 2.1.287 follows a response or result that stayed whole back into the old conversation
    /// when it resumes. This is the first version known not to.
    pub fn resumes_kept_rows(self) -> bool {
        self >= Self([2, 1, 358])
    }

    pub fn has_mods(self) -> bool {
        self >= Self::FIRST_WITH_MODS
    }
}

impl fmt::Display for ClientVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

impl Serialize for ClientVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Runs `claude --version`. Without one on `PATH`, as with an editor's own, the newest running on `root`.
pub fn client_version(root: &Path) -> Option<ClientVersion> {
    on_path().or_else(|| {
        running_clients(root)?.iter().filter_map(|client| ClientVersion::parse(client.version.as_ref()?)).max()
    })
}

fn on_path() -> Option<ClientVersion> {
    let mut output = tempfile::tempfile().ok()?;
    let mut command = Command::new("claude");
    command.arg("--version").stdin(Stdio::null()).stdout(output.try_clone().ok()?).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    if child.wait_timeout(ANSWERS_WITHIN).ok()?.is_none() {
        return child.kill().and_then(|()| child.wait()).ok().and(None);
    }
    let mut printed = String::new();
    output.rewind().and_then(|()| output.read_to_string(&mut printed)).ok()?;
    ClientVersion::parse(&printed)
}
