//! What acts on Claude Code: the live and copy routes, the plugin, and summary calls.

pub mod copy;
pub mod install;
pub mod live;
pub mod model;

use std::path::Path;
use std::time::Duration;

/// The longest that a transcript is waited for. The client writes it in batches, a tenth of a second apart.
pub const TRANSCRIPT_LAG: Duration = Duration::from_secs(1);

/// The time since a file was last written.
fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}
