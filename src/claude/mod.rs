//! What acts on Claude Code: copies, rows for a running client, the mailbox, the plugin's files and model calls.

pub mod copy;
pub mod extent;
pub mod held;
pub mod install;
pub mod mailbox;
pub mod model;
pub mod outline;
pub mod presence;
pub mod refusal;
pub mod rows;
mod state;

use std::path::Path;
use std::time::Duration;

/// The longest that a transcript is waited for. The client writes it in batches, a tenth of a second apart.
pub const TRANSCRIPT_LAG: Duration = Duration::from_secs(1);

/// The time since a file was last written.
fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Of several processes that remove one file, one gets true.
fn remove(path: &Path) -> bool {
    let removed = std::fs::remove_file(path);
    if let Some(error) = removed.as_ref().err().filter(|error| error.kind() != std::io::ErrorKind::NotFound) {
        tracing::warn!(%error, "cannot remove a file of ours");
    }
    removed.is_ok()
}
