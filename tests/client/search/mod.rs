//! The model's `search` and `recall`, through the plugin and through MCP.

use serde_json::{Value, json};

use crate::rig::script::Step;
use crate::rig::world::{WITHOUT_MODS, World};

const OWN: &str = "E4021_lease_expired";
const FOREIGN: &str = "E7733_vault_sealed";

fn log_with(error: &str) -> String {
    format!("{}fatal: {error}\n{}the last line", "starting up\n".repeat(200), "shutting down\n".repeat(200))
}

/// Returns the session's evicted copy, and the id of the log in it.
fn evicted_session(world: &World, project: &str, error: &str) -> (String, String) {
    let mut script = world.script("claude-opus-4-7");
    script.project = project.to_owned();
    script.prompt("Why did it stop?").call("Bash", json!({"command": "cat log"}), &log_with(error)).reply("It failed.");
    let outcome = world.act(&["evict", &world.save(&mut script), "--keep=0"], "copy");
    (outcome.session, outcome.items[0].id.to_string())
}

fn the_model_finds_its_own_projects_results_alone(world: &World, prefix: &str, flags: &[&str]) {
    world.run(&["install"]).ok();
    let (session, _) = evicted_session(world, world.project.to_str().unwrap(), OWN);
    let (foreign_session, foreign_id) = evicted_session(world, "/work/another-project", FOREIGN);
    assert!(world.run(&["search", FOREIGN, "--all"]).ok().contains(&foreign_id));

    let client = world.client(&[&["--resume", &session], flags].concat());
    let tools = |request: &crate::rig::request::Request| request.composition().mcp_tools;
    client.terminal.wait_until("the tools", |_| tools(&client.say("Hello")) > 0);
    let call = |tool: &str, input: Value| {
        world.api.queue([Step::call(&format!("{prefix}{tool}"), input)]);
        client.say("Go on").tool_results().pop().unwrap()
    };
    let before = client.requests().pop().unwrap();
    assert!(!before.contains(OWN));
    // The mock counts 4 bytes to a token, and current models about 2.5.
    println!("the three definitions cost {} of the mock's tokens", tools(&before));
    assert!(tools(&before) * 8 / 5 < 400, "{}", tools(&before));

    let hits = call("search", json!({"query": OWN}));
    assert!(hits.contains(OWN), "{hits}");
    let recalled = call("recall", json!({"id": hits.split(' ').next()}));
    assert!(recalled.starts_with(&log_with(OWN)), "{recalled}");

    for (tool, input, refusal) in [
        ("search", json!({"query": FOREIGN}), "No hits."),
        ("recall", json!({"id": foreign_id}), "no item of this project"),
        ("recall", json!({"session": foreign_session, "turn": "1"}), "this project has no such session"),
    ] {
        let answer = call(tool, input);
        assert!(answer.contains(refusal) && !answer.contains(FOREIGN), "{answer}");
    }
    let remember = || call("remember", json!({"fact": "Releases are made on Mondays."}));
    assert!(remember().contains("not remembered"), "the user has not said it");
    client.say("We release on Mondays");
    assert!(remember().contains("Remembered."));
    assert!(world.run(&["facts"]).ok().contains("Releases are made on Mondays."));
}

#[test]
fn through_the_mod_the_model_finds_its_own_projects_results_alone() {
    the_model_finds_its_own_projects_results_alone(&World::new(), "mcp__throughline-top__", &[]);
}

#[test]
fn through_mcp_the_model_finds_its_own_projects_results_alone() {
    const SERVER: &str = "mcp__plugin_throughline-top_memory";
    let (world, allowed) = (World::with_client(WITHOUT_MODS), format!("--allowedTools={SERVER}"));
    the_model_finds_its_own_projects_results_alone(&world, &format!("{SERVER}__"), &[&allowed]);
}
