//! What spending keeps in the store.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::params;

use super::Store;
use super::columns::count;
use super::files::{IN_ROOTS, as_json};
use crate::model::ContextId;
use crate::replay::Depth;
use crate::transcript::writes_summary;

/// A trace names files and commands, so a forgotten session gets none.
const REMEMBERED: &str = "files.session NOT IN (SELECT session FROM forgotten)";

/// A transcript that has a trace, or is to get one.
#[derive(Debug, Clone)]
pub struct Traceable {
    pub path: PathBuf,
    pub session: String,
    pub agent: Option<String>,
    /// A subagent in which the client wrote a compaction summary.
    pub is_compaction: bool,
    pub size: u64,
    pub is_current: bool,
    /// The state of the file, and the version of the program that sizes its items.
    stamp: String,
}

impl Store {
    /// In the order of their sessions.
    pub fn traceable(&self, roots: &[PathBuf], format: u32, depth: Depth) -> Result<Vec<Traceable>> {
        let sql = format!(
            "SELECT path, files.session, agent, size, concat_ws(' ', ?2, ?3, size, modified, ?4), stamp
             FROM files LEFT JOIN traces USING (path)
             WHERE {IN_ROOTS} AND {REMEMBERED} ORDER BY 2, 1"
        );
        // A deeper trace serves a shallower purpose too.
        let suffix = (depth == Depth::Replay).then_some("replay");
        self.all(&sql, params![as_json(roots), env!("CARGO_PKG_VERSION"), format, suffix], |row| {
            let (stamp, traced): (String, Option<String>) = (row.get(4)?, row.get(5)?);
            let agent: Option<String> = row.get(2)?;
            Ok(Traceable {
                path: row.get::<_, String>(0)?.into(),
                session: row.get(1)?,
                is_compaction: agent.as_deref().is_some_and(writes_summary),
                agent,
                size: count(row, "size")?,
                is_current: traced
                    .is_some_and(|traced| traced == stamp || traced.strip_suffix(" replay") == Some(&stamp)),
                stamp,
            })
        })
    }

    pub fn trace(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        Ok(self.all("SELECT data FROM traces WHERE path = ?1", [path.to_string_lossy()], |row| row.get(0))?.pop())
    }

    /// Saves nothing for a file that has left the index meanwhile.
    pub fn save_trace(&self, file: &Traceable, data: &[u8]) -> Result<()> {
        let sql = format!(
            "INSERT OR REPLACE INTO traces SELECT path, session, ?2, ?3 FROM files WHERE path = ?1 AND {REMEMBERED}"
        );
        self.execute(&sql, params![file.path.to_string_lossy(), file.stamp, data]).map(drop)
    }

    /// The contexts that we have changed at some time, and the copies in which they go on.
    pub fn rewritten_contexts(&self) -> Result<Vec<ContextId>> {
        let sql = "SELECT session, nullif(agent, '') FROM receipts WHERE state != 'failed'
                   UNION SELECT child, NULL FROM links WHERE kind = 'copy'";
        self.all(sql, [], |row| Ok(ContextId { session: row.get(0)?, agent: row.get(1)? }))
    }
}
