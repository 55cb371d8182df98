//! `autopilot`

use anyhow::Result;
use serde::Serialize;

use super::Global;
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
enum Switch {
    On,
    Off,
    Status,
}

#[derive(Serialize)]
struct Status {
    on: bool,
    session: Option<String>,
    /// The sessions for which it is set the other way.
    exceptions: Vec<String>,
    net_saving_usd: f64,
    saving: Saving,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let session = self.session.as_deref().map(|prefix| session::find_id(&app, prefix)).transpose()?;
        match (self.switch, &session) {
            (Switch::Status, _) => {}
            (switch, Some(session)) => autopilot::set(&app, session, switch == Switch::On)?,
            (switch, None) => autopilot::set_for_all(&app, switch == Switch::On)?,
        }
        if self.switch == Switch::On {
            live::nudge(&app, session.as_deref())?;
        }
        let (on, exceptions) = match &session {
            Some(session) => (autopilot::is_on(&app, session)?, Vec::new()),
            None => (autopilot::is_on_for_all(&app)?, autopilot::exceptions(&app)?),
        };
        let saving = spending::saving(&app, session.as_deref())?;
        global.print(&Status { on, session, exceptions, net_saving_usd: saving.net_usd(), saving }, describe)
    }
}

fn describe(status: &Status) -> String {
    let scope = status.session.as_deref().map_or("all sessions", format::short_id);
    let mut text = format!("The autopilot is {} for {scope}", if status.on { "on" } else { "off" });
    if !status.exceptions.is_empty() {
        let ids: Vec<&str> = status.exceptions.iter().map(|id| format::short_id(id)).collect();
        text += &format!(" but {}", ids.join(", "));
    }
    match status.saving == Saving::default() {
        true => text + ". Nothing has been saved yet.",
        false => {
            format!("{text}.\nSaved so far at list prices, with your own evictions: {}.", status.saving.describe())
        }
    }
}
