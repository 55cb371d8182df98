//! The old turns that the `hybrid` strategy brings back.

use anyhow::{Result, bail};

use super::history::History;
use crate::app::App;
use crate::memory::{Layers, PastTurn};
use crate::session::Session;

/// The turns before `layers.recent` that bear most on the current task, oldest first, within the budget.
pub fn old_turns(_app: &App, _session: &Session, _history: &mut History, _layers: &Layers) -> Result<Vec<PastTurn>> {
    bail!("the hybrid strategy is not built yet")
}
