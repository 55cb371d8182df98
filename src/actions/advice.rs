//! Gathers what advice is drawn from, and puts a period beside the one before it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::quota_split::QuotaSplit;
use super::savers::Saver;
use super::{spending, subagents};
use crate::advice::{self, Advice, AdviceRule, IdleSaver, SubagentType};
use crate::app::App;
use crate::claude::install::SkillHiding;
use crate::format;
use crate::index::ingest::Progress;
use crate::model::Millis;
use crate::model::clock::DAY;
use crate::replay::{Account, CauseKind, Drains, Evidence, Habits, Misses, Traces};
use crate::spend::{Filter, Ledger, Tariff, Totals};
use crate::transcript::{has_skill, is_desktop_tasks};

pub const WEEK: Millis = 7 * DAY;
const SONNET: &str = "claude-sonnet-5-6";

pub struct Counsel {
    /// Dearest first.
    pub advice: Vec<Advice>,
    pub spent_usd: f64,
    /// What [`AdviceRule::UnusedSkills`] would change, one for each config folder.
    pub skill_hidings: Vec<SkillHiding>,
}

/// A period beside the one of the same length before it.
#[derive(Debug, Clone, Serialize)]
pub struct Trend {
    pub now: Totals,
    pub before: Totals,
    /// Dearest first.
    pub causes: Vec<CauseTrend>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct CauseTrend {
    pub kind: CauseKind,
    pub now_usd: f64,
    pub before_usd: f64,
}

pub fn counsel(
    app: &App,
    ledger: &Ledger,
    filter: &Filter,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Counsel> {
    let history = spending::history(app, ledger, filter, &mut progress)?;
    let mut evidence = Evidence::of(&history);
    if filter.project.is_some() || !filter.sessions.is_empty() {
        // Switching something off reaches every project, so a use in any of them counts.
        let everywhere = Filter { time: filter.time.clone(), ..Filter::default() };
        let all = Evidence::of(&spending::history(app, ledger, &everywhere, progress)?);
        evidence.skills_used = all.skills_used;
        evidence.servers_used = all.servers_used;
        evidence.hooks_used = all.hooks_used;
    }
    evidence.skills.retain(|skill, burden| {
        let projects = burden.projects.keys().map(Path::new);
        app.paths.claude_dirs.iter().map(PathBuf::as_path).chain(projects).any(|folder| has_skill(folder, skill))
    });
    let mut advice = advice::advise(&evidence, &idle_savers(app, &history)?, &subagent_types(app, ledger, filter)?);
    let mut skill_hidings = Vec::new();
    if advice.iter().any(|it| it.rule == AdviceRule::UnusedSkills) {
        let skills: Vec<String> = advice::skills_to_hide(&evidence).into_iter().map(str::to_owned).collect();
        for root in app.paths.claude_dirs.iter().filter(|root| root.is_dir() && !is_desktop_tasks(root)) {
            match SkillHiding::plan(root, &skills) {
                Ok(hiding) => skill_hidings.extend(hiding),
                Err(error) => tracing::warn!(%error, "cannot plan a change to the settings"),
            }
        }
    }
    let has_autopilot = Saver::Eviction.is_on_for_all(app)?;
    advice.retain(|it| match it.rule {
        AdviceRule::UnusedSkills => !skill_hidings.is_empty(),
        AdviceRule::Pauses => !has_autopilot,
        _ => true,
    });
    Ok(Counsel { advice, spent_usd: evidence.total_usd, skill_hidings })
}

fn idle_savers(app: &App, history: &[(Account, Traces)]) -> Result<Vec<IdleSaver>> {
    let habits = Habits::of(history, app.config.cache.budget_usd);
    let simulated = spending::simulate_with(app, history, Misses::Found, &habits).all.savers;
    let mut idle = Vec::new();
    for (saver, rule) in SAVER_RULES {
        if !saver.is_on_for_all(app)? {
            let saving_usd = saver.share_of(&simulated);
            idle.push(IdleSaver { rule, name: saver.to_string(), does: saver.does(&habits), saving_usd });
        }
    }
    Ok(idle)
}

const SAVER_RULES: [(Saver, AdviceRule); 3] = [
    (Saver::Eviction, AdviceRule::Autopilot),
    (Saver::Tools, AdviceRule::LeanTools),
    (Saver::Cache, AdviceRule::CacheSaver),
];

/// The saver that a rule advises, if it advises one.
pub fn saver_of(rule: AdviceRule) -> Option<Saver> {
    SAVER_RULES.into_iter().find(|(_, of_saver)| *of_saver == rule).map(|(saver, _)| saver)
}

fn subagent_types(app: &App, ledger: &Ledger, filter: &Filter) -> Result<Vec<SubagentType>> {
    let agents = subagents::spent(app, ledger, filter)?;
    let types: HashMap<&str, &str> =
        agents.iter().filter_map(|it| Some((it.id.as_str(), it.agent_type.as_deref()?))).collect();
    let sonnet = Tariff::of(&app.models, SONNET);
    let (mut sums, mut seen) = (BTreeMap::<&str, SubagentType>::new(), HashSet::new());
    for (run, tariff) in ledger.priced(&app.models).filter(|(run, _)| filter.admits(run)) {
        let Some((id, tariff)) = run.agent.as_deref().map(subagents::bare_id).zip(tariff) else { continue };
        let Some(name) = types.get(id) else { continue };
        let sum =
            sums.entry(name).or_insert_with(|| SubagentType { name: (*name).to_owned(), ..SubagentType::default() });
        sum.runs += usize::from(seen.insert(id));
        // An older Sonnet is left as it is: the advice is about the family.
        let cheaper = sonnet.filter(|_| !run.spent.model.contains("sonnet")).unwrap_or(tariff);
        for charge in run.spent.charges.iter().filter(|charge| filter.time.contains(&charge.time)) {
            sum.cost_usd += tariff.cost(charge);
            sum.on_sonnet_usd += cheaper.cost(charge).min(tariff.cost(charge));
        }
    }
    Ok(sums.into_values().collect())
}

/// `filter` must have a start.
pub fn trend(
    app: &App,
    ledger: &Ledger,
    filter: &Filter,
    now: Millis,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Trend> {
    let start = filter.time.start;
    let length = filter.time.end.min(now).saturating_sub(start).max(0);
    let earlier = Filter { time: start.saturating_sub(length)..start, ..filter.clone() };
    let this = spending::drains(app, ledger, filter, &mut progress)?;
    let last = spending::drains(app, ledger, &earlier, progress)?;
    let cost = |drains: &Drains, kind| drains.causes.iter().find(|it| it.kind == kind).map_or(0.0, |it| it.cost_usd);
    let mut causes: Vec<CauseTrend> = Vec::new();
    for kind in this.causes.iter().chain(&last.causes).map(|cause| cause.kind) {
        if causes.iter().all(|cause| cause.kind != kind) {
            causes.push(CauseTrend { kind, now_usd: cost(&this, kind), before_usd: cost(&last, kind) });
        }
    }
    Ok(Trend { now: this.totals, before: last.totals, causes })
}

impl Trend {
    /// `This week $41.20, last week $35.00: +18%.`
    pub fn describe(&self, is_week: bool) -> String {
        let (this, last) = if is_week { ("This week", "last week") } else { ("This period", "the one before") };
        let change = format::change(self.before.priced_usd, self.now.priced_usd);
        let change = if change.is_empty() { change } else { format!(": {change}") };
        format!("{this} {}, {last} {}{change}.", self.now.describe_cost(), self.before.describe_cost())
    }
}

impl CauseTrend {
    /// Now, before, and the change.
    pub fn figures(&self) -> [String; 3] {
        let change = Some(format::change(self.before_usd, self.now_usd)).filter(|change| !change.is_empty());
        [format::dollars(self.now_usd), format::dollars(self.before_usd), change.unwrap_or_else(|| "new".to_owned())]
    }
}

impl Counsel {
    /// `~11% of your week` where one quota is known, and else the share of what was spent.
    pub fn describe_share(&self, usd: f64, quotas: &[QuotaSplit]) -> String {
        match quotas {
            [quota] => quota.describe(usd),
            _ => format::rough_percent(100.0 * usd / self.spent_usd),
        }
    }
}
