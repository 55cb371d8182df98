//! `pin`

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Global;
use super::chosen::Chosen;
use crate::format;
use crate::model::{ItemId, Kind};
use crate::policy::WHY_THINKING_GOES;
use crate::session::Session;

/// Keep items in a session's context through every eviction and compaction
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top pin 3ee1 5f0c2a91be47")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// Item ids, as `inspect` lists them
    #[arg(value_name = "ID")]
    items: Vec<ItemId>,
    /// Take the pins off
    #[arg(long)]
    remove: bool,
}

impl Args {
    pub fn run(mut self, global: &Global) -> Result<()> {
        self.session.take_item(&mut self.items)?;
        let app = global.app()?;
        let session = Session::open(&app, &self.session.to_change(&app)?)?;
        for id in &self.items {
            let item = session.conversation.items.iter().find(|item| item.id == *id);
            let kind = item.with_context(|| format!("this session has no item {id}"))?.block.kind;
            ensure!(self.remove || kind != Kind::Thinking, "{id} cannot be pinned: {WHY_THINKING_GOES}");
        }
        app.store.set_pinned(&session.id, &self.items, !self.remove)?;
        let done = if self.remove { "Unpinned" } else { "Pinned" };
        global.print(&json!({"items": self.items, "pinned": !self.remove}), |_| {
            format!("{done} {}.", format::count(self.items.len(), "item"))
        })
    }
}
