//! A receipt for every change to a context: what left, the predicted saving, then the measured one.

use anyhow::Result;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::columns::{Json, Name, agent_column, context, count};
use crate::memory::Verb;
use crate::model::{ContextId, ItemId, Millis};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Route {
    /// Applied in the running client.
    Live,
    /// Waiting for the running turn to end.
    Queued,
    /// Written to a copy under a new id.
    Copy,
    /// Nothing was done.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReceiptState {
    /// The content is stored, and the context may or may not have changed.
    Pending,
    Applied,
    Failed,
    Undone,
}

#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize)]
pub struct Receipt {
    pub id: i64,
    /// The context to go on with.
    #[serde(flatten)]
    pub context: ContextId,
    pub verb: Verb,
    pub route: Route,
    pub state: ReceiptState,
    /// The autopilot did it.
    pub automatic: bool,
    pub time: Millis,
    pub tokens_before: u64,
    /// As predicted.
    pub tokens_after: u64,
    /// Known once the next request has been seen.
    pub measured_saving: Option<i64>,
    /// What left, or for an undo what came back.
    pub items: Vec<ItemId>,
    /// For a compaction, the whole conversation that it replaced.
    #[serde(skip)]
    pub snapshot: Vec<ItemId>,
    pub undoes: Option<i64>,
}

fn read_receipt(row: &Row) -> rusqlite::Result<Receipt> {
    Ok(Receipt {
        id: row.get("id")?,
        context: context(row)?,
        verb: row.get::<_, Name<_>>("verb")?.0,
        route: row.get::<_, Name<_>>("route")?.0,
        state: row.get::<_, Name<_>>("state")?.0,
        automatic: row.get("automatic")?,
        time: row.get("time")?,
        tokens_before: count(row, "tokens_before")?,
        tokens_after: count(row, "tokens_after")?,
        measured_saving: row.get("measured_saving")?,
        items: row.get::<_, Json<_>>("items")?.0,
        snapshot: row.get::<_, Json<_>>("snapshot")?.0,
        undoes: row.get("undoes")?,
    })
}

impl Store {
    /// Returns the new receipt's id; `receipt.id` is not used.
    pub fn add_receipt(&self, receipt: &Receipt) -> Result<i64> {
        self.execute(
            "INSERT INTO receipts VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL, ?9, ?10, ?11, ?12)",
            params![
                receipt.context.session,
                Name(receipt.verb),
                Name(receipt.route),
                Name(receipt.state),
                receipt.automatic,
                receipt.time,
                receipt.tokens_before as i64,
                receipt.tokens_after as i64,
                Json(&receipt.items),
                Json(&receipt.snapshot),
                receipt.undoes,
                agent_column(receipt.context.agent.as_deref())
            ],
        )?;
        Ok(self.db.last_insert_rowid())
    }

    /// For a change of which nothing is left to undo.
    pub fn retire_receipt(&self, id: i64) -> Result<()> {
        self.execute("UPDATE receipts SET state = 'undone' WHERE id = ?1", [id]).map(drop)
    }

    /// Oldest first.
    pub fn receipts(&self, context: &ContextId) -> Result<Vec<Receipt>> {
        let sql = "SELECT * FROM receipts WHERE session = ?1 AND agent = ?2 ORDER BY id";
        self.all(sql, [&context.session, agent_column(context.agent.as_deref())], read_receipt)
    }

    /// Oldest first.
    pub fn all_receipts(&self) -> Result<Vec<Receipt>> {
        self.all("SELECT * FROM receipts ORDER BY id", [], read_receipt)
    }

    /// Closes a pending receipt. An applied undo also closes the receipt that it undoes.
    pub fn settle_receipt(&self, id: i64, applied: bool) -> Result<()> {
        let state = if applied { ReceiptState::Applied } else { ReceiptState::Failed };
        self.atomically(|| {
            self.execute(
                "UPDATE receipts SET state = ?2 WHERE id = ?1 AND state != 'undone'",
                params![id, Name(state)],
            )?;
            let undone =
                "UPDATE receipts SET state = 'undone' WHERE ?2 AND id = (SELECT undoes FROM receipts WHERE id = ?1)";
            self.execute(undone, params![id, applied]).map(drop)
        })
    }

    pub fn set_measured_saving(&self, id: i64, saving: i64) -> Result<()> {
        self.execute("UPDATE receipts SET measured_saving = ?2 WHERE id = ?1", params![id, saving]).map(drop)
    }
}
