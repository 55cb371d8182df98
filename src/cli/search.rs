//! `search`

use anyhow::{Result, bail};

use super::Global;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _global: &Global) -> Result<()> {
        bail!("this command is not built yet")
    }
}
