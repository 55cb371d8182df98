//! `hook` and `summarise`, which a client without mods runs.

use anyhow::{Context, Result};

use super::{Global, output};
use crate::actions::summaries;
use crate::claude::{TRANSCRIPT_LAG, model};
use crate::serve::hooks;
use crate::session::Session;

/// Handle the settings hook event on standard input
#[derive(clap::Args)]
pub struct Hook {
    /// The client's process id
    #[arg(long)]
    client: u32,
}

/// Write the L1 lines that are due for a session
#[derive(clap::Args)]
pub struct Summarise {
    session: String,
}

impl Hook {
    pub fn run(self, global: &Global) -> Result<()> {
        if std::env::var_os(model::OWN_CALL).is_some() {
            return Ok(());
        }
        let event = serde_json::from_reader(std::io::stdin().lock()).context("cannot read the hook's input")?;
        hooks::handle(&global.app()?, &event, self.client)?.map_or(Ok(()), |answer| output::raw(&answer.to_string()))
    }
}

impl Summarise {
    pub fn run(self, global: &Global) -> Result<()> {
        std::thread::sleep(TRANSCRIPT_LAG);
        let app = global.app()?;
        summaries::catch_up(&app, &Session::open(&app, &self.session)?)
    }
}
