//! `savers`

use anyhow::{Result, ensure};

use super::autopilot::Switch;
use super::{Global, output};
use crate::actions::live;
use crate::actions::savers::{self, Saver, SaverState, cache};
use crate::index::ingest;
use crate::{format, session};

const EXAMPLES: &str = "\
Examples:
  throughline-top savers                  What each would have saved, and has saved
  throughline-top savers on tools         From the next new session on
  throughline-top savers off cache 3ee1   For this session alone";

/// Show and switch the three savers: eviction, lean tools and the cache; they need `install`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(default_value = "status")]
    switch: Switch,
    saver: Option<Saver>,
    /// Only this session, with its copies and hand-offs: an id, or a unique prefix of one [default: all]
    session: Option<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        ensure!(self.switch == Switch::Status || self.saver.is_some(), "name the saver: eviction, tools or cache");
        let app = global.app()?;
        let session = self.session.as_deref().map(|prefix| session::find_id(&app, prefix)).transpose()?;
        // Off must not wait for history to be read.
        if let (Switch::Off, Some(saver)) = (self.switch, self.saver) {
            saver.set(&app, session.as_deref(), false)?;
        }
        ingest::refresh(&app, output::progress("Reading transcripts"))?;
        let mut rows = savers::states(&app, session.as_deref(), output::progress("Sizing contexts"))?;
        if let (Switch::On, Some(saver)) = (self.switch, self.saver) {
            saver.set(&app, session.as_deref(), true)?;
            live::nudge(&app, session.as_deref())?;
            if saver == Saver::Cache {
                eprintln!("{}\n", cache::CAUTIONS);
            }
        }

        for row in &mut rows {
            (row.on, row.exceptions) = row.saver.switch_state(&app, session.as_deref())?;
        }
        global.print(&rows, |rows| {
            let table = output::table(&["SAVER", "", ">WOULD HAVE SAVED", ">HAS SAVED", ""], rows.iter().map(cells));
            format!("{table}\n\nNet, at list prices. `simulate` has the details.")
        })
    }
}

fn cells(row: &SaverState) -> Vec<String> {
    let amount = |usd: f64| match usd {
        _ if usd.abs() < 0.005 => "-".to_owned(),
        _ if usd < 0.0 => format!("lost ~{}", format::dollars(-usd)),
        _ => format!("~{}", format::dollars(usd)),
    };
    vec![
        row.saver.to_string(),
        row.switch(),
        amount(row.would_have_saved_usd),
        amount(row.has_saved_usd),
        row.does.clone(),
    ]
}
