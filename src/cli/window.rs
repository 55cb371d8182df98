//! `window`

use anyhow::Result;
use serde_json::json;

use super::Global;
use super::chosen::Chosen;
use crate::format;
use crate::session::{self, Clients, Summary};

/// Show a session's context window and how it was detected, or override it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  throughline-top window 1M\n  throughline-top window 3ee1 --detect")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// The window, such as 200k or 1M
    #[arg(value_parser = format::parse_tokens)]
    size: Option<u64>,
    /// Go back to detecting it
    #[arg(long, conflicts_with = "size")]
    detect: bool,
}

impl Args {
    pub fn run(mut self, global: &Global) -> Result<()> {
        let app = global.app()?;
        // No session's id ends as a size does.
        if let Some(word) = self.session.session.as_deref().filter(|_| self.size.is_none() && !self.detect)
            && word.ends_with(['k', 'K', 'm', 'M'])
            && let Ok(size) = format::parse_tokens(word)
        {
            (self.session.session, self.size) = (None, Some(size));
        }
        let is_change = self.size.is_some() || self.detect;
        let id = if is_change { self.session.to_change(&app)? } else { self.session.to_read(&app)? };
        let indexed = session::find(&app, &id)?;
        if is_change {
            session::set_window(&app, &indexed, self.size)?;
        }
        let window = Summary::new(&app, indexed, &Clients::default())?.window;
        global.print(
            &json!({"window": window.size, "window_source": window.source, "compacts_at": window.compacts_at, "compaction": window.compaction}),
            |_| {
                format!("{} tokens ({}); {}.", format::tokens(window.size), window.source.describe(), window.describe_limit())
            },
        )
    }
}
