//! The live route: asking the mod in a running client to apply an action.

use anyhow::Result;

use crate::actions::{Action, Outcome};
use crate::app::App;
use crate::memory::Plan;
use crate::session::Session;
use crate::store::IndexedFile;

/// Whether a running client holds this session and has the mod.
pub fn is_listening(_app: &App, _session: &IndexedFile) -> bool {
    false
}

/// None where there is no live route. `plan` is what the action would do now; the mod plans it anew.
pub fn request(_app: &App, _session: &Session, _action: &Action, _plan: &Plan) -> Result<Option<Outcome>> {
    Ok(None)
}
