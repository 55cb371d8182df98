//! The `SESSION` argument, and what stands in for it where it is left out.

use anyhow::{Result, bail, ensure};

use super::output;
use crate::app::App;
use crate::format;
use crate::model::{ItemId, one_line};
use crate::session::{self, Summary};

#[derive(clap::Args)]
#[group(skip)]
pub struct Chosen {
    /// A session id, or a unique prefix of one [default: this folder's live or newest session]
    pub session: Option<String>,
}

impl Chosen {
    /// The id or prefix of the session to look at.
    pub fn to_read(&self, app: &App) -> Result<String> {
        self.or_default(app, |candidates| Ok(candidates[0].id().to_owned()))
    }

    /// The same for a command that changes a context, which must not guess among live sessions.
    pub fn to_change(&self, app: &App) -> Result<String> {
        self.or_default(app, |candidates| match candidates {
            [only] => Ok(only.id().to_owned()),
            several => {
                let line = |it: &Summary| {
                    format!("\n  {}  {:<7}  {}", format::short_id(it.id()), it.state, one_line(&it.digest.title, 60))
                };
                bail!(
                    "{} sessions are live here; name one:{}",
                    several.len(),
                    several.iter().map(line).collect::<String>()
                )
            }
        })
    }

    /// In `[SESSION] ID…`, the first word may be an item's id. No session's id begins like one.
    pub fn take_item(&mut self, items: &mut Vec<ItemId>) -> Result<()> {
        if let Some(first) = self.session.as_deref().and_then(|word| word.parse().ok()) {
            self.session = None;
            items.insert(0, first);
        }
        ensure!(!items.is_empty(), "name at least one item; `throughline-top inspect` lists their ids");
        Ok(())
    }

    /// `pick` is given one session at least.
    fn or_default(&self, app: &App, pick: impl FnOnce(&[Summary]) -> Result<String>) -> Result<String> {
        if let Some(named) = self.session.clone().or_else(session::of_this_shell) {
            return Ok(named);
        }
        output::refresh(app)?;
        let candidates = session::here(app)?;
        ensure!(!candidates.is_empty(), "this folder has no sessions; name one from `throughline-top sessions`");
        pick(&candidates)
    }
}
