//! SQLite: all SQL, the migrations and the blobs. Several processes use one store at once.

pub mod archives;
mod columns;
mod disk;
mod files;
pub mod forget;
mod items;
mod ledger;
mod lineage;
mod memory;
mod migrate;
mod network;
mod open;
mod receipts;
mod repair;
pub mod search;
mod settings;
pub mod spend;

use anyhow::{Context, Result};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use files::{IndexedFile, Stamp};
pub use items::{Listed, Owner, StoredItem};
pub use lineage::{Lineage, Link, LinkKind};
pub use open::{FILE_NAME, create_private_dir};
pub use receipts::{Receipt, ReceiptState, Route};

pub struct Store {
    db: Connection,
    path: std::path::PathBuf,
}

/// What SQLite reported, without the statement or its values.
pub fn sqlite_cause(error: &anyhow::Error) -> Option<String> {
    Some(error.downcast_ref::<rusqlite::Error>()?.sqlite_error()?.to_string())
}

/// A quota or a limit on file size shows as an I/O error.
pub fn is_out_of_space(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen))
}

impl Store {
    /// Runs `work` as one transaction that is on the disk when this returns. For what cannot be read
    /// again from a transcript.
    pub fn durably<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.pragma_update(None, "synchronous", "FULL")?;
        let outcome = self.atomically(work);
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        outcome
    }

    /// Runs `work` as one transaction. A power cut may undo it, but never in part.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let cannot_write = || format!("cannot write to the store {}", self.path.display());
        let transaction =
            Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate).with_context(cannot_write)?;
        let value = work()
            .map_err(|error| if error.is::<rusqlite::Error>() { error.context(cannot_write()) } else { error })?;
        transaction.commit().with_context(cannot_write)?;
        Ok(value)
    }

    /// For a connection that stays open: the system's own cache serves it nearly as well.
    pub fn cache_little(&self) -> Result<()> {
        Ok(self.db.pragma_update(None, "cache_size", -128)?)
    }

    /// For a large write, whose index pages would otherwise be written and read back over and over. Memory is taken
    /// only as pages are used.
    pub fn with_large_cache<T>(&self, kibibytes: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let usual: i64 = self.db.pragma_query_value(None, "cache_size", |row| row.get(0))?;
        self.db.pragma_update(None, "cache_size", usual - kibibytes as i64)?;
        let outcome = work();
        self.db.pragma_update(None, "cache_size", usual)?;
        outcome
    }

    /// From now on a write fails at once where another process holds the lock.
    pub fn never_wait(&self) -> Result<()> {
        Ok(self.db.busy_timeout(std::time::Duration::ZERO)?)
    }

    /// The first damage that SQLite finds in the file.
    pub fn damage(&self) -> Result<Option<String>> {
        let found: Vec<String> = self.all("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        Ok(found.first().filter(|found| *found != "ok").map(|found| crate::model::one_line(found, 120)))
    }

    /// Changes whenever another connection commits.
    pub fn revision(&self) -> Result<i64> {
        Ok(self.db.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// The rows of a query, each made by `read`.
    fn all<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn execute(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }
}
