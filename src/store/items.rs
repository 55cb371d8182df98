//! L3: the content that has left a context, and the pins on what must not.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rusqlite::params;

use super::Store;
use super::columns::{Json, Name, agent_column, count};
use super::disk::{DiskCall, DiskContent};
use crate::memory::Saved;
use crate::model::{Block, Content, ItemId, Kind};

/// Fast, because storing stands between the key press and the eviction.
const ZSTD_LEVEL: i32 = 1;
const CACHE_KIBIBYTES: usize = 128 << 10;
const BATCH_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Owner<'a> {
    pub session: &'a str,
    pub agent: Option<&'a str>,
    pub project: &'a str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StoredItem {
    pub saved: Saved,
    pub session: String,
    pub project: String,
}

/// A stored item without its content.
#[derive(Debug, Clone, PartialEq)]
pub struct Listed {
    pub id: ItemId,
    pub kind: Kind,
    pub turn: u32,
    pub label: String,
    pub tokens: u64,
}

impl Store {
    pub fn save_items<'a>(&self, owner: Owner, items: impl IntoIterator<Item = &'a Saved>) -> Result<()> {
        self.with_large_cache(CACHE_KIBIBYTES, || self.save_in_batches(owner, items.into_iter()))
    }

    /// Other cores pack each batch while this one writes the batch before.
    fn save_in_batches<'a>(&self, owner: Owner, mut items: impl Iterator<Item = &'a Saved>) -> Result<()> {
        let mut packed: Vec<Packed> = Vec::new();
        loop {
            let batch = self.next_batch(&mut items)?;
            if batch.is_empty() && packed.is_empty() {
                return Ok(());
            }
            let mut next = Ok(Vec::new());
            rayon::in_place_scope(|pool| {
                pool.spawn(|_| next = pack(batch));
                packed.iter().try_for_each(|packed| self.insert(owner, packed))
            })?;
            packed = next?;
        }
    }

    /// Each item with whether its content is yet to be stored.
    fn next_batch<'a>(&self, items: &mut impl Iterator<Item = &'a Saved>) -> Result<Vec<(&'a Saved, bool)>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(item) = items.next()
        {
            bytes += item.block.content.whole().len();
            batch.push((item, self.blob_of(item.id)?.is_none()));
        }
        Ok(batch)
    }

    fn blob_of(&self, id: ItemId) -> Result<Option<[u8; 32]>> {
        Ok(self.all("SELECT blob FROM items WHERE id = ?1 LIMIT 1", [id], |row| row.get(0))?.pop())
    }

    fn insert(&self, owner: Owner, Packed { item, hash, data }: &Packed) -> Result<()> {
        let known = self.blob_of(item.id)?;
        match known {
            None => drop(self.execute("INSERT OR IGNORE INTO blobs VALUES (?1, ?2)", params![hash, data])?),
            Some(known) if known != *hash => self.ensure_is_stored(item)?,
            Some(_) => {}
        }
        let Block { kind, label, tool, .. } = &*item.block;
        self.execute(
            "INSERT OR IGNORE INTO items VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
            params![
                item.id,
                owner.session,
                agent_column(owner.agent),
                owner.project,
                item.turn,
                item.time,
                Name(kind),
                label,
                tool.as_ref().map(|tool| Json(DiskCall::from(tool))),
                item.tokens as i64,
                known.as_ref().unwrap_or(hash)
            ],
        )?;
        Ok(())
    }

    /// Only what was sent is compared: what we note about it may differ from version to version.
    fn ensure_is_stored(&self, item: &Saved) -> Result<()> {
        let stored = self.item(item.id, None)?;
        let is_same = stored.is_some_and(|stored| stored.saved.block.content.whole() == item.block.content.whole());
        ensure!(is_same, "two different items have the id {}; pin one of them", item.id);
        Ok(())
    }

    /// With `project`, only an item of that project.
    pub fn item(&self, id: ItemId, project: Option<&str>) -> Result<Option<StoredItem>> {
        Ok(self.items_where("id = ?1 AND (?2 IS NULL OR project = ?2) LIMIT 1", params![id, project])?.pop())
    }

    /// In the order of `ids`, leaving out those that have been forgotten.
    pub fn items(&self, ids: &[ItemId]) -> Result<Vec<Saved>> {
        ids.iter().filter_map(|id| self.item(*id, None).transpose()).map(|item| Ok(item?.saved)).collect()
    }

    /// Everything stored for a session and its subagents, oldest first.
    pub fn listed_items(&self, session: &str) -> Result<Vec<Listed>> {
        self.all(
            "SELECT id, kind, turn, label, tokens FROM items WHERE session = ?1 ORDER BY time, rowid",
            [session],
            |row| {
                let (id, kind) = (row.get(0)?, row.get::<_, Name<_>>(1)?.0);
                Ok(Listed { id, kind, turn: row.get(2)?, label: row.get(3)?, tokens: count(row, "tokens")? })
            },
        )
    }

    pub(super) fn items_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<StoredItem>> {
        let mut query =
            self.db.prepare_cached(&format!("SELECT * FROM items JOIN blobs ON hash = blob WHERE {condition}"))?;
        let items = query.query_and_then(params, |row| {
            let id = row.get("id")?;
            let content = unpack(row.get_ref("data")?.as_blob()?, row.get("hash")?)
                .with_context(|| format!("the stored item {id} is damaged"))?;
            let tool = row.get::<_, Option<Json<DiskCall>>>("tool")?.map(|tool| tool.0.into());
            let block = Block { kind: row.get::<_, Name<_>>("kind")?.0, label: row.get("label")?, content, tool };
            let saved = Saved {
                id,
                block: Arc::new(block),
                turn: row.get("turn")?,
                time: row.get("time")?,
                tokens: count(row, "tokens")?,
            };
            Ok(StoredItem { saved, session: row.get("session")?, project: row.get("project")? })
        })?;
        items.collect()
    }

    /// Ids are the same in every copy of a session, so a pin follows its item.
    pub fn pins(&self) -> Result<HashSet<ItemId>> {
        Ok(self.all("SELECT item FROM pins", [], |row| row.get(0))?.into_iter().collect())
    }

    pub fn set_pinned(&self, session: &str, items: &[ItemId], pinned: bool) -> Result<()> {
        let sql = if pinned {
            "INSERT OR IGNORE INTO pins VALUES (?1, ?2)"
        } else {
            "DELETE FROM pins WHERE item = ?1 AND ?2 NOT NULL"
        };
        self.durably(|| items.iter().try_for_each(|item| self.execute(sql, params![item, session]).map(drop)))
    }
}

