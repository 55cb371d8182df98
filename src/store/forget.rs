//! Forgetting: which rows go, and leaving nothing of them in the file.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use serde::Serialize;

use super::Store;
use super::columns::{Json, count};
use crate::model::Millis;

/// What is to be forgotten.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Cut {
    /// By session, the time before which its text goes.
    pub sessions: BTreeMap<String, Millis>,
    /// Other sessions that inherited from those, each with the time before which it has only what it inherited.
    pub heirs: BTreeMap<String, Millis>,
    pub facts: Vec<i64>,
}

/// What a cut takes from the store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Loss {
    pub items: u64,
    pub tokens: u64,
    pub turns: u64,
    pub summaries: u64,
    pub facts: u64,
    pub archives: u64,
}

/// Something that the store has of a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub session: String,
    /// Empty where it does not say.
    pub project: String,
    /// When its oldest text is from.
    pub time: Option<Millis>,
    /// The path, if it is a transcript.
    pub transcript: Option<String>,
}

/// Names the parts of a [`Cut`] that is bound as `?1`, and the rows that go. A note of memory and a summary
/// retell older turns, so they go whenever they were written. A record's index has the time of its oldest call.
const CUT: &str = "WITH
    own (session, before) AS (SELECT key, value FROM json_each(?1, '$.sessions')),
    cut (session, before) AS (SELECT * FROM own UNION ALL SELECT key, value FROM json_each(?1, '$.heirs')),
    lost_items AS (SELECT items.rowid AS place, id, tokens FROM cut JOIN items USING (session)
                   WHERE time < before OR (kind = 'memory' AND label != 'index of folded tool calls')),
    lost_turns AS (SELECT turns.rowid AS place, key FROM cut JOIN turns USING (session) WHERE time < before),
    lost_summaries AS (SELECT summaries.rowid AS place FROM cut JOIN summaries USING (session) WHERE text NOT NULL
                       AND (rolling OR session IN (SELECT session FROM own) OR key IN (SELECT key FROM lost_turns))),
    lost_archives AS (SELECT DISTINCT session FROM own JOIN archives USING (session))";

/// In order. Costs and receipts hold only figures and ids, and stay. So do the savers' switches and
/// choices: without them a saver would act on a session that it was to leave alone, or break its cache.
const FORGETTING: [&str; 9] = [
    "INSERT INTO forgotten SELECT * FROM own WHERE true ON CONFLICT DO UPDATE SET before = max(before, excluded.before)",
    "UPDATE summaries SET text = NULL WHERE rowid IN (SELECT place FROM lost_summaries)",
    "DELETE FROM turns WHERE rowid IN (SELECT place FROM lost_turns)",
    "DELETE FROM items WHERE rowid IN (SELECT place FROM lost_items)",
    "DELETE FROM archives WHERE session IN lost_archives",
    "DELETE FROM facts WHERE id IN (SELECT value FROM json_each(?1, '$.facts'))",
    "DELETE FROM traces WHERE session IN (SELECT session FROM own)",
    "DELETE FROM settings WHERE name NOT IN
        ('autopilot', 'autopilot_stopped', 'lean_tools', 'deferral', 'cache_saver', 'cache_choice', 'renewals')
     AND (scope IN (SELECT session FROM own) OR value IN (SELECT json_quote(session) FROM own))",
    "UPDATE files SET title = '' WHERE session IN (SELECT session FROM own)",
];

impl Store {
    /// By session, the time before which its text has been forgotten.
    pub fn forgotten(&self) -> Result<HashMap<String, Millis>> {
        Ok(self.all("SELECT * FROM forgotten", [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// Of every session, whichever config folder it was in.
    pub fn sightings(&self) -> Result<Vec<Sighting>> {
        let sql = "
            SELECT session, iif(agent IS NULL, project, NULL), last_activity, path FROM files
            UNION ALL SELECT session, project, min(time), NULL FROM items GROUP BY session, project
            UNION ALL SELECT session, project, min(started), NULL FROM archives GROUP BY session
            UNION ALL SELECT session, NULL, min(time), NULL FROM turns GROUP BY session
            UNION ALL SELECT session, NULL, min(time), NULL FROM summaries GROUP BY session
            UNION ALL SELECT DISTINCT session, project, NULL, NULL FROM ledger WHERE NOT subagent
            UNION ALL SELECT session, NULL, NULL, NULL FROM forgotten";
        self.all(sql, [], |row| {
            let project = row.get::<_, Option<String>>(1)?.unwrap_or_default();
            Ok(Sighting { session: row.get(0)?, project, time: row.get(2)?, transcript: row.get(3)? })
        })
    }

    pub fn loss(&self, cut: &Cut) -> Result<Loss> {
        let sql = format!(
            "{CUT} SELECT count(*) AS items, coalesce(sum(tokens), 0) AS tokens,
                (SELECT count(DISTINCT key) FROM lost_turns) AS turns,
                (SELECT count(*) FROM lost_summaries) AS summaries,
                (SELECT count(*) FROM lost_archives) AS archives
             FROM (SELECT tokens FROM lost_items GROUP BY id)"
        );
        let loss = self.all(&sql, [Json(cut)], |row| {
            Ok(Loss {
                items: count(row, "items")?,
                tokens: count(row, "tokens")?,
                turns: count(row, "turns")?,
                summaries: count(row, "summaries")?,
                facts: cut.facts.len() as u64,
                archives: count(row, "archives")?,
            })
        });
        Ok(loss?.pop().unwrap_or_default())
    }

    /// Call [`Self::scrub`] afterwards.
    pub fn forget(&self, cut: &Cut) -> Result<()> {
        self.durably(|| {
            FORGETTING
                .iter()
                .try_for_each(|sql| self.execute(&format!("{CUT} {sql}"), params![Json(cut)]).map(drop))?;
            self.remove_unused_blobs()
        })
    }

    /// Rewrites the file and empties its log, because SQLite leaves deleted rows readable in both.
    pub fn scrub(&self) -> Result<()> {
        let scrub = || {
            self.db.execute_batch("VACUUM")?;
            let is_busy: bool = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            ensure!(!is_busy, "another process is reading it");
            Ok(())
        };
        scrub().with_context(|| format!("run `forget` again, because {} could not be wiped", self.path.display()))
    }
}
