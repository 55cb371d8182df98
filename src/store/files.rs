//! The index of transcripts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use rusqlite::{Row, ToSql, params};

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

/// Tells which version of the reader a digest is from. The rows of another are read again from their transcripts.
/// A new field changes it by itself; raise `MEANING` when the same fields would get other values.
static READER: LazyLock<i64> = LazyLock::new(|| {
    const MEANING: u32 = 1;
    let shape = format!("{MEANING} {:?}", Digest::default());
    blake3::hash(shape.as_bytes()).as_bytes()[..4].iter().fold(0, |number, byte| number << 8 | i64::from(*byte))
});

/// Matches no file.
const STALE: Stamp = Stamp { size: 0, modified_nanos: -1, bad_lines: 0 };

const STAMP_COLUMNS: &str = "path, size, modified, bad_lines, reader";
const FILE_COLUMNS: &str = "path, size, modified, bad_lines, reader, root, session, agent, project, title, digest";

fn read_stamp(row: &Row) -> rusqlite::Result<Stamp> {
    if row.get::<_, i64>(4)? != *READER {
        return Ok(STALE);
    }
    Ok(Stamp { size: count(row, 1)?, modified_nanos: row.get(2)?, bad_lines: count(row, 3)? })
}

/// A digest that cannot be read is an empty one with a stale stamp, so its file is read again from the start.
fn read_file(row: &Row) -> rusqlite::Result<(IndexedFile, Stamp)> {
    let session: String = row.get(6)?;
    let file = TranscriptFile {
        path: row.get::<_, String>(0)?.into(),
        root: row.get::<_, String>(5)?.into(),
        session: Some(session.clone()),
        agent: row.get(7)?,
    };
    let stamp = read_stamp(row)?;
    let packed = row.get_ref(10)?.as_blob().ok().filter(|_| stamp != STALE);
    let Some(mut digest) = packed.and_then(|packed| postcard::from_bytes::<Digest>(packed).ok()) else {
        return Ok((IndexedFile { file, session, digest: Digest::default() }, STALE));
    };
    digest.project = row.get(8)?;
    digest.title = row.get(9)?;
    Ok((IndexedFile { file, session, digest }, stamp))
}

pub(super) fn as_json(roots: &[PathBuf]) -> Json<Vec<std::borrow::Cow<'_, str>>> {
    Json(roots.iter().map(|root| root.to_string_lossy()).collect())
}

/// A title is often the first prompt, so a forgotten session's is never written.
const SAVE: &str = "INSERT OR REPLACE INTO files VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
                    iif(?3 IN (SELECT session FROM forgotten), '', ?10), ?11, ?12)";
pub(super) const IN_ROOTS: &str = "root IN (SELECT value FROM json_each(?1))";

impl Store {
    pub fn stamps(&self, roots: &[PathBuf]) -> Result<HashMap<String, Stamp>> {
        let sql = format!("SELECT {STAMP_COLUMNS} FROM files WHERE {IN_ROOTS}");
        let stamps = self.indexed(&sql, params![as_json(roots)], |row| Ok((row.get(0)?, read_stamp(row)?)))?;
        Ok(stamps.into_iter().collect())
    }

    pub fn file(&self, path: &Path) -> Result<Option<(IndexedFile, Stamp)>> {
        let sql = format!("SELECT {FILE_COLUMNS} FROM files WHERE path = ?1");
        Ok(self.indexed(&sql, params![path.to_string_lossy()], read_file)?.pop())
    }

    /// Main transcripts, most recently active first.
    pub fn recent_sessions(&self, roots: &[PathBuf], limit: usize) -> Result<Vec<IndexedFile>> {
        let clauses = format!("WHERE agent IS NULL AND {IN_ROOTS} ORDER BY last_activity DESC, path LIMIT ?2");
        self.select_files(&clauses, params![as_json(roots), i64::try_from(limit).unwrap_or(-1)])
    }

    /// Main transcripts whose id starts with `prefix`, most recently active first.
    pub fn sessions_starting(&self, roots: &[PathBuf], prefix: &str) -> Result<Vec<IndexedFile>> {
        let clauses = format!(
            "INDEXED BY files_by_session WHERE session >= ?2 AND session < ?2 || char(1114111)
             AND agent IS NULL AND {IN_ROOTS} ORDER BY last_activity DESC"
        );
        self.select_files(&clauses, params![as_json(roots), prefix])
    }

