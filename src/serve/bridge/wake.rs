//! The plugin's one child. It shows that the client runs, and wakes the plugin when there is mail.

use std::collections::HashSet;
use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use notify::{RecursiveMode, Watcher};

use crate::app::Paths;
use crate::claude::mailbox::{Mailbox, Slot, owner_of};
use crate::transcript::is_safe_id;

/// How soon it notices that the client has been killed, or mail where there are no file events.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A write fails once the client has gone, which shows it even where the parent's id does not.
const WRITE_EVERY: Duration = Duration::from_secs(60);

/// Prints `request` or `nudge` for each that comes, until the client ends.
pub fn wake(paths: &Paths, client: &str, mut out: impl Write) -> Result<()> {
    ensure!(is_safe_id(client), "the plugin named no valid client");
    let parent = parent_id();
    let mailbox = Mailbox::in_data_dir(&paths.data_dir);
    mailbox.create()?;
    let _alive = mailbox.keep_alive(client)?;
    let (sender, changes) = mpsc::channel();
    // Reading the folder is an event too.
    let on_event = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| !event.kind.is_access()) && sender.send(()).is_err() {
            tracing::debug!("a file event came after the end");
        }
    };
    let watch = |mut watcher: notify::RecommendedWatcher| {
        watcher.watch(&mailbox.folder, RecursiveMode::NonRecursive).map(|()| watcher)
    };
    let watcher = notify::recommended_watcher(on_event).and_then(watch);

    let mut announced = HashSet::new();
    let mut last_write = Instant::now();
    while parent_id() == parent {
        if last_write.elapsed() > WRITE_EVERY {
            last_write = Instant::now();
            writeln!(out)?;
        }
        let mut waiting: HashSet<String> = mailbox.names(Slot::Request).into_iter().collect();
        waiting.retain(|name| owner_of(name) == client);
        if !waiting.is_subset(&announced) {
            writeln!(out, "request")?;
        }
        if mailbox.take(client, Slot::Nudge) {
            writeln!(out, "nudge")?;
        }
        out.flush()?;
        announced = waiting;
        if watcher.is_err() {
            std::thread::sleep(LOOK_EVERY);
        } else if changes.recv_timeout(LOOK_EVERY).is_ok() {
            changes.try_iter().for_each(drop);
        }
    }
    mailbox.clear(client);
    Ok(())
}

/// It changes when the client is killed.
fn parent_id() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    0
}
