//! The usage ledger, which outlives the transcripts.
//!
//! Charges are packed into runs, because one row each makes both ingest and reports several times
//! slower. A charge is 40 bytes, little-endian: key (8), time in ms (8), input, 5m write, 1h write, read
//! and output tokens (4 each), web searches (2), flags (1: fast, regional, final output), and a zero.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use rusqlite::{Row, params};

use super::columns::agent_column;
use super::files::{IN_ROOTS, as_json};
use super::{IndexedFile, Store};
use crate::model::{Charge, Millis, Usage};
use crate::spend::LedgerRun;
use crate::transcript::Spent;

const CHARGE_BYTES: usize = 40;
/// A live session's charges join its newest run until that has this size.
const OPEN_RUN_BYTES: usize = 100 * CHARGE_BYTES;

const INSERT: &str = "INSERT INTO ledger (session, agent, project, machine, model, subagent, charges, root)
                      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)";
static JOIN: LazyLock<String> = LazyLock::new(|| {
    format!(
        "UPDATE ledger SET charges = CAST(charges || ?7 AS BLOB)
         WHERE id = (SELECT max(id) FROM ledger WHERE session = ?1 AND agent = ?2)
         AND (project, machine, model, subagent, root) = (?3, ?4, ?5, ?6, ?8) AND length(charges) < {OPEN_RUN_BYTES}"
    )
});

const COLUMNS: &str = "session, agent, project, machine, model, subagent, charges";

impl Store {
    /// The whole ledger, or one session's with its subagents, in the order in which it was written.
    pub fn ledger(&self, session: Option<&str>) -> Result<Vec<LedgerRun>> {
        match session {
            Some(session) => self.runs_where("session = ?1", [session]),
            None => self.runs_where("true", []),
        }
    }

    /// What was read from these config folders, and all that was imported.
    pub fn ledger_in(&self, roots: &[PathBuf]) -> Result<Vec<LedgerRun>> {
        self.runs_where(&format!("{IN_ROOTS} OR machine != ''"), [as_json(roots)])
    }

    fn runs_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<LedgerRun>> {
        self.all(&format!("SELECT {COLUMNS} FROM ledger WHERE {condition} ORDER BY id"), params, read_run)
    }

    pub fn add_charges(&self, from: &IndexedFile, spent: &[Spent]) -> Result<()> {
        self.save_charges(from, spent, true)
    }

    /// A file that is read from its start has no run to join, and is spared the search for one.
    pub(super) fn save_charges(&self, from: &IndexedFile, spent: &[Spent], may_join: bool) -> Result<()> {
        if spent.is_empty() {
            return Ok(());
        }
        self.replace_charges_of_format_1(&from.session, spent)?;
        let (agent, root) = (agent_column(from.file.agent.as_deref()), from.file.root.to_string_lossy());
        let project = from.digest.project.as_deref().unwrap_or_default();
        for Spent { model, subagent, charges } in spent {
            let packed = pack_all(charges);
            let values = params![from.session, agent, project, "", model, subagent, packed, root];
            let joined = may_join && packed.len() < OPEN_RUN_BYTES && self.execute(&JOIN, values)? > 0;
            if !joined {
                self.execute(INSERT, values)?;
            }
        }
        Ok(())
    }

    /// Call it inside a transaction.
    pub fn add_imported_run(&self, run: &LedgerRun) -> Result<()> {
        let LedgerRun { session, agent, project, machine, spent } = run;
        let (agent, packed) = (agent_column(agent.as_deref()), pack_all(&spent.charges));
        self.execute(INSERT, params![session, agent, project, machine, spent.model, spent.subagent, packed, ""])
            .map(drop)
    }

    /// Format 1 gave some responses other keys, models or counts. Where a transcript is still there to be read
    /// again, the new charge takes the place of the old one that has its key or its time.
    fn replace_charges_of_format_1(&self, session: &str, spent: &[Spent]) -> Result<()> {
        let sql = "SELECT id, charges FROM ledger INDEXED BY ledger_of_format_1 WHERE session = ?1 AND agent IS NULL";
        let old_runs = self.all(sql, [session], |row| Ok((row.get::<_, i64>(0)?, unpack_all(row, 1)?)))?;
        if old_runs.is_empty() {
            return Ok(());
        }
        let new = || spent.iter().flat_map(|spent| &spent.charges);
        let keys: HashSet<u64> = new().map(|charge| charge.key).collect();
        let times: HashSet<Millis> = new().map(|charge| charge.time).collect();
        for (id, mut charges) in old_runs {
            let before = charges.len();
            charges.retain(|charge| !keys.contains(&charge.key) && !times.contains(&charge.time));
            if charges.is_empty() {
                self.execute("DELETE FROM ledger WHERE id = ?1", [id])?;
            } else if charges.len() < before {
                self.execute("UPDATE ledger SET charges = ?2 WHERE id = ?1", params![id, pack_all(&charges)])?;
            }
        }
        Ok(())
    }
}

fn read_run(row: &Row) -> rusqlite::Result<LedgerRun> {
    Ok(LedgerRun {
        session: row.get(0)?,
        agent: row.get::<_, Option<String>>(1)?.filter(|agent| !agent.is_empty()),
        project: row.get(2)?,
        machine: row.get(3)?,
        spent: Spent { model: row.get(4)?, subagent: row.get(5)?, charges: unpack_all(row, 6)? },
    })
}

fn pack_all(charges: &[Charge]) -> Vec<u8> {
    charges.iter().map(pack).collect::<Vec<_>>().into_flattened()
}

fn unpack_all(row: &Row, column: usize) -> rusqlite::Result<Vec<Charge>> {
    Ok(row.get_ref(column)?.as_blob()?.as_chunks().0.iter().map(unpack).collect())
}

fn pack(charge: &Charge) -> [u8; CHARGE_BYTES] {
    let Usage { input, write_5m, write_1h, read, output } = charge.usage;
    let mut bytes = [0; CHARGE_BYTES];
    bytes[..8].copy_from_slice(&charge.key.to_le_bytes());
    bytes[8..16].copy_from_slice(&charge.time.to_le_bytes());
    for (field, count) in bytes[16..36].chunks_exact_mut(4).zip([input, write_5m, write_1h, read, output]) {
        field.copy_from_slice(&(count as u32).to_le_bytes());
    }
    bytes[36..38].copy_from_slice(&charge.web_searches.to_le_bytes());
    bytes[38] = u8::from(charge.fast) | u8::from(charge.regional) << 1 | u8::from(charge.output_final) << 2;
    bytes
}

fn unpack(bytes: &[u8; CHARGE_BYTES]) -> Charge {
    let (long, short) = (bytes.as_chunks::<8>().0, bytes.as_chunks::<4>().0);
    let [input, write_5m, write_1h, read, output] =
        [4, 5, 6, 7, 8].map(|field| u32::from_le_bytes(short[field]).into());
    Charge {
        key: u64::from_le_bytes(long[0]),
        time: i64::from_le_bytes(long[1]),
        usage: Usage { input, write_5m, write_1h, read, output },
        web_searches: u16::from_le_bytes([bytes[36], bytes[37]]),
        fast: bytes[38] & 1 != 0,
        regional: bytes[38] & 2 != 0,
        output_final: bytes[38] & 4 != 0,
    }
}
