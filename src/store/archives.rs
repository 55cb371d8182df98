//! Whole files of the client's, kept past its clean-up.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use rusqlite::params;
use serde::Serialize;

use super::Store;
use super::columns::count;
use super::items::decompress;
use crate::model::Millis;

/// A transcript only grows, so archiving it again finds all parts but the last already stored.
const PART_BYTES: u64 = 4 << 20;
const ZSTD_LEVEL: i32 = 9;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Archive {
    pub session: String,
    pub project: String,
    /// Where it is resumed from.
    #[serde(skip)]
    pub folder: String,
    /// The config folder that its files were in.
    pub root: String,
    /// The time of its first record.
    pub started: Millis,
    pub files: u64,
    pub bytes: u64,
}

impl Store {
    /// Oldest first.
    pub fn archives(&self) -> Result<Vec<Archive>> {
        let sql =
            "SELECT session, project, root, min(started), count(DISTINCT path) AS files, sum(bytes) AS size, folder
                   FROM archives GROUP BY session ORDER BY 4, 1";
        self.all(sql, [], |row| {
            Ok(Archive {
                session: row.get(0)?,
                project: row.get(1)?,
                folder: row.get("folder")?,
                root: row.get(2)?,
                started: row.get(3)?,
                files: count(row, "files")?,
                bytes: count(row, "size")?,
            })
        })
    }

    /// Each path with the length of its file.
    pub fn archived_files(&self, session: &str) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT path, sum(bytes) AS size FROM archives WHERE session = ?1 GROUP BY path";
        self.all(sql, [session], |row| Ok((row.get(0)?, count(row, "size")?)))
    }

    /// Compresses outside any transaction, so that a long file never keeps other processes from writing.
    pub fn archive_file(&self, archive: &Archive, path: &str, mut file: impl Read) -> Result<()> {
        let Archive { session, project, folder, root, started, .. } = archive;
        let mut parts = Vec::new();
        while parts.last().is_none_or(|(_, bytes, _)| *bytes == PART_BYTES) {
            let mut content = Vec::new();
            let bytes = file.by_ref().take(PART_BYTES).read_to_end(&mut content)? as u64;
            parts.push((blake3::hash(&content), bytes, zstd::bulk::compress(&content, ZSTD_LEVEL)?));
        }
        self.durably(|| {
            let sql = "DELETE FROM archives WHERE session = ?1 AND path = ?2 RETURNING blob";
            let replaced: Vec<[u8; 32]> = self.all(sql, [session, path], |row| row.get(0))?;
            for (part, (hash, bytes, data)) in (0u32..).zip(&parts) {
                self.execute("INSERT OR IGNORE INTO blobs VALUES (?1, ?2)", params![hash.as_bytes(), data])?;
                self.execute(
                    "INSERT INTO archives VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                    params![session, project, root, path, part, hash.as_bytes(), *bytes as i64, started, folder],
                )?;
            }
            let is_kept = |old: &[u8; 32]| parts.iter().any(|(hash, ..)| hash == old);
            if replaced.iter().all(is_kept) { Ok(()) } else { self.remove_unused_blobs() }
        })
    }

    pub fn read_archived(&self, session: &str, path: &str, mut out: impl Write) -> Result<()> {
        let sql = "SELECT blob, data FROM archives LEFT JOIN blobs ON hash = blob
                   WHERE session = ?1 AND path = ?2 ORDER BY part";
        let mut query = self.db.prepare(sql)?;
        let mut parts = query.query([session, path])?;
        while let Some(part) = parts.next()? {
            let data = part.get_ref(1)?.as_blob().unwrap_or_default();
            out.write_all(&decompress(data, part.get(0)?).context("the archive is damaged")?)?;
        }
        Ok(())
    }

    pub(super) fn remove_unused_blobs(&self) -> Result<()> {
        let sql = "DELETE FROM blobs WHERE hash NOT IN (SELECT blob FROM items UNION SELECT blob FROM archives)";
        self.execute(sql, []).map(drop)
    }
}
