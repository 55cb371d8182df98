//! The usage ledger, which outlives the transcripts.
//!
//! Charges are packed into runs, because one row each makes both ingest and reports several times
//! slower. A charge is 40 bytes, little-endian: key (8), time in ms (8), input, 5m write, 1h write, read
//! and output tokens (4 each), web searches (2), flags (1: fast, US only, final output), and a zero.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Row, params};

use super::files::{IN_ROOTS, as_json};
use super::{IndexedFile, Store};
use crate::model::{Charge, Usage};
use crate::spend::LedgerRun;
use crate::transcript::Spent;

const CHARGE_BYTES: usize = 40;
/// A live session's charges join its newest run until that has this size.
const OPEN_RUN_BYTES: i64 = 100 * CHARGE_BYTES as i64;

impl Store {
    /// The whole ledger, or one session's with its subagents, in the order in which it was written.
    pub fn ledger(&self, session: Option<&str>) -> Result<Vec<LedgerRun>> {
        match session {
            Some(session) => self.all("SELECT * FROM ledger WHERE session = ?1 ORDER BY id", [session], read_run),
            None => self.all("SELECT * FROM ledger ORDER BY id", [], read_run),
        }
    }

    /// What was read from these config folders.
    pub fn ledger_in(&self, roots: &[PathBuf]) -> Result<Vec<LedgerRun>> {
        self.all(&format!("SELECT * FROM ledger WHERE {IN_ROOTS} ORDER BY id"), [as_json(roots)], read_run)
    }

    pub(super) fn add_charges(&self, from: &IndexedFile, spent: &Spent) -> Result<()> {
        let (session, root) = (&from.session, from.file.root.to_string_lossy());
        let project = from.digest.project.as_deref().unwrap_or_default();
        let packed: Vec<u8> = spent.charges.iter().flat_map(pack).collect();
        let joined = (packed.len() as i64) < OPEN_RUN_BYTES
            && self.execute(
                "UPDATE ledger SET charges = CAST(charges || ?5 AS BLOB)
                 WHERE id = (SELECT max(id) FROM ledger WHERE session = ?1)
                 AND project = ?2 AND model = ?3 AND subagent = ?4 AND root = ?6 AND length(charges) < ?7",
                params![session, project, spent.model, spent.subagent, packed, root, OPEN_RUN_BYTES],
            )? > 0;
        if !joined {
            let sql =
                "INSERT INTO ledger (session, project, model, subagent, charges, root) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
            self.execute(sql, params![session, project, spent.model, spent.subagent, packed, root])?;
        }
        Ok(())
    }
}

fn read_run(row: &Row) -> rusqlite::Result<LedgerRun> {
    let charges = row.get_ref(5)?.as_blob()?.as_chunks().0.iter().map(unpack).collect();
    Ok(LedgerRun {
        session: row.get(1)?,
        project: row.get(2)?,
        spent: Spent { model: row.get(3)?, subagent: row.get(4)?, charges },
    })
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
    bytes[38] = u8::from(charge.fast) | u8::from(charge.us_only) << 1 | u8::from(charge.output_final) << 2;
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
        us_only: bytes[38] & 2 != 0,
        output_final: bytes[38] & 4 != 0,
    }
}
