//! What the store itself holds for the index to read.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::sources::read_source;
use super::{Origin, Source};
use crate::model::Millis;
use crate::store::Store;
use crate::store::files::{IN_ROOTS, as_json};

impl Store {
    /// A subagent may work in a folder of its own, and still belongs to its parent's project.
    pub fn transcript_sources(&self, roots: &[PathBuf]) -> Result<Vec<Source>> {
        let sql = format!("SELECT path, session, agent, project, size, modified FROM files WHERE {IN_ROOTS}");
        let mut sources = self.indexed(&sql, rusqlite::params![as_json(roots)], |row| {
            Ok(Source {
                origin: Origin::Transcript,
                name: row.get(0)?,
                session: row.get(1)?,
                agent: row.get(2)?,
                project: row.get::<_, Option<String>>(3)?.unwrap_or_default(),
                stamp: format!("{} {}", row.get::<_, i64>(4)?, row.get::<_, i64>(5)?),
            })
        })?;
        let (subagents, sessions): (Vec<_>, Vec<_>) = sources.iter_mut().partition(|source| source.agent.is_some());
        let with_project = sessions.iter().filter(|source| !source.project.is_empty());
        let projects: HashMap<&String, &String> =
            with_project.map(|source| (&source.session, &source.project)).collect();
        for subagent in subagents {
            if let Some(project) = projects.get(&subagent.session) {
                subagent.project.clone_from(project);
            }
        }
        Ok(sources)
    }

    /// The stored items, the summaries and the facts of each session.
    pub fn kept_sources(&self) -> Result<Vec<Source>> {
        let sql = "
            SELECT 'items' AS origin, session AS name, session, NULL AS agent,
                   (SELECT project FROM items AS one WHERE one.session = items.session LIMIT 1) AS project,
                   CAST(count(*) AS TEXT) AS stamp
            FROM items GROUP BY session
            UNION ALL
            SELECT 'summaries', session, session, NULL,
                   coalesce((SELECT project FROM ledger WHERE ledger.session = summaries.session AND NOT subagent LIMIT 1), ''),
                   count(*) || ' ' || total(length(text))
            FROM summaries WHERE text NOT NULL GROUP BY session
            UNION ALL
            SELECT 'facts', json_array(project, session), coalesce(session, ''), NULL, project, json_group_array(text)
            FROM facts GROUP BY project, session";
        let mut sources = self.all(sql, [], read_source)?;
        for source in &mut sources {
            source.stamp = blake3::hash(source.stamp.as_bytes()).to_hex()[..16].to_owned();
        }
        Ok(sources)
    }

    /// Every project that has had a session, or has facts.
    pub fn projects(&self) -> Result<HashSet<String>> {
        let sql = "SELECT project FROM ledger WHERE NOT subagent UNION SELECT project FROM facts";
        Ok(self.all(sql, [], |row| row.get(0))?.into_iter().collect())
    }

    /// Each with its turn, and the time at which it was written.
    pub fn summary_texts(&self, session: &str) -> Result<Vec<(u32, Millis, String)>> {
        self.all("SELECT turn, time, text FROM summaries WHERE session = ?1 AND text NOT NULL", [session], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?))
        })
    }

    /// The sessions that go on with the work of `session`, directly or not.
    pub fn descendants(&self, session: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE line (id) AS (SELECT ?1 UNION SELECT child FROM links JOIN line ON parent = id)
                   SELECT id FROM line WHERE id != ?1";
        self.all(sql, [session], |row| row.get(0))
    }
}
