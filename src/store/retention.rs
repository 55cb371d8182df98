//! Forgetting.

use std::collections::HashMap;

use anyhow::Result;

use super::Store;
use crate::transcript::Millis;

impl Store {
    /// By session, the time before which its text has been forgotten.
    pub fn forgotten(&self) -> Result<HashMap<String, Millis>> {
        Ok(self.all("SELECT * FROM forgotten", [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }
}
