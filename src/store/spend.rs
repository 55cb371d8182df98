//! What spending keeps in the store.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::Store;
use super::columns::Json;

impl Store {
    /// One setting in every scope that has it.
    pub fn settings<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(String, T)>> {
        self.all("SELECT scope, value FROM settings WHERE name = ?1 ORDER BY scope", [name], |row| {
            Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0))
        })
    }

    pub fn clear_settings(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM settings WHERE name = ?1", [name]).map(drop)
    }

    /// The sessions that we have changed at some time.
    pub fn rewritten_sessions(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT session FROM receipts WHERE state != 'failed'", [], |row| row.get(0))
    }
}
