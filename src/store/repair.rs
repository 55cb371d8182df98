//! Making the index of transcripts, and making it again where it is damaged.

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Row, ToSql, params_from_iter};

use super::Store;

const RESTORE: &str = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

impl Store {
    pub(super) fn create_index(&self) -> Result<()> {
        Ok(self.db.execute_batch(include_str!("index.sql"))?)
    }

    /// A query on the index, which is repaired if it turns out to be damaged.
    pub(super) fn indexed<T>(
        &self,
        sql: &str,
        params: &[&dyn ToSql],
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.all(sql, params, read).or_else(|error| {
            if self.db.is_autocommit() && self.repair_index()? { self.all(sql, params, read) } else { Err(error) }
        })
    }

    /// Returns whether the index was damaged. If its rows are lost, the transcripts are read again. Nothing
    /// else in the store is touched.
    pub fn repair_index(&self) -> Result<bool> {
        if self
            .all("PRAGMA integrity_check(files)", [], |row| row.get::<_, String>(0))
            .is_ok_and(|found| found == ["ok"])
        {
            return Ok(false);
        }
        let values = |row: &Row| (0..row.as_ref().column_count()).map(|column| row.get(column)).collect();
        let rows: Vec<Vec<Value>> = self.all("SELECT * FROM files NOT INDEXED", [], values).unwrap_or_default();
        // SQLite cannot drop a table whose pages it cannot walk, so the table is only unlisted.
        self.atomically(|| {
            let version: i64 = self.db.pragma_query_value(None, "schema_version", |row| row.get(0))?;
            self.db.execute_batch("PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE tbl_name = 'files'")?;
            self.db.pragma_update(None, "schema_version", version + 1)?;
            self.db.execute_batch("PRAGMA writable_schema = RESET")?;
            self.create_index()?;
            rows.iter().try_for_each(|row| self.execute(RESTORE, params_from_iter(row)).map(drop))
        })?;
        Ok(true)
    }
}