struct Packed<'a> {
    item: &'a Saved,
    hash: [u8; 32],
    /// None where the content is stored already.
    data: Option<Vec<u8>>,
}

fn pack<'a>(batch: Vec<(&'a Saved, bool)>) -> Result<Vec<Packed<'a>>> {
    let pack_some = |items: &[(&'a Saved, bool)]| {
        let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
        let (mut packed, mut content) = (Vec::new(), Vec::new());
        for &(item, is_new) in items {
            content.clear();
            serde_json::to_writer(&mut content, &DiskContent::from(&item.block.content))?;
            let data = is_new.then(|| compressor.compress(&content)).transpose()?;
            packed.push(Packed { item, hash: blake3::hash(&content).into(), data });
        }
        Ok(packed)
    };
    let parts: Vec<Vec<Packed>> = batch.par_chunks(64).map(pack_some).collect::<Result<_>>()?;
    Ok(parts.into_iter().flatten().collect())
}

fn unpack(data: &[u8], hash: [u8; 32]) -> Result<Content> {
    Ok(serde_json::from_slice::<DiskContent>(&decompress(data, hash)?)?.into())
}

pub(super) fn decompress(data: &[u8], hash: [u8; 32]) -> Result<Vec<u8>> {
    let content = zstd::decode_all(data)?;
    ensure!(blake3::hash(&content) == hash, "its checksum differs");
    Ok(content)
}
