//! `simulate`

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Global, filter, output};
use crate::actions::spending;
use crate::app::App;
use crate::format;
use crate::model::one_line;
use crate::replay::{Comparison, LONG_SESSION, Misses, Savers, SimulatedSession, Simulation};
use crate::spend::Tariff;

const EXAMPLES: &str = "\
Examples:
  throughline-top simulate
  throughline-top simulate --since 30d --recalled 25
  throughline-top simulate --prices opus-5-6";

/// Replay your history, and show what eviction, lean tools and the cache saver would have saved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: filter::Args,
    /// Assume that the model asks back this percentage of evicted results [default: the misses in your history]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    recalled: Option<u8>,
    /// Price every request as this model's [default: as billed]
    #[arg(long, value_name = "MODEL")]
    prices: Option<String>,
    /// The sessions to name in the table
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    simulation: Simulation,
    assumptions: Vec<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let tariff = self.prices.as_deref().map(|model| tariff(&app, model)).transpose()?;
        let (ledger, filter) = self.filter.resolve(&app)?;
        let mut history = spending::history(&app, &ledger, &filter, output::progress("Sizing contexts"))?;
        if let Some(tariff) = tariff {
            history.iter_mut().for_each(|(account, _)| account.reprice(tariff));
        }
        let misses = self.recalled.map_or(Misses::Found, |percent| Misses::Assumed(f64::from(percent) / 100.0));
        let simulation = spending::simulate(&app, &history, misses);
        let mut assumptions = simulation.assumptions();
        assumptions.extend(self.prices.iter().map(|model| format!("Every request is priced as {model}'s.")));
        global.print(&Explained { assumptions, simulation }, |Explained { simulation, assumptions }| {
            match (simulation.all.actual_usd > 0.0, simulation.unpriced_requests) {
                (true, _) => {
                    let (sessions, savers) = (self.sessions(simulation), savers(simulation));
                    format!("{sessions}\n\n{savers}\n\nAssumptions:\n- {}", assumptions.join("\n- "))
                }
                (false, 0) => self.filter.nothing(&app),
                (false, _) => "Every request is unpriced. Add prices under [models] in the config.".to_owned(),
            }
        })
    }

    fn sessions(&self, simulation: &Simulation) -> String {
        let row = |name: &str, comparison: &Comparison, detail: String| {
            let saved = |cost: f64| format!("{:.1}%", comparison.percent_saved(cost));
            vec![
                name.to_owned(),
                format::dollars(comparison.actual_usd),
                format!("~{}", format::dollars(comparison.simulated_with_recalls_usd)),
                saved(comparison.simulated_with_recalls_usd),
                saved(comparison.clairvoyant_usd),
                comparison.evictions.to_string(),
                self.recalled.map_or_else(|| comparison.misses.to_string(), |percent| format!("{percent}%")),
                detail,
            ]
        };
        let session = |session: &SimulatedSession| {
            let detail = format!("{}: {}", format::project_name(&session.project), session.title);
            row(format::short_id(&session.session), &session.comparison, one_line(&detail, 36))
        };
        let long = row("Long", &simulation.long_sessions, format!("sessions of {LONG_SESSION} requests or more"));
        let long = Some(long).filter(|_| simulation.long_sessions.actual_usd > 0.0);
        let rows = simulation.sessions.iter().take(self.top).map(session).chain(long);
        output::table(
            &["SESSION", ">ACTUAL", ">EVICTING", ">SAVED", ">CLAIRVOYANT", ">EVICTIONS", ">MISSES", ""],
            rows.chain([row("All", &simulation.all, String::new())]),
        )
    }
}

fn tariff(app: &App, model: &str) -> Result<Tariff> {
    let tariff = Tariff::of(&app.models, model).or_else(|| Tariff::of(&app.models, &format!("claude-{model}")));
    tariff.with_context(|| {
        format!("{model:?} has no price; name a model such as opus-5-6, or add it under [models] in the config")
    })
}

fn savers(simulation: &Simulation) -> String {
    let row = |name: &str, saved: fn(&Savers) -> f64, switch: &str| {
        let percent = |of: &Comparison| match of.actual_usd > 0.0 {
            true => format!("{:.1}%", of.percent_saved(of.actual_usd - saved(&of.savers))),
            false => "-".to_owned(),
        };
        let (all, long) = (&simulation.all, &simulation.long_sessions);
        vec![
            name.to_owned(),
            format!("~{}", format::dollars(saved(&all.savers))),
            percent(all),
            percent(long),
            switch.to_owned(),
        ]
    };
    output::table(
        &["SAVER", ">NET SAVING", ">OF ALL", ">OF LONG", "TURN ON WITH"],
        [
            row("Eviction", |savers| savers.eviction_usd, "autopilot on"),
            row("Lean tools", |savers| savers.lean_tools_usd, "savers on tools"),
            row("Cache", |savers| savers.cache_usd, "savers on cache"),
            row("Together", |savers| savers.together_usd, ""),
        ],
    )
}
