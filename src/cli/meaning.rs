//! `meaning`

use anyhow::{Result, ensure};

use super::{Global, output};
use crate::search::{self, Scope, meaning};

/// Let search find what a question means as well as its words, with a model that runs on this machine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top meaning on                       Download the model (about 220 MB) and embed the history
  throughline-top meaning on --model ~/models/mine Use a model in a folder, and download nothing
  throughline-top meaning                          Whether it is on, and how much is embedded

Embedding goes newest first, and may be interrupted: `meaning on` goes on with it.
HF_ENDPOINT names another server to download from.")]
pub struct Args {
    #[arg(default_value = "status")]
    switch: Switch,
    /// A folder, or the name of a sentence-transformers model on Hugging Face
    #[arg(long)]
    model: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
    Status,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        ensure!(self.model.is_none() || self.switch == Switch::On, "--model goes with `meaning on`");
        let app = global.app()?;
        match self.switch {
            Switch::On => {
                meaning::switch_on(&app, self.model.as_deref(), output::progress("Downloading"))?;
                if let Some(skipped) =
                    search::update(&app, &Scope::Everything, output::progress("Indexing"))?.describe()
                {
                    output::warn(&skipped);
                }
                meaning::embed_all(&app, output::progress("Embedding"))?;
            }
            Switch::Off => meaning::switch_off(&app)?,
            Switch::Status => {}
        }
        global.print(&meaning::status(&app)?, |status| format!("Search by meaning is {}.", status.describe()))
    }
}
