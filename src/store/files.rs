//! The index of transcripts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Row, ToSql, params, params_from_iter};

use super::Store;
use super::columns::{Json, count};
use crate::model::ContextId;
use crate::transcript::{Digest, Found, Spent, TranscriptFile};

#[derive(Debug, Clone, PartialEq)]
pub struct IndexedFile {
    pub file: TranscriptFile,
    /// For a subagent, its parent.
    pub session: String,
    pub digest: Digest,
}

impl IndexedFile {
    pub fn context(&self) -> ContextId {
        ContextId { session: self.session.clone(), agent: self.file.agent.clone() }
    }
}

/// What a file looked like when it was last read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified_nanos: i64,
    pub bad_lines: u64,
}

impl Stamp {
    pub fn matches(&self, found: &Found) -> bool {
        (self.size, self.modified_nanos) == (found.size, found.modified_nanos)
    }
}

fn read_stamp(row: &Row) -> rusqlite::Result<Stamp> {
    Ok(Stamp { size: count(row, "size")?, modified_nanos: row.get("modified")?, bad_lines: count(row, "bad_lines")? })
}

/// A damaged digest reads as an empty one, so its file is read again from the start.
fn read_file(row: &Row) -> rusqlite::Result<IndexedFile> {
    let session: String = row.get("session")?;
    let file = TranscriptFile {
        path: row.get::<_, String>("path")?.into(),
        root: row.get::<_, String>("root")?.into(),
        session: Some(session.clone()),
        agent: row.get("agent")?,
    };
    Ok(IndexedFile {
        file,
        session,
        digest: row.get::<_, Json<Digest>>("digest").map(|digest| digest.0).unwrap_or_default(),
    })
}

pub(super) fn as_json(roots: &[PathBuf]) -> Json<Vec<std::borrow::Cow<'_, str>>> {
    Json(roots.iter().map(|root| root.to_string_lossy()).collect())
}

const SAVE: &str = "INSERT OR REPLACE INTO files VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
pub(super) const IN_ROOTS: &str = "root IN (SELECT value FROM json_each(?1))";

impl Store {
    pub fn stamps(&self, roots: &[PathBuf]) -> Result<HashMap<String, Stamp>> {
        let sql = format!("SELECT path, size, modified, bad_lines FROM files WHERE {IN_ROOTS} AND digest LIKE '{{%}}'");
        Ok(self
            .indexed(&sql, params![as_json(roots)], |row| Ok((row.get(0)?, read_stamp(row)?)))?
            .into_iter()
            .collect())
    }

    pub fn file(&self, path: &Path) -> Result<Option<(IndexedFile, Stamp)>> {
        let found = self.indexed("SELECT * FROM files WHERE path = ?1", params![path.to_string_lossy()], |row| {
            Ok((read_file(row)?, read_stamp(row)?))
        });
        Ok(found?.pop())
    }

    /// Main transcripts, most recently active first.
    pub fn recent_sessions(&self, roots: &[PathBuf], limit: usize) -> Result<Vec<IndexedFile>> {
        let sql = format!(
            "SELECT * FROM files WHERE agent IS NULL AND {IN_ROOTS} ORDER BY last_activity DESC, path LIMIT ?2"
        );
        self.indexed(&sql, params![as_json(roots), i64::try_from(limit).unwrap_or(-1)], read_file)
    }

    /// Main transcripts whose id starts with `prefix`, most recently active first.
    pub fn sessions_starting(&self, roots: &[PathBuf], prefix: &str) -> Result<Vec<IndexedFile>> {
        let sql = format!(
            "SELECT * FROM files INDEXED BY files_by_session WHERE session >= ?2 AND session < ?2 || char(1114111)
             AND agent IS NULL AND {IN_ROOTS} ORDER BY last_activity DESC"
        );
        self.indexed(&sql, params![as_json(roots), prefix], read_file)
    }

    pub fn subagents(&self, session: &str) -> Result<Vec<IndexedFile>> {
        self.indexed(
            "SELECT * FROM files WHERE session = ?1 AND agent IS NOT NULL ORDER BY last_activity, path",
            params![session],
            read_file,
        )
    }

    /// Every transcript, subagents included.
    pub fn files(&self, roots: &[PathBuf]) -> Result<Vec<IndexedFile>> {
        self.indexed(&format!("SELECT * FROM files WHERE {IN_ROOTS} ORDER BY path"), params![as_json(roots)], read_file)
    }

    /// Call it inside a transaction, so that the charges and the offset are committed together.
    pub fn save_file(&self, found: &Found, indexed: &IndexedFile, spent: &[Spent]) -> Result<()> {
        let IndexedFile { file, session, digest } = indexed;
        self.execute(
            SAVE,
            params![
                file.path.to_string_lossy(),
                file.root.to_string_lossy(),
                session,
                file.agent,
                found.size as i64,
                found.modified_nanos,
                digest.cursor.bad_lines as i64,
                digest.last_activity,
                Json(digest)
            ],
        )?;
        spent.iter().try_for_each(|spent| self.add_charges(indexed, spent))
    }

    /// A query on the index, which is repaired if it turns out to be damaged.
    fn indexed<T>(&self, sql: &str, params: &[&dyn ToSql], read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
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
            self.db.execute_batch(super::open::INDEX)?;
            rows.iter().try_for_each(|row| self.execute(SAVE, params_from_iter(row)).map(drop))
        })?;
        Ok(true)
    }

    /// The file's charges stay in the ledger.
    pub fn remove_file(&self, path: &Path) -> Result<()> {
        self.execute("DELETE FROM files WHERE path = ?1", [path.to_string_lossy()]).map(drop)
    }
}