    /// The id of a project's most recently active session.
    pub fn newest_session_in(&self, roots: &[PathBuf], project: &str) -> Result<Option<String>> {
        let sql = format!(
            "SELECT session FROM files WHERE agent IS NULL AND project = ?2 AND {IN_ROOTS}
             ORDER BY last_activity DESC, path LIMIT 1"
        );
        Ok(self.indexed(&sql, params![as_json(roots), project], |row| row.get(0))?.pop())
    }

    /// By session.
    pub fn titles(&self, roots: &[PathBuf]) -> Result<HashMap<String, String>> {
        let sql =
            format!("SELECT session, max(title) FROM files NOT INDEXED WHERE agent IS NULL AND {IN_ROOTS} GROUP BY 1");
        let titles = self.indexed(&sql, params![as_json(roots)], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(titles.into_iter().collect())
    }

    /// Each once, though a move may have left its transcript in two folders.
    pub fn subagents(&self, session: &str) -> Result<Vec<IndexedFile>> {
        let clauses = "WHERE session = ?1 AND agent IS NOT NULL ORDER BY last_activity DESC, path DESC";
        let mut files = self.select_files(clauses, params![session])?;
        let mut seen = HashSet::new();
        files.retain(|indexed| seen.insert(indexed.file.agent.clone()));
        files.reverse();
        Ok(files)
    }

    /// Every transcript, subagents included.
    pub fn files(&self, roots: &[PathBuf]) -> Result<Vec<IndexedFile>> {
        self.select_files(&format!("WHERE {IN_ROOTS} ORDER BY path"), params![as_json(roots)])
    }

    fn select_files(&self, clauses: &str, params: &[&dyn ToSql]) -> Result<Vec<IndexedFile>> {
        let files = self.indexed(&format!("SELECT {FILE_COLUMNS} FROM files {clauses}"), params, read_file)?;
        // The scan looks only at stamps, and would never notice a damaged digest.
        for (indexed, _) in files.iter().filter(|(_, stamp)| *stamp == STALE) {
            let sql = "UPDATE files SET reader = -1 WHERE path = ?1 AND reader = ?2";
            self.execute(sql, params![indexed.file.path.to_string_lossy(), *READER])?;
        }
        Ok(files.into_iter().map(|(indexed, _)| indexed).collect())
    }

    /// Call it inside a transaction, so that the charges and the offset are committed together.
    /// `is_resumed` if part of the file had been read before.
    pub fn save_file(&self, found: &Found, indexed: &IndexedFile, spent: &[Spent], is_resumed: bool) -> Result<()> {
        let IndexedFile { file, session, digest } = indexed;
        // These two have columns of their own.
        let mut rest = digest.clone();
        let (project, title) = (rest.project.take(), std::mem::take(&mut rest.title));
        self.execute(
            SAVE,
            params![
                file.path.to_string_lossy(),
                file.root.to_string_lossy(),
                session,
                file.agent,
                found.size as i64,
                found.modified_nanos,
                digest.skipped_lines(found.size) as i64,
                digest.last_activity,
                project,
                title,
                *READER,
                postcard::to_stdvec(&rest)?
            ],
        )?;
        if let Some(project) = project.filter(|_| digest.has_moved && indexed.context().is_main()) {
            self.move_session(session, &project)?;
        }
        self.save_charges(indexed, spent, is_resumed)
    }

    /// A session that `/cd` has moved takes its costs and its stored items along.
    fn move_session(&self, session: &str, project: &str) -> Result<()> {
        for table in ["ledger", "items"] {
            let sql = format!("UPDATE {table} SET project = ?2 WHERE session = ?1 AND project != ?2");
            self.execute(&sql, [session, project])?;
        }
        Ok(())
    }

    /// The file's charges stay in the ledger.
    pub fn remove_file(&self, path: &Path) -> Result<()> {
        self.execute("DELETE FROM files WHERE path = ?1", [path.to_string_lossy()]).map(drop)
    }
}
