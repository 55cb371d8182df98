//! What the client itself reports, through the mod or the status line.

use anyhow::Result;

use crate::app::App;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReportedWindow {
    pub size: u64,
    pub compacts_at: Option<u64>,
}

/// The window that the client last reported for a session, if it was for this model.
pub fn window(_app: &App, _session: &str, _model: &str) -> Result<Option<ReportedWindow>> {
    Ok(None)
}
