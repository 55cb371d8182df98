//! `install`

use anyhow::{Result, bail};

use super::Global;

#[derive(clap::Args)]
pub struct Install {}

impl Install {
    pub fn run(self, _global: &Global) -> Result<()> {
        bail!("this command is not built yet")
    }
}

#[derive(clap::Args)]
pub struct Uninstall {}

impl Uninstall {
    pub fn run(self, _global: &Global) -> Result<()> {
        bail!("this command is not built yet")
    }
}
