//! Which session goes on with the work of which.

use std::ops::RangeInclusive;

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::{Name, count};
use crate::model::{ContextId, Millis};

const LAST_ROW_COPIED: &str = "last_row_copied";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LinkKind {
    /// A rewritten copy of the parent's transcript.
    Copy,
    /// A new session that inherited the parent's memory.
    Handoff,
    /// The client's own fork of a conversation that we had changed. Both go on.
    Fork,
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

/// A session and those whose work it goes on with. Every list here is newest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lineage {
    session: String,
    /// The link that made the session, then the one that made its parent, and so on.
    pub links: Vec<Link>,
}

impl Lineage {
    /// The link that made the session.
    pub fn origin(&self) -> Option<&Link> {
        self.links.first()
    }

    /// The turns that the session inherited.
    pub fn turns_before(&self) -> u32 {
        self.origin().map_or(0, |link| link.turns_before)
    }

    /// The session and all that it descends from.
    pub fn sessions(&self) -> Vec<String> {
        self.sessions_along(&self.links)
    }

    pub fn is_copy(&self) -> bool {
        !self.copy_links().is_empty()
    }

    /// The links back to the last hand-off, which all join copies of one conversation.
    pub fn copy_links(&self) -> &[Link] {
        let copies = self.links.iter().take_while(|link| link.kind == LinkKind::Copy).count();
        &self.links[..copies]
    }

    /// The links back to the last hand-off, through forks too: all that its conversation was made from.
    pub fn conversation_links(&self) -> &[Link] {
        let count = self.links.iter().take_while(|link| link.kind != LinkKind::Handoff).count();
        &self.links[..count]
    }

    /// The sessions that this one is a copy of.
    pub fn originals(&self) -> impl DoubleEndedIterator<Item = &String> + Clone {
        self.copy_links().iter().map(|link| &link.parent)
    }

    pub fn session_and_originals(&self) -> Vec<String> {
        self.sessions_along(self.copy_links())
    }

    fn sessions_along(&self, links: &[Link]) -> Vec<String> {
        let parents = links.iter().map(|link| link.parent.clone());
        std::iter::once(self.session.clone()).chain(parents).collect()
    }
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
        let inherit = "INSERT OR IGNORE INTO turns SELECT ?1, agent, number, key, time, rewound, line, items
                       FROM turns WHERE session = ?2 AND agent = '' AND number <= ?3";
        self.execute(inherit, params![child, parent, turns_before]).map(drop)
    }

    /// Notes the row that a copy's original ended with. A rewind leaves no trace in a transcript until the next prompt.
    pub fn set_last_row_copied(&self, copy: &str, row: Option<&str>) -> Result<()> {
        self.set_setting(copy, LAST_ROW_COPIED, row)
    }

    pub fn last_row_copied(&self, copy: &str) -> Result<Option<String>> {
        self.setting(copy, LAST_ROW_COPIED)
    }

    pub fn lineage(&self, session: &str) -> Result<Lineage> {
        let mut links: Vec<Link> = Vec::new();
        loop {
            let child = links.last().map_or(session, |link| &link.parent);
            match self.all("SELECT * FROM links WHERE child = ?1", [child], read_link)?.pop() {
                Some(link) if !links.contains(&link) => links.push(link),
                _ => return Ok(Lineage { session: session.to_owned(), links }),
            }
        }
    }

    /// A subagent starts afresh, whatever its session descends from.
    pub fn lineage_of(&self, context: &ContextId) -> Result<Lineage> {
        if context.is_subagent() {
            return Ok(Lineage { session: context.session.clone(), links: Vec::new() });
        }
        self.lineage(&context.session)
    }

    /// The sessions that we changed, wrote or handed memory to in this span of time, oldest first.
    pub fn sessions_changed(&self, span: RangeInclusive<Millis>) -> Result<Vec<String>> {
        let sql = "SELECT session FROM (SELECT session, time FROM receipts UNION ALL SELECT child, time FROM links)
                   WHERE time BETWEEN ?1 AND ?2 GROUP BY session ORDER BY max(time)";
        self.all(sql, [span.start(), span.end()], |row| row.get(0))
    }

    /// Newest first.
    pub fn copies_of(&self, session: &str) -> Result<Vec<Link>> {
        self.all("SELECT * FROM links WHERE parent = ?1 AND kind = 'copy' ORDER BY time DESC", [session], read_link)
    }
}
