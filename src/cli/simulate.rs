//! `simulate`

use anyhow::Result;
use serde::Serialize;

use super::{Global, filter, output};
use crate::actions::spending;
use crate::format;
use crate::model::one_line;
use crate::replay::{Comparison, LONG_SESSION, SimulatedSession, Simulation};

const EXAMPLES: &str = "\
Examples:
  throughline-top simulate
  throughline-top simulate --since 30d --recalled 25";

/// Replay your history under the autopilot's rule, and show what it would have saved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: filter::Args,
    /// For the second figure, the percentage of evicted results that the model asks back
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = clap::value_parser!(u8).range(0..=100))]
    recalled: u8,
    /// The sessions to name in the table
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    simulation: Simulation,
    assumptions: Vec<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let (ledger, filter) = self.filter.resolve(&app)?;
        let recall_rate = f64::from(self.recalled) / 100.0;
        let simulation = spending::simulate(&app, &ledger, &filter, recall_rate, output::progress("Sizing contexts"))?;
        global.print(&Answer { assumptions: simulation.assumptions(), simulation }, |answer| {
            let Answer { simulation, assumptions } = answer;
            match (simulation.all.actual_usd > 0.0, simulation.unpriced_requests) {
                (true, _) => format!("{}\n\nAssumptions:\n- {}", self.table(simulation), assumptions.join("\n- ")),
                (false, 0) => self.filter.nothing(&app),
                (false, _) => "Every request is unpriced. Add prices under [models] in the config.".to_owned(),
            }
        })
    }

    fn table(&self, simulation: &Simulation) -> String {
        let row = |name: &str, comparison: &Comparison, detail: String| {
            let saved = |cost: f64| format!("{:.1}%", comparison.percent_saved(cost));
            vec![
                name.to_owned(),
                format::dollars(comparison.actual_usd),
                format!("~{}", format::dollars(comparison.simulated_usd)),
                saved(comparison.simulated_usd),
                saved(comparison.simulated_with_recalls_usd),
                comparison.evictions.to_string(),
                detail,
            ]
        };
        let session = |session: &SimulatedSession| {
            let detail = format!("{}: {}", format::project_name(&session.project), session.title);
            row(format::short_id(&session.session), &session.comparison, one_line(&detail, 40))
        };
        let long = row("Long", &simulation.long_sessions, format!("sessions of {LONG_SESSION} requests or more"));
        let long = Some(long).filter(|_| simulation.long_sessions.actual_usd > 0.0);
        let rows = simulation.sessions.iter().take(self.top).map(session).chain(long);
        let recalled = format!(">IF {}% RECALLED", self.recalled);
        output::table(
            &["SESSION", ">ACTUAL", ">AUTOPILOT", ">SAVED", &recalled, ">EVICTIONS", ""],
            rows.chain([row("All", &simulation.all, String::new())]),
        )
    }
}
