//! Turns, their summaries, and facts.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::params;

use super::columns::{Json, Name, agent_column, count};
use super::{Owner, Store};
use crate::memory::{Fact, PastTurn};
use crate::model::{ContextId, ItemId, Millis};

impl Store {
    /// Stores the turns whose items are loaded, with those items.
    pub fn save_turns(&self, owner: Owner, turns: &[PastTurn]) -> Result<()> {
        let agent = agent_column(owner.agent);
        let mut new_items = Vec::new();
        for turn in turns.iter().filter(|turn| !turn.items.is_empty()) {
            let known: Vec<Json<Vec<ItemId>>> = self.all(
                "SELECT items FROM turns WHERE session = ?1 AND agent = ?2 AND number = ?3",
                params![owner.session, agent, turn.number],
                |row| row.get(0),
            )?;
            if known.first().is_none_or(|known| known.0 != turn.item_ids) {
                new_items.extend(&turn.items);
            }
            self.execute(
                "INSERT OR REPLACE INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![
                    owner.session,
                    agent,
                    turn.number,
                    turn.key,
                    turn.time,
                    turn.rewound,
                    turn.line,
                    Json(&turn.item_ids)
                ],
            )?;
        }
        self.save_items(owner, new_items)
    }

    /// Oldest first, without their items' content.
    pub fn turns(&self, context: &ContextId) -> Result<Vec<PastTurn>> {
        let sql = "SELECT * FROM turns WHERE session = ?1 AND agent = ?2 ORDER BY number";
        self.all(sql, [&context.session, agent_column(context.agent.as_deref())], |row| {
            Ok(PastTurn {
                number: row.get("number")?,
                key: row.get("key")?,
                time: row.get("time")?,
                rewound: row.get("rewound")?,
                line: row.get("line")?,
                summary: None,
                item_ids: row.get::<_, Json<_>>("items")?.0,
                items: Vec::new(),
            })
        })
    }

    /// The project of a session that has stored items, even if its transcript is gone.
    pub fn stored_project(&self, session: &str) -> Result<Option<String>> {
        Ok(self.all("SELECT project FROM items WHERE session = ?1 LIMIT 1", [session], |row| row.get(0))?.pop())
    }

    /// Sessions with stored turns whose id starts with `prefix`.
    pub fn stored_sessions(&self, prefix: &str) -> Result<Vec<String>> {
        self.all(
            "SELECT DISTINCT session FROM turns WHERE session >= ?1 AND session < ?1 || char(1114111)",
            [prefix],
            |row| row.get(0),
        )
    }

    /// By turn key, for the turns that a model has been asked about. None where it gave no answer.
    pub fn summaries(&self, keys: &[ItemId], rolling: bool) -> Result<HashMap<ItemId, Option<String>>> {
        let keys = Json(keys.iter().map(|key| key.number()).collect::<Vec<_>>());
        let sql = "SELECT key, text FROM summaries WHERE key IN (SELECT value FROM json_each(?1)) AND rolling = ?2";
        Ok(self.all(sql, params![keys, rolling], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// Notes that a model is being asked about a turn. False if a turn's line has been asked for before.
    pub fn claim_summary(&self, session: &str, turn: &PastTurn, rolling: bool, now: Millis) -> Result<bool> {
        let sql = "INSERT INTO summaries (key, rolling, session, turn, time) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET calls = calls + 1, time = ?5 WHERE rolling";
        Ok(self.execute(sql, params![turn.key, rolling, session, turn.number, now])? > 0)
    }

    pub fn finish_summary(&self, key: ItemId, rolling: bool, text: Option<&str>, cost_usd: f64) -> Result<()> {
        let sql =
            "UPDATE summaries SET text = coalesce(?3, text), cost_usd = cost_usd + ?4 WHERE key = ?1 AND rolling = ?2";
        self.execute(sql, params![key, rolling, text, cost_usd]).map(drop)
    }

    /// The number of summary calls since `since` and what they cost, for one session or all.
    pub fn summary_spend(&self, session: Option<&str>, since: Millis) -> Result<(u64, f64)> {
        let sql = "SELECT coalesce(sum(calls), 0) AS calls, total(cost_usd) FROM summaries WHERE (?1 IS NULL OR session = ?1) AND time >= ?2";
        Ok(self
            .all(sql, params![session, since], |row| Ok((count(row, "calls")?, row.get(1)?)))?
            .pop()
            .unwrap_or_default())
    }

    /// How many of a session's calls since `since` have no answer.
    pub fn unanswered_summaries(&self, session: &str, since: Millis) -> Result<u64> {
        let sql = "SELECT count(*) AS calls FROM summaries WHERE session = ?1 AND time >= ?2 AND text IS NULL";
        Ok(self.all(sql, params![session, since], |row| count(row, "calls"))?.pop().unwrap_or_default())
    }

    /// Oldest first.
    pub fn facts(&self, project: &str) -> Result<Vec<Fact>> {
        self.all("SELECT * FROM facts WHERE project = ?1 ORDER BY id", [project], |row| {
            Ok(Fact {
                id: row.get("id")?,
                text: row.get("text")?,
                author: row.get::<_, Name<_>>("author")?.0,
                session: row.get("session")?,
                turn: row.get("turn")?,
                time: row.get("time")?,
            })
        })
    }

    /// Returns the fact's id, which for a known text is the one that it has. `fact.id` is not used.
    pub fn add_fact(&self, project: &str, fact: &Fact) -> Result<i64> {
        let sql = "INSERT INTO facts VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET time = ?6, author = iif(?3 = 'user', ?3, author) RETURNING id";
        let values = params![project, fact.text, Name(fact.author), fact.session, fact.turn, fact.time];
        Ok(self.all(sql, values, |row| row.get(0))?.pop().unwrap_or_default())
    }

    /// An edited fact is the user's. Returns whether there was such a fact.
    pub fn edit_fact(&self, id: i64, text: &str) -> Result<bool> {
        Ok(self.execute("UPDATE OR REPLACE facts SET text = ?2, author = 'user' WHERE id = ?1", params![id, text])? > 0)
    }

    pub fn delete_fact(&self, id: i64) -> Result<bool> {
        Ok(self.execute("DELETE FROM facts WHERE id = ?1", [id])? > 0)
    }
}
