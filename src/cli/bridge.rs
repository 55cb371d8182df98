//! `bridge`, which the plugin runs.

use std::io::Read;

use anyhow::{Context, Result};

use super::{Global, output};
use crate::serve::bridge;

/// Answer the plugin's call on standard input
#[derive(clap::Args)]
pub struct Args {
    /// Instead, print a line whenever this client has mail, until it ends
    #[arg(long, value_name = "CLIENT")]
    wake: Option<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        if let Some(client) = &self.wake {
            return bridge::wake(&global.paths()?, client, std::io::stdout());
        }
        let mut input = Vec::new();
        std::io::stdin().lock().read_to_end(&mut input).context("cannot read the plugin's call")?;
        output::raw(&bridge::serve(global.paths()?, &input).to_string())
    }
}
