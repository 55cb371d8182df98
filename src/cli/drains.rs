//! `drains`

use anyhow::Result;

use super::{Global, filter, output};
use crate::actions::spending;
use crate::format;
use crate::replay::{Cause, CauseKind, Drain, Drains};

const NAME_WIDTH: u16 = 72;
const EXAMPLES: &str = "\
Examples:
  throughline-top drains --since 7d
  throughline-top drains --cause cache_rebuilds
  throughline-top drains --session 3ee1 --top 10";

/// Rank what the money went on: what stayed in contexts, cache rebuilds, subagents, output and compactions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: filter::Args,
    /// The rows to name under each cause; the rest are summed [default: 3, or 25 with --cause or --json]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show this cause alone
    #[arg(long)]
    cause: Option<CauseKind>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let (ledger, filter) = self.filter.resolve(&app)?;
        let mut drains = spending::drains(&app, &ledger, &filter, output::progress("Sizing contexts"))?;
        let top = self.top.unwrap_or(if global.json || self.cause.is_some() { 25 } else { 3 });
        drains.causes.retain(|cause| self.cause.is_none_or(|kind| kind == cause.kind));
        drains.causes.iter_mut().for_each(|cause| cause.keep_dearest(top));
        global.print(&drains, |drains| match self.cause {
            _ if drains.totals.requests == 0 => self.filter.nothing(&app),
            Some(kind) if drains.causes.is_empty() && drains.totals.cost_usd().is_some() => {
                format!("None of the {} went on this: {}.", drains.totals.describe_cost(), kind.why_absent())
            }
            _ => format!("{}\n\n{}", self.table(drains), notes(drains)),
        })
    }

    fn table(&self, drains: &Drains) -> String {
        let share = |cost: f64| format!("{:.1}%", 100.0 * cost / drains.total_usd);
        let row = |row: &Drain| {
            let lead =
                row.lead.as_ref().map(|lead| format!("{} --turn {}", format::short_id(&lead.session), lead.turn));
            let name = format!("  {}", format::shorten(&row.name, NAME_WIDTH));
            vec![name, format::dollars(row.cost_usd), share(row.cost_usd), lead.unwrap_or_default()]
        };
        let cause = |cause: &Cause| {
            let heading = vec![cause.kind.title().to_owned(), format::dollars(cause.cost_usd), share(cause.cost_usd)];
            let is_open = self.top != Some(0);
            [heading].into_iter().chain(cause.rows.iter().filter(|_| is_open).map(row)).collect::<Vec<_>>()
        };
        let total = vec![
            if self.cause.is_some() { "Total of all causes" } else { "Total" }.to_owned(),
            drains.totals.describe_cost(),
        ];
        output::table(&["CAUSE", ">COST", ">SHARE", "INSPECT"], drains.causes.iter().flat_map(cause).chain([total]))
    }
}

fn notes(drains: &Drains) -> String {
    let mut notes = "What stays in a context is paid for again on every request, and is charged for each.\n\
        Costs are at API list prices, not a subscriber's bill. The total is exact; its split is as good as\n\
        the items' sizes. `throughline-top inspect` with a row's last column opens its dearest turn."
        .to_owned();
    if drains.totals.unpriced_requests > 0 {
        let requests = format::count(drains.totals.unpriced_requests as usize, "request");
        notes += &format!("\n+ Left out, because the model is unpriced: {requests}.");
    }
    notes
}
