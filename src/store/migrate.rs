//! From any released format to the present one.

use anyhow::{Result, bail};

use super::Store;
use crate::transcript::Checkout;

/// Only ever added to. `user_version` counts those that have run.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

impl Store {
    /// One transaction, so an interrupted migration leaves the old format whole.
    pub(super) fn migrate(&self) -> Result<()> {
        if self.format()? == MIGRATIONS.len() {
            return Ok(());
        }
        self.use_write_ahead_log()?;
        self.atomically(|| {
            // Another process may have run them while we waited for the lock.
            let format = self.format()?;
            if format == MIGRATIONS.len() {
                return Ok(());
            }
            for migration in &MIGRATIONS[format..] {
                self.db.execute_batch(migration)?;
            }
            if format == 1 {
                self.file_worktrees_under_their_repositories()?;
            }
            self.db.execute_batch("DROP TABLE IF EXISTS files; DROP TABLE IF EXISTS traces")?;
            self.create_index()?;
            tracing::info!(from = format, to = MIGRATIONS.len(), "migrated the store");
            Ok(self.db.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?)
        })
    }

    fn format(&self) -> Result<usize> {
        let format: u32 = self.db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format as usize > MIGRATIONS.len() {
            bail!("it was written by a newer throughline-top (format {format}); upgrade this one");
        }
        Ok(format as usize)
    }

    /// In format 1 each worktree was a project.
    fn file_worktrees_under_their_repositories(&self) -> Result<()> {
        const TABLES: [&str; 4] = ["ledger", "items", "archives", "facts"];
        let projects = TABLES.map(|table| format!("SELECT project FROM {table}")).join(" UNION ");
        for folder in self.all(&projects, [], |row| row.get::<_, String>(0))? {
            let project = Checkout::of(&folder).project;
            if project == folder {
                continue;
            }
            // A fact that the repository has already is then there once.
            for table in TABLES {
                let sql = format!("UPDATE OR IGNORE {table} SET project = ?2 WHERE project = ?1");
                self.execute(&sql, [&folder, &project])?;
            }
            self.execute("DELETE FROM facts WHERE project = ?1", [&folder])?;
            self.execute("UPDATE OR IGNORE settings SET scope = ?2 WHERE scope = ?1", [&folder, &project])?;
        }
        Ok(())
    }
}
