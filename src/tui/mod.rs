//! The terminal interface.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::app::Setup;

pub fn run(_setup: Arc<Setup>) -> Result<()> {
    bail!("the terminal interface is not built yet")
}

/// Runs on generated sessions in a temporary folder.
pub fn demo() -> Result<()> {
    bail!("the demo is not built yet")
}
