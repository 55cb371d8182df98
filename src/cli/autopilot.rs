//! `autopilot`

use anyhow::Result;
use serde::Serialize;

use super::Global;
use crate::actions::savers::Saver;
use crate::actions::{autopilot, live, spending};
use crate::spend::Saving;
use crate::{format, session};

const EXAMPLES: &str = "\
Examples:
  throughline-top simulate             What it would have saved
  throughline-top autopilot on         For all sessions
  throughline-top autopilot off 3ee1   But for this one
  throughline-top autopilot            Whether it is on, and the net saving so far";

/// Evict by itself when that pays, and in place of the client's lossy compaction; it needs `install`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(default_value = "status")]
    switch: Switch,
    /// Only this session, with its copies and hand-offs: an id, or a unique prefix of one [default: all]
    session: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Switch {
    On,
    Off,
    Status,
}

#[derive(Serialize)]
struct AutopilotState {
    on: bool,
    session: Option<String>,
    /// The sessions for which it is set the other way.
    exceptions: Vec<String>,
    /// The sessions in which it has stopped, because evicting was losing money there.
    stopped: Vec<String>,
    net_saving_usd: f64,
    saving: Saving,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let session = self.session.as_deref().map(|prefix| session::find_id(&app, prefix)).transpose()?;
        if self.switch != Switch::Status {
            Saver::Eviction.set(&app, session.as_deref(), self.switch == Switch::On)?;
        }
        if self.switch == Switch::On {
            live::nudge(&app, session.as_deref())?;
        }
        let (on, exceptions) = Saver::Eviction.switch_state(&app, session.as_deref())?;
        let mut stopped = autopilot::stopped(&app)?;
        if let Some(session) = &session {
            let lineage = app.store.lineage(session)?.session_and_originals();
            stopped.retain(|stopped| lineage.contains(stopped));
        }
        let saving = spending::saving(&app, session.as_deref())?;
        global.print(
            &AutopilotState { on, session, exceptions, stopped, net_saving_usd: saving.net_usd(), saving },
            describe,
        )
    }
}

fn describe(status: &AutopilotState) -> String {
    let scope = status.session.as_deref().map_or("all sessions", format::short_id);
    let mut text = format!("The autopilot is {} for {scope}", if status.on { "on" } else { "off" });
    let ids = |sessions: &[String]| sessions.iter().map(|id| format::short_id(id)).collect::<Vec<_>>().join(", ");
    if !status.exceptions.is_empty() {
        text += &format!(" but {}", ids(&status.exceptions));
    }
    if !status.stopped.is_empty() {
        text += &format!(". It has stopped in {}, where misses cost more than evicting saved", ids(&status.stopped));
    }
    match status.saving == Saving::default() {
        true => text + ". Nothing has been saved yet.",
        false => {
            format!("{text}.\nAt list prices, evicting by hand and by autopilot has {}.", status.saving.describe())
        }
    }
}
