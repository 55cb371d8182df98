//! Opening the store: a private folder on a local disk.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode};

use super::Store;

pub const FILE_NAME: &str = "store.db";
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

impl Store {
    pub fn open(data_dir: &Path) -> Result<Self> {
        Self::connect(data_dir, "NORMAL")
    }

    /// For a short task that must work on a full disk too. There is then no room for the file through which
    /// processes share the store, so this one has it to itself until it is dropped.
    pub fn open_to_read(data_dir: &Path) -> Result<Self> {
        match Self::open(data_dir) {
            Err(error) if super::is_out_of_space(&error) => Self::connect(data_dir, "EXCLUSIVE"),
            opened => opened,
        }
    }

    fn connect(data_dir: &Path, locking_mode: &str) -> Result<Self> {
        let path = data_dir.join(FILE_NAME);
        let open = || -> Result<Self> {
            create_private_dir(data_dir)?;
            if let Some(kind) = super::network::file_system_of(data_dir) {
                bail!(
                    "it is on a network file system ({kind}), where SQLite cannot keep it from being corrupted; \
                     move the folder to a local disk, and name it with --data-dir or XDG_DATA_HOME"
                );
            }
            create_private_file(&path)?;
            let store = Self { db: Connection::open(&path)?, path: path.clone() };
            store.db.busy_timeout(BUSY_TIMEOUT)?;
            store.db.set_prepared_statement_cache_capacity(64);
            store.db.pragma_update(None, "locking_mode", locking_mode)?;
            // On macOS a plain fsync leaves the data in the drive's cache.
            store.db.pragma_update(None, "fullfsync", true)?;
            store.migrate()?;
            store.db.pragma_update(None, "synchronous", "NORMAL")?;
            Ok(store)
        };
        open().with_context(|| format!("cannot open the store {}", path.display()))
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
