//! What the index has read, and how far.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::Index;
use crate::store::columns::{Json, Name};
use crate::transcript::Cursor;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Transcript,
    /// A session's items that only the store still has.
    Items,
    Summaries,
    Facts,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub origin: Origin,
    /// Unique within its origin. A transcript's is its path.
    pub name: String,
    /// Empty for facts that came from no session.
    pub session: String,
    pub agent: Option<String>,
    pub project: String,
    /// Changes whenever the source does.
    pub stamp: String,
}

/// Where reading a transcript goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub cursor: Cursor,
    /// Where the newest turn starts, and the number of the one before. None while that is the first.
    pub last_turn: Option<(u64, u32)>,
}

pub(super) fn read_source(row: &Row) -> rusqlite::Result<Source> {
    Ok(Source {
        origin: row.get::<_, Name<_>>("origin")?.0,
        name: row.get("name")?,
        session: row.get("session")?,
        agent: row.get("agent")?,
        project: row.get("project")?,
        stamp: row.get("stamp")?,
    })
}

impl Index {
    pub fn sources(&self) -> Result<Vec<Source>> {
        self.sources_where("true", [])
    }

    /// Those that are no transcripts.
    pub fn kept_sources(&self) -> Result<Vec<Source>> {
        self.sources_where("origin IN ('items', 'summaries', 'facts')", [])
    }

    pub fn transcript_source(&self, path: &str) -> Result<Option<Source>> {
        Ok(self.sources_where("origin = 'transcript' AND name = ?1", [path])?.pop())
    }

    /// By path. Every search asks for all of these, so it gets no more than it needs.
    pub fn transcript_stamps(&self) -> Result<HashMap<String, String>> {
        let sql = "SELECT name, stamp FROM sources NOT INDEXED WHERE origin = 'transcript'";
        Ok(self.0.all(sql, [], |row| row.try_into())?.into_iter().collect())
    }

    fn sources_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Source>> {
        let sql = format!("SELECT origin, name, session, agent, project, stamp FROM sources WHERE {condition}");
        self.0.all(&sql, params, read_source)
    }

    pub fn position(&self, source: &Source) -> Result<Position> {
        let sql = "SELECT position FROM sources WHERE origin = ?1 AND name = ?2";
        let found = self.0.all(sql, params![Name(source.origin), source.name], |row| row.get::<_, Json<_>>(0));
        Ok(found?.pop().map(|position| position.0).unwrap_or_default())
    }

    /// Returns the source's id.
    pub fn save_source(&self, source: &Source, position: Position) -> Result<i64> {
        let Source { origin, name, session, agent, project, stamp } = source;
        // No RETURNING: that makes FTS5 write out a segment for every source.
        self.0.execute(
            "INSERT INTO sources VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET stamp = ?6, position = ?7",
            params![Name(origin), name, session, agent, project, stamp, Json(position)],
        )?;
        Ok(self.source_id(source)?.unwrap_or_default())
    }

    /// What the store keeps of the session is looked at again, because it may now be the only copy.
    pub fn remove_source(&self, source: &Source) -> Result<()> {
        let Some(id) = self.source_id(source)? else { return Ok(()) };
        self.remove_documents("source = ?1", params![id])?;
        self.0.execute("DELETE FROM sources WHERE id = ?1", [id])?;
        self.0.execute("UPDATE sources SET stamp = '' WHERE session = ?1 AND origin = 'items'", [&source.session])?;
        Ok(())
    }

    fn source_id(&self, source: &Source) -> Result<Option<i64>> {
        let sql = "SELECT id FROM sources WHERE origin = ?1 AND name = ?2";
        Ok(self.0.all(sql, params![Name(source.origin), source.name], |row| row.get(0))?.pop())
    }
}
