//! Asking FTS5. Expressions come from the `search` module, which makes them of its own tokens alone.

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::{Index, Source, Tokenised};
use crate::model::Kind;
use crate::store::columns::{Json, Name};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Within {
    Sessions(Vec<String>),
    Project(String),
    Everything,
}

impl Within {
    pub fn holds(&self, source: &Source) -> bool {
        match self {
            Self::Sessions(sessions) => sessions.contains(&source.session),
            Self::Project(project) => source.project == *project,
            Self::Everything => true,
        }
    }

    /// The scope is a token of every document, so FTS5 skips the others without looking at them.
    fn narrow(&self, expression: &str) -> String {
        let tokens = match self {
            Self::Sessions(sessions) => sessions.iter().map(|session| session_token(session)).collect(),
            Self::Project(project) => vec![project_token(project)],
            Self::Everything => return expression.to_owned(),
        };
        format!("({expression}) AND ({})", tokens.join(" OR "))
    }
}

pub(super) fn session_token(session: &str) -> String {
    scope_token('§', session)
}

pub(super) fn project_token(project: &str) -> String {
    scope_token('¶', project)
}

/// No text yields such a token, because a symbol is always a token by itself.
fn scope_token(symbol: char, name: &str) -> String {
    format!("{symbol}{}", &blake3::hash(name.as_bytes()).to_hex()[..16])
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    pub id: i64,
    /// BM25. More is better.
    pub score: f64,
    pub kind: Kind,
}

impl Index {
    /// The last `limit` documents that match. If there are `kinds`, only those of one of them.
    pub fn matches(&self, expression: &str, within: &Within, kinds: &[Kind], limit: u32) -> Result<Vec<Match>> {
        let sql = "SELECT words.rowid, -bm25(words, 1, 1, 0), kind FROM words CROSS JOIN documents ON id = words.rowid
                   WHERE words MATCH ?1 AND (?3 = '[]' OR kind IN (SELECT value FROM json_each(?3)))
                   ORDER BY words.rowid DESC LIMIT ?2";
        let read = |row: &Row| Ok(Match { id: row.get(0)?, score: row.get(1)?, kind: row.get::<_, Name<_>>(2)?.0 });
        self.0.all(sql, params![within.narrow(expression), limit, Json(kinds)], read)
    }

    /// Counts no further than `limit`.
    pub fn count_matches(&self, expression: &str, within: &Within, limit: u32) -> Result<u32> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ?1 LIMIT ?2)";
        Ok(self.0.all(sql, params![within.narrow(expression), limit], |row| row.get(0))?.pop().unwrap_or_default())
    }
}

/// Ranks texts that are in no index: the places of those that match, with their scores, best first.
pub fn rank(texts: impl Iterator<Item = Tokenised>, expression: &str) -> Result<Vec<(usize, f64)>> {
    let db = Connection::open_in_memory()?;
    db.execute_batch("CREATE VIRTUAL TABLE words USING fts5 (text, parts, content = '', tokenize = ascii); BEGIN")?;
    let mut insert = db.prepare("INSERT INTO words (rowid, text, parts) VALUES (?1, ?2, ?3)")?;
    for (place, tokens) in (0u32..).zip(texts) {
        insert.execute(params![place, tokens.text, tokens.parts])?;
    }
    let mut select = db.prepare("SELECT rowid, -rank FROM words WHERE words MATCH ?1 ORDER BY rank")?;
    let ranked = select.query_map([expression], |row| Ok((row.get::<_, u32>(0)? as usize, row.get(1)?)))?;
    Ok(ranked.collect::<Result<_, _>>()?)
}
