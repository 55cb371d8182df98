//! `inspect` against what the real client sent.

pub mod server;

use serde_json::json;

use crate::rig::content::{field, message_blocks};
use crate::rig::request::Request;
use crate::rig::script::Step;
use crate::rig::world::World;

const RULE: &str = "Run the tests before you commit, and keep every function short.\n";

/// Each category's tokens, from the request alone.
fn truth(request: &Request) -> Vec<(&'static str, u64)> {
    let sent = request.composition();
    let texts: Vec<String> = message_blocks(&request.body).map(|block| field(&block, "text").to_owned()).collect();
    let tokens_of = |is_wanted: &dyn Fn(&str) -> bool| {
        let lines = texts.iter().flat_map(|text| text.split_inclusive('\n'));
        lines.filter(|line| is_wanted(line)).map(|line| line.len() as u64).sum::<u64>() / 4
    };
    let listing =
        texts.iter().find_map(|text| Some(text.split_once("skills are available")?.1)).expect("a listing of skills");
    let listing = listing.split_once("\n\n").unwrap().1.split("</system-reminder>").next().unwrap();
    let listed = listing
        .split("\n\n")
        .take_while(|part| part.starts_with("- ") || part.starts_with("TRIGGER") || part.starts_with("SKIP"));
    let skills = listed.map(str::len).sum::<usize>() as u64 / 4;
    let claude_md = tokens_of(&|line| line.trim_end() == RULE.trim_end());
    let mcp_text = tokens_of(&|line| line.starts_with("mcp__") || line.starts_with(server::INSTRUCTIONS));
    let history = tokens_of(&|line| line.starts_with("Said:"));
    vec![
        ("system_prompt", sent.system),
        ("builtin_tools", sent.builtin_tools),
        ("mcp", sent.mcp_tools + mcp_text),
        ("skills", skills),
        ("claude_md", claude_md),
        ("history", history),
        ("thinking", sent.thinking),
        ("tool_io", sent.tool_io()),
        ("injected", sent.text - skills - claude_md - mcp_text - history),
        ("unattributed", 0),
    ]
}

fn each_category_is_within_two_points(is_deferred: bool) {
    let mut world = World::new();
    world.set_env("ENABLE_TOOL_SEARCH", is_deferred.to_string());
    world.write("CLAUDE.md", RULE.repeat(500));
    world.write("logs/CLAUDE.md", RULE.repeat(50));
    let log = world.write("logs/server.txt", "one line of a long log\n".repeat(500));
    let load = Step::call("ToolSearch", json!({"query": "select:mcp__tracker__action_3,mcp__tracker__action_19"}));
    world.api.queue([Step::read(&log).and(Step::bash("seq 3000"))].into_iter().chain(is_deferred.then_some(load)));
    world.api.queue([
        Step::call("mcp__tracker__action_3", json!({})),
        Step::say(&"Said: the ticket is open.\n".repeat(200)),
    ]);
    let config = server::configure(&world);
    let flags = ["--mcp-config", &config, "--allowedTools=mcp__tracker"];
    let first = world.ask("Said: look at it", &flags);
    let last = world.ask("Said: and again", &[&flags[..], &["--resume", first.session()]].concat());
    let loaded = last.composition().mcp_tools;
    assert!(
        if is_deferred { (500..2_000).contains(&loaded) } else { loaded > 8_000 },
        "{loaded} tokens of MCP schemas"
    );

    let found = world.run(&["inspect", first.session(), "--json"]).json();
    let total = last.usage.context() as f64;
    assert_eq!(found["context_tokens"], last.usage.context());
    let misses = truth(&last)
        .into_iter()
        .map(|(name, tokens)| (name, 100.0 * (found["categories"][name].as_f64().unwrap() - tokens as f64) / total));
    let misses: Vec<_> = misses.collect();
    println!("points off: {misses:.2?}");
    assert!(misses.iter().all(|(_, points)| points.abs() <= 2.0), "{misses:.2?}");
}

#[test]
fn shares_are_true_with_a_loaded_server() {
    each_category_is_within_two_points(false);
}

#[test]
fn shares_are_true_with_a_deferred_server() {
    each_category_is_within_two_points(true);
}
