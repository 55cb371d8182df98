//! Small values kept for a session, a project, a config folder, or (with an empty scope) everything.

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::columns::Json;

impl Store {
    pub fn setting<T: DeserializeOwned>(&self, scope: &str, name: &str) -> Result<Option<T>> {
        let values = self.all("SELECT value FROM settings WHERE scope = ?1 AND name = ?2", [scope, name], |row| {
            row.get::<_, Json<T>>(0)
        });
        Ok(values?.pop().map(|value| value.0))
    }

    /// One setting in every scope that has it.
    pub fn settings<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<(String, T)>> {
        self.all("SELECT scope, value FROM settings WHERE name = ?1 ORDER BY scope", [name], |row| {
            Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0))
        })
    }

    pub fn clear_settings(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM settings WHERE name = ?1", [name]).map(drop)
    }

    /// None removes it.
    pub fn set_setting<T: Serialize>(&self, scope: &str, name: &str, value: Option<T>) -> Result<()> {
        match value {
            Some(value) => {
                self.execute("INSERT OR REPLACE INTO settings VALUES (?1, ?2, ?3)", params![scope, name, Json(value)])
            }
            None => self.execute("DELETE FROM settings WHERE scope = ?1 AND name = ?2", [scope, name]),
        }
        .map(drop)
    }
}
