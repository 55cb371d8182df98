//! What is worth fixing in a context. Each finding is one small rule.

mod overhead;
mod reads;

pub use overhead::HEAVY_CLAUDE_MD;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::why_it_stays;
use crate::context::{Conversation, Part, Tokens};
use crate::model::{ItemId, Kind};

/// A finding about fewer tokens is not worth a line.
const SMALLEST_FINDING: u64 = 500;
const OVERSIZED_RESULT: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    RepeatedRead,
    StaleRead,
    OversizedResult,
    UnusedMcpServer,
    HeavyClaudeMd,
    NoisyHook,
    CutOffReply,
}

impl Rule {
    pub fn title(self) -> &'static str {
        match self {
            Self::RepeatedRead => "read again",
            Self::StaleRead => "edited since read",
            Self::OversizedResult => "oversized result",
            Self::UnusedMcpServer => "MCP server never called",
            Self::HeavyClaudeMd => "heavy CLAUDE.md",
            Self::NoisyHook => "noisy hook",
            Self::CutOffReply => "reply cut off",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::RepeatedRead => "A later read holds the same lines, so the earlier ones can go.",
            Self::StaleRead => "The file has changed, so this text is out of date.",
            Self::OversizedResult => "Evict it once it has been read; the model can recall it.",
            Self::UnusedMcpServer => "Turn it off with /mcp where it is not needed.",
            Self::HeavyClaudeMd => "It is sent with every request. Move what is seldom needed to a skill.",
            Self::NoisyHook => "Have the hook print less, or only when something fails.",
            Self::CutOffReply => {
                "It ran into max_tokens. Ask for less at once, or raise CLAUDE_CODE_MAX_OUTPUT_TOKENS."
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Finding {
    pub rule: Rule,
    /// The file, call, server or hook.
    pub subject: String,
    pub tokens: Tokens,
    /// What it is about, oldest first. No item is in two findings, so their tokens can be added.
    pub items: Vec<ItemId>,
    /// The items whose eviction fixes it. Empty where eviction is no fix, or not yet.
    pub fix: Vec<ItemId>,
}

impl Finding {
    fn new(rule: Rule, subject: &str, parts: &[&Part]) -> Self {
        let can_go = |part: &&&Part| {
            !part.pending && !part.item.block.kind.is_assistants() && why_it_stays(part.item, false).is_none()
        };
        Self {
            rule,
            subject: subject.to_owned(),
            tokens: parts.iter().map(|part| part.tokens).sum(),
            items: parts.iter().map(|part| part.item.id).collect(),
            fix: parts.iter().filter(can_go).map(|part| part.item.id).collect(),
        }
    }

    /// One finding for each subject.
    fn each<'a>(rule: Rule, parts: impl IntoIterator<Item = (&'a str, &'a Part<'a>)>) -> Vec<Self> {
        let mut subjects: BTreeMap<&str, Vec<&Part>> = BTreeMap::new();
        for (subject, part) in parts {
            subjects.entry(subject).or_default().push(part);
        }
        subjects.iter().map(|(subject, parts)| Self::new(rule, subject, parts)).collect()
    }
}

/// The findings in one of a conversation's contexts, largest first.
pub fn findings(conversation: &Conversation, context: &[Part]) -> Vec<Finding> {
    let mut findings = reads::outdated(context);
    findings.extend(overhead::unused_servers(conversation, context));
    findings.extend(overhead::heavy_claude_mds(context));
    findings.extend(overhead::noisy_hooks(context));
    findings.retain(|finding| finding.tokens.count() >= SMALLEST_FINDING);
    let named: HashSet<ItemId> = findings.iter().flat_map(|finding| finding.items.iter().copied()).collect();
    findings.extend(oversized_results(context).filter(|finding| !named.contains(&finding.items[0])));
    findings.extend(cut_off_replies(conversation, context));
    findings.sort_by_key(|finding| Reverse(finding.tokens.count()));
    findings
}

fn cut_off_replies(conversation: &Conversation, context: &[Part]) -> Vec<Finding> {
    let mut replies: BTreeMap<usize, Vec<&Part>> = BTreeMap::new();
    for part in context.iter().filter(|part| is_present(part)) {
        if let Some(request) = part.item.produced_by.filter(|request| conversation.requests[*request].response.cut_off)
        {
            replies.entry(request).or_default().push(part);
        }
    }
    let finding = |(request, parts): (&usize, &Vec<&Part>)| {
        let request = &conversation.requests[*request];
        // The client may have thrown the reply away, but it was paid for.
        let tokens = Tokens::Measured(request.response.charge.usage.output);
        Finding { tokens, ..Finding::new(Rule::CutOffReply, &format!("turn {}", request.turn), parts) }
    };
    replies.iter().map(finding).collect()
}

fn oversized_results(context: &[Part]) -> impl Iterator<Item = Finding> {
    let results = present(context, Kind::ToolResult).filter(|part| why_it_stays(part.item, false).is_none());
    let oversized = results.filter(|part| part.tokens.count() >= OVERSIZED_RESULT);
    oversized.map(|part| Finding::new(Rule::OversizedResult, &part.item.block.label, &[part]))
}

fn present<'a>(context: &'a [Part<'a>], kind: Kind) -> impl Iterator<Item = &'a Part<'a>> {
    context.iter().filter(move |part| part.item.block.kind == kind && is_present(part))
}

/// What has been cleared or evicted is no saving.
fn is_present(part: &Part) -> bool {
    !part.cleared && !part.item.evicted
}
