//! What this user should change, dearest first. Pure: each rule reads the evidence, and says nothing or gives a
//! saving and the way to get it. Savings overlap, so they don't add up.

mod habits;
mod setup;

use serde::Serialize;

pub use habits::SubagentType;
pub use setup::skills_to_hide;

use crate::replay::Evidence;

/// Advice must save this share of what was spent, and a cent.
const SMALLEST_SHARE: f64 = 0.005;
/// Less will do for what is never used, because nothing is lost without it.
const SMALLEST_SHARE_IF_UNUSED: f64 = 0.001;
const SMALLEST_USD: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AdviceRule {
    Autopilot,
    LeanTools,
    CacheSaver,
    UnusedMcpServer,
    UnusedSkills,
    UnusedHook,
    HeavyClaudeMd,
    FloodingCommand,
    Pauses,
    ModelSwitches,
    ToolChanges,
    DearSubagent,
    UnclearedSessions,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Advice {
    pub rule: AdviceRule,
    pub subject: String,
    /// Had it been followed all through the period, at list prices.
    pub saving_usd: f64,
    /// What to type: a shell command, or one of Claude Code's if it starts with `/`.
    pub action: String,
    /// What to change, in a few words.
    pub title: String,
    pub evidence: String,
}

/// What the replay says of a saver that is off.
pub struct IdleSaver {
    pub rule: AdviceRule,
    /// As `savers` calls it.
    pub name: String,
    pub does: String,
    pub saving_usd: f64,
}

pub fn advise(evidence: &Evidence, savers: &[IdleSaver], subagents: &[SubagentType]) -> Vec<Advice> {
    let mut advice: Vec<Advice> = savers.iter().map(turn_on).collect();
    advice.extend(setup::unused_servers(evidence));
    advice.extend(setup::unused_skills(evidence));
    advice.extend(setup::unused_hooks(evidence));
    advice.extend(setup::heavy_claude_mds(evidence));
    advice.extend(habits::flooding_commands(evidence));
    advice.extend(habits::rebuilds(evidence));
    advice.extend(habits::dearest_subagent(subagents));
    advice.extend(habits::uncleared_sessions(evidence));
    advice.retain(|it| {
        let is_unused = matches!(it.rule, AdviceRule::UnusedMcpServer | AdviceRule::UnusedSkills);
        let share = if is_unused { SMALLEST_SHARE_IF_UNUSED } else { SMALLEST_SHARE };
        it.saving_usd >= SMALLEST_USD.max(evidence.total_usd * share)
    });
    advice.sort_by(|one, other| other.saving_usd.total_cmp(&one.saving_usd));
    advice
}

fn turn_on(saver: &IdleSaver) -> Advice {
    let title = match saver.rule {
        AdviceRule::Autopilot => "Turn the autopilot on",
        AdviceRule::LeanTools => "Turn lean tools on",
        _ => "Turn the cache saver on",
    };
    Advice {
        rule: saver.rule,
        subject: saver.name.clone(),
        saving_usd: saver.saving_usd,
        action: format!("throughline-top savers on {}", saver.name),
        title: title.to_owned(),
        evidence: format!(
            "What it does: {}. The saving is from a replay of your requests, net of what it costs.",
            saver.does
        ),
    }
}

/// `text` as one word of a shell command. It comes from transcripts, so it is never pasted in bare.
fn quoted(text: &str) -> String {
    let text = crate::format::inert(text);
    shlex::try_quote(&text).map_or_else(|_| "''".to_owned(), Into::into)
}
