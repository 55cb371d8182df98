//! Rules about what the user's set-up puts into every context.

use super::{Advice, AdviceRule, quoted};
use crate::format;
use crate::policy::HEAVY_CLAUDE_MD;
use crate::replay::{Burden, Evidence};
use crate::transcript::{self, ServerOrigin};

/// About the 200 lines that Claude Code's documentation suggests.
const LEAN_CLAUDE_MD: u64 = 2_500;
/// Less than this from a hook in a context is a note, and no burden.
const SMALLEST_HOOK: u64 = 500;

pub(super) fn unused_servers(evidence: &Evidence) -> Vec<Advice> {
    let unused = evidence.servers.iter().filter(|(server, _)| !evidence.servers_used.contains(*server));
    let advice = |(server, burden): (&String, &Burden)| {
        let remove = format!("claude mcp remove {}", quoted(server));
        let action = match (transcript::server_origin(server)?, burden.projects.first_key_value()) {
            (ServerOrigin::Elsewhere, _) => "/mcp".to_owned(),
            (ServerOrigin::Settings, Some((project, _))) if burden.projects.len() == 1 => {
                format!("cd {} && {remove}", quoted(project))
            }
            (ServerOrigin::Settings, _) => remove,
        };
        Some(Advice {
            rule: AdviceRule::UnusedMcpServer,
            subject: server.clone(),
            saving_usd: burden.cost_usd(),
            action,
            title: format!("Turn off the MCP server {server}"),
            evidence: format!("It put {}, and none of its tools was called.", presence(burden)),
        })
    };
    unused.filter_map(advice).collect()
}

/// Those that were listed for the model and never used.
pub fn skills_to_hide(evidence: &Evidence) -> Vec<&str> {
    let unused = evidence.skills.keys().filter(|skill| !evidence.skills_used.contains(*skill));
    unused.map(String::as_str).collect()
}

/// One piece of advice for all, because each is a few lines.
pub(super) fn unused_skills(evidence: &Evidence) -> Option<Advice> {
    let skills = skills_to_hide(evidence);
    let burdens = || skills.iter().map(|skill| &evidence.skills[*skill]);
    let tokens = format::tokens(burdens().map(Burden::usual_tokens).sum());
    (!skills.is_empty()).then(|| Advice {
        rule: AdviceRule::UnusedSkills,
        subject: skills.join(", "),
        saving_usd: burdens().map(Burden::cost_usd).sum(),
        action: "throughline-top advise --hide-skills".to_owned(),
        title: format!("Hide {} from the model", format::count(skills.len(), "unused skill")),
        evidence: format!(
            "Their descriptions take ~{tokens} tokens of a context, and none was used: {}. Hidden, they still run when you type them.",
            format::shorten(&skills.join(", "), 120)
        ),
    })
}

pub(super) fn unused_hooks(evidence: &Evidence) -> Vec<Advice> {
    let is_unused = |(hook, burden): &(&String, &Burden)| {
        !evidence.hooks_used.contains(*hook) && burden.usual_tokens() >= SMALLEST_HOOK
    };
    let advice = |(hook, burden): (&String, &Burden)| Advice {
        rule: AdviceRule::UnusedHook,
        subject: hook.clone(),
        saving_usd: burden.cost_usd(),
        action: "/hooks".to_owned(),
        title: format!("Silence the {hook} hook"),
        evidence: format!(
            "It put {}, and no later tool call named anything from it. If the model need not read it, end its command with >/dev/null.",
            presence(burden)
        ),
    };
    evidence.hooks.iter().filter(is_unused).map(advice).collect()
}

pub(super) fn heavy_claude_mds(evidence: &Evidence) -> Vec<Advice> {
    let advice = |(path, burden): (&String, &Burden)| {
        let (saving_usd, count) = burden.cut(HEAVY_CLAUDE_MD, LEAN_CLAUDE_MD);
        let lean = format::tokens(LEAN_CLAUDE_MD);
        (count > 0).then(|| Advice {
            rule: AdviceRule::HeavyClaudeMd,
            subject: path.clone(),
            saving_usd,
            action: format!("${{EDITOR:-vi}} {}", quoted(path)),
            title: format!("Cut {} to {lean} tokens", format::shorten(path, 40)),
            evidence: format!(
                "It put {}. Keep about {:.0}% of it, and move what only some tasks need into skills.",
                presence(burden),
                100.0 * LEAN_CLAUDE_MD as f64 / burden.usual_tokens().max(HEAVY_CLAUDE_MD) as f64
            ),
        })
    };
    evidence.instructions.iter().filter_map(advice).collect()
}

/// `~5k tokens into each of 12 contexts`
fn presence(burden: &Burden) -> String {
    let tokens = format::tokens(burden.usual_tokens());
    match burden.tokens_by_context.len() {
        1 => format!("~{tokens} tokens into one context"),
        contexts => format!("~{tokens} tokens into each of {contexts} contexts"),
    }
}
