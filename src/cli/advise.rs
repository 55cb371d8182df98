//! `advise`

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Global, filter, output};
use crate::actions::advice::{self, Counsel, Trend, WEEK};
use crate::actions::quota_split::{self, QuotaSplit, Share};
use crate::advice::Advice;
use crate::format;
use crate::model::{Millis, clock};
use crate::tui::wrap;

const TEXT_WIDTH: usize = 96;
const NAMED_SHARES: usize = 6;
const EXAMPLES: &str = "\
Examples:
  throughline-top advise
  throughline-top advise --since 30d --project .
  throughline-top advise --week    This week beside the last, and where the quota went";

/// Rank what you should change, by what it would have saved over the last week
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    filter: filter::Args,
    /// Put the period beside the one before it, and split the quota by session and cause
    #[arg(long)]
    week: bool,
    /// Show the change to settings.json that hides the unused skills from the model, and ask whether to make it
    #[arg(long, conflicts_with = "week")]
    hide_skills: bool,
    /// Don't ask
    #[arg(long, requires = "hide_skills")]
    yes: bool,
}

#[derive(Serialize)]
struct Week {
    #[serde(flatten)]
    trend: Trend,
    quota: Vec<QuotaSplit>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let (app, now) = (global.app()?, clock::now());
        let (ledger, mut filter) = self.filter.resolve(&app)?;
        let is_week = filter.time == (Millis::MIN..Millis::MAX);
        if filter.time.start == Millis::MIN {
            filter.time.start = filter.time.end.min(now) - WEEK;
        }
        let progress = || output::progress("Sizing contexts");
        let week = || {
            let trend = advice::trend(&app, &ledger, &filter, now, progress())?;
            anyhow::Ok(Week { trend, quota: quota_split::splits(&app, progress())? })
        };
        if self.week {
            return global.print(&week()?, |week| describe_week(week, is_week));
        }
        let counsel = advice::counsel(&app, &ledger, &filter, progress())?;
        if self.hide_skills {
            return self.hide_skills(&counsel);
        }
        if global.json {
            return global.print(&counsel.advice, |_| String::new());
        }
        output::line(&describe(&counsel, &week()?, is_week))
    }

    fn hide_skills(&self, counsel: &Counsel) -> Result<()> {
        ensure!(!counsel.skill_hidings.is_empty(), "no unused skill is worth hiding");
        for hiding in &counsel.skill_hidings {
            output::line(&format!("{}\n{}", hiding.path.display(), hiding.diff().join("\n")))?;
            if self.yes || output::confirm("Make this change?", "nothing was changed")? {
                hiding.apply()?;
                output::line("Done. It holds for new sessions.")?;
            }
        }
        Ok(())
    }
}

fn describe(counsel: &Counsel, week: &Week, is_week: bool) -> String {
    if week.trend.now.requests == 0 {
        return "No requests in this time, so there is nothing to advise on. --since 30d looks further back."
            .to_owned();
    }
    let mut parts = vec![week.trend.describe(is_week)];
    parts.extend(counsel.advice.iter().zip(1..).map(|(advice, rank)| entry(advice, rank, counsel, &week.quota)));
    if counsel.advice.is_empty() {
        parts.push("Nothing is worth changing.".to_owned());
    } else {
        let caveat = if week.quota.len() == 1 { format!("\n{}", quota_split::CAVEAT) } else { String::new() };
        parts.push(format!(
            "Savings are for that time, at API list prices. They overlap, so they don't add up.{caveat}"
        ));
    }
    parts.join("\n\n") + "\n`advise --week` has the comparison by cause."
}

fn entry(advice: &Advice, rank: usize, counsel: &Counsel, quotas: &[QuotaSplit]) -> String {
    let share = counsel.describe_share(advice.saving_usd, quotas);
    let mut lines =
        vec![format!("{rank:>2}. {}: saves ~{} ({share})", advice.title, format::dollars(advice.saving_usd))];
    lines.extend(wrap(&advice.evidence, TEXT_WIDTH).map(|line| format!("    {line}")));
    let place = if advice.action.starts_with('/') { "In Claude Code:" } else { "$" };
    lines.push(format!("    {place} {}", advice.action));
    lines.join("\n")
}

fn describe_week(week: &Week, is_week: bool) -> String {
    let causes =
        week.trend.causes.iter().map(|cause| [&[cause.kind.title().to_owned()], &cause.figures()[..]].concat());
    let [this, last] = if is_week { [">THIS WEEK", ">LAST WEEK"] } else { [">THIS PERIOD", ">BEFORE"] };
    let mut parts = vec![week.trend.describe(is_week), output::table(&["CAUSE", this, last, ">CHANGE"], causes)];
    for quota in &week.quota {
        let whose = if week.quota.len() > 1 { format!(" in {}", quota.folder.display()) } else { String::new() };
        parts.push(format!("{:.0}% of your {} is used{whose}.", quota.used_percent, quota.limit.noun()));
        for (heading, shares) in [("SESSION", &quota.sessions), ("CAUSE", &quota.causes)] {
            let row = |it: &Share| {
                vec![
                    format::shorten(&it.name, 60),
                    format::rough_percent(it.estimated_percent),
                    format::dollars(it.cost_usd),
                ]
            };
            parts.push(output::table(&[heading, ">QUOTA", ">COST"], shares.iter().take(NAMED_SHARES).map(row)));
        }
    }
    parts.extend((!week.quota.is_empty()).then(|| quota_split::CAVEAT.to_owned()));
    parts.join("\n\n")
}
