//! The search index: a database of its own, so that writing it never holds up the store, and so that it
//! can be thrown away and built again.

mod documents;
mod kept;
mod matches;
mod sources;
#[cfg(feature = "semantic")]
mod vectors;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::ErrorCode;

use super::Store;
use super::open::create_private_file;

pub use documents::{Document, Indexed, Tokenised};
pub use matches::{Match, Within, rank};
pub use sources::{Origin, Position, Source};

pub const FILE_NAME: &str = "search.db";
/// Raised whenever the schema or the cutting into tokens changes. An index of another format is rebuilt.
const FORMAT: i64 = 2;

pub struct Index(Store);

#[derive(Debug, thiserror::Error)]
#[error("the search index has another format")]
struct OtherFormat;

impl Index {
    /// Runs `work` on the index. A damaged one is emptied, and `work` runs again and is told so.
    pub fn with<T>(data_dir: &Path, mut work: impl FnMut(&Self, bool) -> Result<T>) -> Result<T> {
        let path = data_dir.join(FILE_NAME);
        match Self::open(&path).and_then(|index| work(&index, false)) {
            Err(error) if is_damage(&error) => {
                discard(&path)?;
                work(&Self::open(&path)?, true)
            }
            outcome => outcome,
        }
    }

    pub fn exists(data_dir: &Path) -> bool {
        data_dir.join(FILE_NAME).exists()
    }

    fn open(path: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            create_private_file(path)?;
            let file = Store { db: rusqlite::Connection::open(path)?, path: path.to_owned() };
            // Another process may be in the middle of a batch, or of a merge.
            file.db.busy_timeout(std::time::Duration::from_secs(60))?;
            let format = || file.db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
            if format()? == 0 {
                file.use_write_ahead_log()?;
                file.atomically(|| {
                    if format()? == 0 {
                        file.db.execute_batch(include_str!("schema.sql"))?;
                        file.db.pragma_update(None, "user_version", FORMAT)?;
                    }
                    Ok(())
                })?;
            }
            anyhow::ensure!(format()? == FORMAT, OtherFormat);
            file.db.pragma_update(None, "synchronous", "NORMAL")?;
            Ok(Self(file))
        };
        open().with_context(|| format!("cannot open the search index {}", path.display()))
    }

    /// Leaves no trace of removed documents in the file. FTS5 only marks them, until it merges.
    pub fn scrub(&self) -> Result<()> {
        self.0.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
        self.0.scrub()
    }

    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.atomically(work)
    }
}

/// A database, its log and its shared memory.
fn files_of(database: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|suffix| {
        let mut name = database.as_os_str().to_owned();
        name.push(suffix);
        name.into()
    })
}

fn discard(path: &Path) -> Result<()> {
    for file in files_of(path).iter().rev() {
        match std::fs::remove_file(file) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("cannot remove the damaged index {}", file.display()));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_damage(error: &anyhow::Error) -> bool {
    error.is::<OtherFormat>()
        || error.downcast_ref::<rusqlite::Error>().is_some_and(|error| {
            matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
                || matches!(
                    error,
                    rusqlite::Error::FromSqlConversionFailure(..) | rusqlite::Error::InvalidColumnType(..)
                )
                || error.to_string().starts_with("no such table")
        })
}
