//! The log file, which is written only on request and holds no conversation text.
//!
//! An event may carry ids, counts, paths and the causes of failures. It never carries a message, a title, a label,
//! a query or a command.

use std::fs::OpenOptions;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

/// Appends, a line at a time, so that the pane, the plugin and the hooks can share one file.
pub fn start(path: &Path) -> Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file =
        options.append(true).create(true).open(path).with_context(|| format!("cannot log to {}", path.display()))?;
    // The MCP library logs whole messages.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let lines = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_writer(Arc::new(file));
    tracing::subscriber::set_global_default(lines.log_internal_errors(false).finish().with(only_ours))?;

    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Its message may quote the text that was being cut.
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked");
        report_panic(panic);
    }));
    Ok(())
}

/// Our own messages may quote what the user typed, so only what the system or SQLite said is logged.
pub fn failure(error: &anyhow::Error) {
    let system = error.downcast_ref::<std::io::Error>().map(|error| error.kind().to_string());
    tracing::error!(cause = system.or_else(|| crate::store::sqlite_cause(error)), "failed");
}
