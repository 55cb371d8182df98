//! Rules about how the user and the model work.

use super::{Advice, AdviceRule, quoted};
use crate::format;
use crate::replay::{Burden, Disruption, Evidence, Rebuilds};
use crate::transcript;

/// Output of this many tokens is a flood, and 40 lines of it are about this many.
const FLOOD: u64 = 2_000;
const TAIL: u64 = 600;
/// Less often than this is chance, and no habit.
const FEWEST_FLOODS: usize = 3;
const FEWEST_REBUILDS: usize = 2;

/// All subagents of one type.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SubagentType {
    pub name: String,
    pub runs: usize,
    pub cost_usd: f64,
    /// For the same requests on the newest Sonnet, where that is cheaper.
    pub on_sonnet_usd: f64,
}

pub(super) fn flooding_commands(evidence: &Evidence) -> Vec<Advice> {
    let advice = |(command, burden): (&String, &Burden)| {
        let (saving_usd, floods) = burden.cut(FLOOD, TAIL);
        let (project, _) = burden.projects.iter().max_by(|one, other| one.1.total_cmp(other.1))?;
        let largest = format::tokens(burden.items.iter().map(|item| item.tokens).max()?);
        let line = format!("- Pipe `{command}` through `2>&1 | tail -n 40`, unless all of its output is needed.");
        (floods >= FEWEST_FLOODS && !transcript::is_run_to_be_read(command)).then(|| Advice {
            rule: AdviceRule::FloodingCommand,
            subject: command.clone(),
            saving_usd,
            action: format!("echo {} >> {}", quoted(&line), quoted(&format!("{project}/CLAUDE.md"))),
            title: format!("Quieten {command}"),
            evidence: format!(
                "{floods} of its {} printed {} tokens or more, and the largest ~{largest}. The saving is for keeping 40 lines of each.",
                format::count(burden.items.len(), "run"),
                format::tokens(FLOOD)
            ),
        })
    };
    evidence.commands.iter().filter_map(advice).collect()
}

pub(super) fn rebuilds(evidence: &Evidence) -> Vec<Advice> {
    let frequent = evidence.rebuilds.iter().filter(|(_, rebuilds)| rebuilds.count >= FEWEST_REBUILDS);
    frequent.map(|(disruption, rebuilds)| against(*disruption, rebuilds)).collect()
}

fn against(disruption: Disruption, rebuilds: &Rebuilds) -> Advice {
    let (count, cost) = (rebuilds.count, format::dollars(rebuilds.cost_usd));
    match disruption {
        Disruption::Pause => Advice {
            rule: AdviceRule::Pauses,
            subject: "pauses".to_owned(),
            saving_usd: rebuilds.evictable_usd,
            action: "/evict".to_owned(),
            title: "Evict before you go on after a pause".to_owned(),
            evidence: format!(
                "{count} pauses outlasted the cache, and writing it again cost ~{cost}. On a cold cache, e costs nothing. The saving is the part that went on tool I/O and thinking."
            ),
        },
        Disruption::ModelSwitch => Advice {
            rule: AdviceRule::ModelSwitches,
            subject: "model switches".to_owned(),
            saving_usd: rebuilds.cost_usd,
            action: "/clear".to_owned(),
            title: "Switch models only after /clear".to_owned(),
            evidence: format!(
                "Each model has its own cache, so {count} switches in mid-session wrote all of it again."
            ),
        },
        Disruption::ToolChange => Advice {
            rule: AdviceRule::ToolChanges,
            subject: "tool changes".to_owned(),
            saving_usd: rebuilds.cost_usd,
            action: "export ENABLE_TOOL_SEARCH=true".to_owned(),
            title: "Keep the tools from changing in mid-session".to_owned(),
            evidence: format!(
                "The list of tools changed {count} times, as when an MCP server connects, and each time the whole cache was written again. Deferred tools leave it as it is."
            ),
        },
    }
}

/// The dearest of the types that could run on a cheaper model.
pub(super) fn dearest_subagent(types: &[SubagentType]) -> Option<Advice> {
    let cheapenable = types.iter().filter(|it| it.on_sonnet_usd < it.cost_usd);
    let dearest = cheapenable.max_by(|one, other| one.cost_usd.total_cmp(&other.cost_usd))?;
    let [cost, on_sonnet] = [dearest.cost_usd, dearest.on_sonnet_usd].map(format::dollars);
    Some(Advice {
        rule: AdviceRule::DearSubagent,
        subject: dearest.name.clone(),
        saving_usd: dearest.cost_usd - dearest.on_sonnet_usd,
        action: "export CLAUDE_CODE_SUBAGENT_MODEL=sonnet".to_owned(),
        title: format!("Run {} subagents on Sonnet", dearest.name),
        evidence: format!(
            "{} cost {cost}, and the same requests ~{on_sonnet} on Sonnet, whose answers may differ. The variable is for all subagents; `model: sonnet` in an agent's file is for one.",
            format::count(dearest.runs, "run")
        ),
    })
}

pub(super) fn uncleared_sessions(evidence: &Evidence) -> Option<Advice> {
    let starts = &evidence.fresh_starts;
    let (title, dearest) = starts.iter().max_by(|one, other| one.1.saving_usd.total_cmp(&other.1.saving_usd))?;
    let sessions = format::count(starts.len(), "session");
    Some(Advice {
        rule: AdviceRule::UnclearedSessions,
        subject: title.clone(),
        saving_usd: starts.iter().map(|(_, start)| start.saving_usd).sum(),
        action: "/clear".to_owned(),
        title: "Clear when you turn to other work".to_owned(),
        evidence: format!(
            "In {sessions}, the work moved to other files and used nothing from before. The dearest was “{}”, which carried ~{} old tokens on from turn {}.",
            format::shorten(title, 50),
            format::tokens(dearest.tokens),
            dearest.turn
        ),
    })
}
