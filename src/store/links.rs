//! Which session goes on with the work of which.

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::{Name, count};
use crate::model::Millis;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    /// A rewritten copy of the parent's transcript.
    Copy,
    /// A new session that inherited the parent's memory.
    Handoff,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Link {
    pub child: String,
    pub parent: String,
    pub kind: LinkKind,
    pub time: Millis,
    /// How much of the parent's transcript there was.
    pub parent_bytes: u64,
    pub turns_before: u32,
}

fn read_link(row: &Row) -> rusqlite::Result<Link> {
    Ok(Link {
        child: row.get("child")?,
        parent: row.get("parent")?,
        kind: row.get::<_, Name<_>>("kind")?.0,
        time: row.get("time")?,
        parent_bytes: count(row, "parent_bytes")?,
        turns_before: row.get("turns_before")?,
    })
}

impl Store {
    /// Also gives the child the parent's stored turns.
    pub fn add_link(&self, link: &Link) -> Result<()> {
        let Link { child, parent, kind, time, parent_bytes, turns_before } = link;
        self.execute(
            "INSERT INTO links VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![child, parent, Name(kind), time, *parent_bytes as i64, turns_before],
        )?;
        let inherit = "INSERT OR IGNORE INTO turns SELECT ?1, number, key, time, rewound, line, items FROM turns WHERE session = ?2 AND number <= ?3";
        self.execute(inherit, params![child, parent, turns_before]).map(drop)
    }

    /// The link that made `session`, then the one that made its parent, and so on.
    pub fn ancestry(&self, session: &str) -> Result<Vec<Link>> {
        let mut links: Vec<Link> = Vec::new();
        loop {
            let child = links.last().map_or(session, |link| &link.parent);
            match self.all("SELECT * FROM links WHERE child = ?1", [child], read_link)?.pop() {
                Some(link) if !links.contains(&link) => links.push(link),
                _ => return Ok(links),
            }
        }
    }

    /// `session` and all that it descends from, newest first.
    pub fn chain(&self, session: &str) -> Result<Vec<String>> {
        Ok([session.to_owned()]
            .into_iter()
            .chain(self.ancestry(session)?.into_iter().map(|link| link.parent))
            .collect())
    }

    /// `session` and the originals that it is a copy of, newest first.
    pub fn line(&self, session: &str) -> Result<Vec<String>> {
        let copies = self.ancestry(session)?.into_iter().take_while(|link| link.kind == LinkKind::Copy);
        Ok([session.to_owned()].into_iter().chain(copies.map(|link| link.parent)).collect())
    }

    /// Newest first.
    pub fn copies_of(&self, session: &str) -> Result<Vec<Link>> {
        self.all("SELECT * FROM links WHERE parent = ?1 AND kind = 'copy' ORDER BY time DESC", [session], read_link)
    }
}
