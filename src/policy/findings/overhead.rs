//! Findings about what the user's set-up puts into a context.

use std::collections::HashSet;

use super::{Finding, Rule, present};
use crate::context::{Conversation, Part};
use crate::model::Kind;

pub const HEAVY_CLAUDE_MD: u64 = 5_000;
const NOISY_HOOK: u64 = 2_000;

pub(super) fn unused_servers(conversation: &Conversation, context: &[Part]) -> Vec<Finding> {
    let calls = conversation.items.iter().filter(|item| item.block.kind == Kind::ToolInput);
    let called: HashSet<&str> = calls.filter_map(|item| item.block.mcp_server()).collect();
    let definitions = present(context, Kind::McpTool).chain(present(context, Kind::McpListing));
    let by_server = definitions.filter_map(|part| Some((part.item.block.mcp_server()?, part)));
    Finding::each(Rule::UnusedMcpServer, by_server.filter(|(server, _)| !called.contains(server)))
}

pub(super) fn heavy_claude_mds(context: &[Part]) -> Vec<Finding> {
    at_least(HEAVY_CLAUDE_MD, Rule::HeavyClaudeMd, present(context, Kind::ClaudeMd))
}

pub(super) fn noisy_hooks(context: &[Part]) -> Vec<Finding> {
    at_least(NOISY_HOOK, Rule::NoisyHook, present(context, Kind::Hook))
}

fn at_least<'a>(tokens: u64, rule: Rule, parts: impl Iterator<Item = &'a Part<'a>>) -> Vec<Finding> {
    let mut findings = Finding::each(rule, parts.map(|part| (part.item.block.label.as_str(), part)));
    findings.retain(|finding| finding.tokens.count() >= tokens);
    findings
}
