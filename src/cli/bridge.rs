//! `bridge`, which the mod runs.

use std::io::Read;

use anyhow::{Context, Result};

use super::{Global, output};
use crate::claude::live;

/// Answer the mod's call on standard input
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let mut input = Vec::new();
        std::io::stdin().lock().read_to_end(&mut input).context("cannot read the mod's call")?;
        output::raw(&live::serve(global.paths()?, &input).to_string())
    }
}
