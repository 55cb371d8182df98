//! The things that a search can find.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::{Row, ToSql, params};

use super::matches::{project_token, session_token};
use super::sources::read_source;
use super::{Index, Source};
use crate::model::{ItemId, Kind, Millis};
use crate::store::columns::{Name, count};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    pub item: ItemId,
    pub turn: u32,
    pub time: Millis,
    pub kind: Kind,
    pub label: String,
    /// Where its record starts, if it stands in a transcript.
    pub offset: u64,
    /// The length of its text.
    pub bytes: u64,
}

/// Tokens, each followed by a space. No token holds ASCII punctuation.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tokenised {
    pub text: String,
    /// Other forms of the same words: the parts of identifiers, and stems.
    pub parts: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Indexed {
    pub id: i64,
    pub source: Source,
    pub document: Document,
}

fn read_indexed(row: &Row) -> rusqlite::Result<Indexed> {
    let document = Document {
        item: row.get("item")?,
        turn: row.get("turn")?,
        time: row.get("time")?,
        kind: row.get::<_, Name<_>>("kind")?.0,
        label: row.get("label")?,
        offset: count(row, "offset")?,
        bytes: count(row, "bytes")?,
    };
    Ok(Indexed { id: row.get(0)?, source: read_source(row)?, document })
}

impl Index {
    /// `id` is what [`Self::save_source`] returned for `source`.
    pub fn add_documents(&self, id: i64, source: &Source, documents: &[(Document, Tokenised)]) -> Result<()> {
        let scope = format!("{} {}", project_token(&source.project), session_token(&source.session));
        for (Document { item, turn, time, kind, label, offset, bytes }, tokens) in documents {
            self.0.execute(
                "INSERT INTO documents VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![id, item, turn, time, Name(kind), label, *offset as i64, *bytes as i64],
            )?;
            self.0.execute(
                "INSERT INTO words (rowid, text, parts, scope) VALUES (?1, ?2, ?3, ?4)",
                params![self.0.db.last_insert_rowid(), tokens.text, tokens.parts, scope],
            )?;
        }
        Ok(())
    }

    pub fn document(&self, id: i64) -> Result<Option<Indexed>> {
        Ok(self.documents_where("documents.id = ?1", [id])?.pop())
    }

    /// Everywhere that an item stands.
    pub fn places_of(&self, item: ItemId) -> Result<Vec<Indexed>> {
        self.documents_where("item = ?1", [item])
    }

    pub fn items_of_session(&self, session: &str) -> Result<HashSet<ItemId>> {
        let sql = "SELECT item FROM documents JOIN sources ON sources.id = source WHERE session = ?1";
        Ok(self.0.all(sql, [session], |row| row.get(0))?.into_iter().collect())
    }

    /// Removes the documents of the source `id` that are not among `items`.
    pub fn retain_documents(&self, id: i64, items: &[ItemId]) -> Result<()> {
        let items = crate::store::columns::Json(items.iter().map(|item| item.number()).collect::<Vec<_>>());
        self.remove_documents("source = ?1 AND item NOT IN (SELECT value FROM json_each(?2))", params![id, items])
    }

    pub(super) fn documents_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Indexed>> {
        let sql = format!("SELECT * FROM documents JOIN sources ON sources.id = source WHERE {condition}");
        self.0.all(&sql, params, read_indexed)
    }

    pub(super) fn remove_documents(&self, condition: &str, params: &[&dyn ToSql]) -> Result<()> {
        let chosen = format!("SELECT id FROM documents WHERE {condition}");
        self.0.execute(&format!("DELETE FROM words WHERE rowid IN ({chosen})"), params)?;
        self.0.execute(&format!("DELETE FROM vectors WHERE document IN ({chosen})"), params)?;
        self.0.execute(&format!("DELETE FROM documents WHERE {condition}"), params).map(drop)
    }
}
