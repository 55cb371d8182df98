//! Opening the store: a private folder, and the migrations.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode};

use super::Store;

pub const FILE_NAME: &str = "store.db";
pub(super) const INDEX: &str = include_str!("index.sql");
/// Only ever added to. `user_version` counts those that have run.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

impl Store {
    pub fn open(data_dir: &Path) -> Result<Self> {
        let path = data_dir.join(FILE_NAME);
        let open = || -> Result<Self> {
            create_private_dir(data_dir)?;
            create_private_file(&path)?;
            let store = Self { db: Connection::open(&path)?, path: path.clone() };
            store.db.busy_timeout(BUSY_TIMEOUT)?;
            store.migrate()?;
            store.db.pragma_update(None, "synchronous", "NORMAL")?;
            Ok(store)
        };
        open().with_context(|| format!("cannot open the store {}", path.display()))
    }

    fn migrate(&self) -> Result<()> {
        if self.pending_migrations()?.is_empty() {
            return Ok(());
        }
        self.use_write_ahead_log()?;
        self.atomically(|| {
            // Another process may have run them while we waited for the lock.
            self.pending_migrations()?.iter().try_for_each(|migration| self.db.execute_batch(migration))?;
            Ok(self.db.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?)
        })
    }

    fn pending_migrations(&self) -> Result<&'static [&'static str]> {
        let version: u32 = self.db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        match MIGRATIONS.get(version as usize..) {
            Some(pending) => Ok(pending),
            None => bail!("it was written by a newer throughline-top (format {version}); upgrade this one"),
        }
    }

    /// SQLite does not wait for its lock when it changes the journal mode.
    pub(super) fn use_write_ahead_log(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.db.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && started.elapsed() < BUSY_TIMEOUT =>
                {
                    std::thread::sleep(Duration::from_millis(5));
                }
                outcome => return Ok(outcome?),
            }
        }
    }
}

/// Creates a folder, and those above it, that only its owner can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// SQLite gives its log files the mode of the database. An existing file is not opened: closing it would
/// release the locks of this process's other connections.
pub(super) fn create_private_file(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
