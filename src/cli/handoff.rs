//! `handoff`

use anyhow::Result;
use serde_json::json;

use super::Global;
use super::chosen::Chosen;
use crate::actions::handoff;
use crate::session::Session;

/// Give a session's memory to the next new session in its project (needs `install`)
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  throughline-top handoff 3ee1\n  throughline-top handoff 3ee1 --cancel")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// Disarm the hand-off in that session's project
    #[arg(long)]
    cancel: bool,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let session = Session::open(&app, &self.session.to_change(&app)?)?;
        let memory = if self.cancel {
            handoff::disarm(&app, &session.project).map(|()| "no memory")?
        } else {
            handoff::arm(&app, &session).map(|()| "this session's memory")?
        };
        let value = json!({"session": session.id, "project": session.project, "armed": !self.cancel});
        global.print(&value, |_| format!("The next new session in {} starts with {memory}.", session.project))
    }
}
