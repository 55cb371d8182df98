//! `savers`

use anyhow::{Result, ensure};
use serde::Serialize;
use strum::VariantArray;

use super::autopilot::Switch;
use super::{Global, output};
use crate::actions::savers::{self, Saver, cache};
use crate::actions::{live, spending};
use crate::app::App;
use crate::index::ingest;
use crate::replay::{Habits, Misses};
use crate::spend::Filter;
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

#[derive(Serialize)]
struct SaverRow {
    saver: Saver,
    on: bool,
    /// The sessions for which it is set the other way.
    exceptions: Vec<String>,
    would_have_saved_usd: f64,
    has_saved_usd: f64,
    does: String,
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
        let (ledger, filter) = (spending::ledger(&app)?, Filter::default());
        let history = spending::history(&app, &ledger, &filter, output::progress("Sizing contexts"))?;
        savers::learn(&app, &history)?;
        if let (Switch::On, Some(saver)) = (self.switch, self.saver) {
            saver.set(&app, session.as_deref(), true)?;
            live::nudge(&app, session.as_deref())?;
            if saver == Saver::Cache {
                eprintln!("{}\n", cache::CAUTIONS);
            }
        }

        let (simulated, habits) = (spending::simulate(&app, &history, Misses::Found).all.savers, savers::habits(&app)?);
        let mut rows = Vec::new();
        for &saver in Saver::VARIANTS {
            let (on, exceptions) = switch_state(&app, saver, session.as_deref())?;
            let would_have_saved_usd = match saver {
                Saver::Eviction => simulated.eviction_usd,
                Saver::Tools => simulated.lean_tools_usd,
                Saver::Cache => simulated.cache_usd,
            };
            let (has_saved_usd, does) = (saver.saved_usd(&app, &history)?, does(saver, &habits));
            rows.push(SaverRow { saver, on, exceptions, would_have_saved_usd, has_saved_usd, does });
        }
        global.print(&rows, |rows| {
            let table = output::table(&["SAVER", "", ">WOULD HAVE SAVED", ">HAS SAVED", ""], rows.iter().map(cells));
            format!("{table}\n\nNet, at list prices. `simulate` has the details.")
        })
    }
}

/// Whether it is on, and with no session, the sessions for which it is set the other way.
pub(super) fn switch_state(app: &App, saver: Saver, session: Option<&str>) -> Result<(bool, Vec<String>)> {
    Ok(match session {
        Some(session) => (saver.is_on(app, session)?, Vec::new()),
        None => (saver.is_on_for_all(app)?, saver.exceptions(app)?),
    })
}

fn does(saver: Saver, habits: &Habits) -> String {
    const NO_HISTORY: &str = "nothing, until there is history to learn from";
    match saver {
        Saver::Eviction => "evicts when that pays".to_owned(),
        Saver::Tools if habits.tools.kept().is_none() => NO_HISTORY.to_owned(),
        Saver::Tools => {
            let deferred = habits.schema_tokens.iter().filter(|(tool, _)| habits.tools.defers(tool));
            match deferred.map(|(_, tokens)| tokens).sum() {
                0 => "defers the built-in tools that you seldom call".to_owned(),
                tokens => format!("defers ~{} tokens of tools that you seldom call", format::tokens(tokens)),
            }
        }
        Saver::Cache => habits.cache.map_or_else(|| NO_HISTORY.to_owned(), |plan| plan.describe()),
    }
}

fn cells(row: &SaverRow) -> Vec<String> {
    let mut state = if row.on { "on" } else { "off" }.to_owned();
    if !row.exceptions.is_empty() {
        state += &format!(" but for {}", format::count(row.exceptions.len(), "session"));
    }
    let amount = |usd: f64| match usd {
        _ if usd.abs() < 0.005 => "-".to_owned(),
        _ if usd < 0.0 => format!("lost ~{}", format::dollars(-usd)),
        _ => format!("~{}", format::dollars(usd)),
    };
    vec![row.saver.to_string(), state, amount(row.would_have_saved_usd), amount(row.has_saved_usd), row.does.clone()]
}
