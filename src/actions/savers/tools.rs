//! Lean tools, for a running client.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Saver, habits, settled};
use crate::app::App;
use crate::replay::{self, Account, Traces};

const SETTING: &str = "deferral";

#[derive(Default, Serialize, Deserialize)]
struct Deferral {
    /// None where nothing is deferred.
    kept: Option<Vec<String>>,
    /// The size of each deferred schema, as far as history knows it.
    deferred: BTreeMap<String, u64>,
}

/// The built-in tools that stay loaded in this session. All other built-in ones are to be deferred, and with
/// None, none is. Ask only where ToolSearch is on.
///
/// The first answer holds for the conversation, whatever the switch does later: a change of tools would
/// rebuild its cache. So one that has begun without deferring goes on without.
pub fn kept(app: &App, session: &str) -> Result<Option<Vec<String>>> {
    if let Some(deferral) = settled::<Deferral>(app, session, SETTING)? {
        return Ok(deferral.kept);
    }
    if !Saver::Tools.is_on(app, session)? {
        return Ok(None);
    }
    let has_begun = crate::session::find_exact(app, session)?.is_some_and(|known| known.digest.last_request.is_some());
    if has_begun || app.store.lineage(session)?.is_copy() {
        return Ok(None);
    }
    let habits = habits(app)?;
    let deferred = habits.schema_tokens.into_iter().filter(|(tool, _)| habits.tools.defers(tool)).collect();
    let deferral = Deferral { kept: habits.tools.kept(), deferred };
    app.store.set_setting(session, SETTING, Some(&deferral))?;
    Ok(deferral.kept)
}

pub(super) fn saved_usd(app: &App, account: &Account, traces: &Traces) -> Result<f64> {
    let deferral = settled::<Deferral>(app, account.session, SETTING)?;
    Ok(deferral.map_or(0.0, |deferral| replay::saved_by_deferring(account, traces, &deferral.deferred)))
}
