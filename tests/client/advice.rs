//! Taking the advice in the real client saves what it said.

use serde_json::{Value, json};

use crate::inspector::server;
use crate::rig::script::{Step, prompt};
use crate::rig::world::World;

const RULE: &str = "Run the tests before you commit, and keep every function short.\n";

/// Plays one session of nine requests on a cold cache. Returns its id, and its cost as the client has it.
fn play(world: &World) -> (String, f64) {
    world.api.expire_cache();
    let steps: Vec<Step> = (0..8).map(|number| Step::bash(&format!("echo {number}"))).collect();
    let report = world.headless(&prompt("Count", &steps), &[]);
    (report["session_id"].as_str().unwrap().to_owned(), report["total_cost_usd"].as_f64().unwrap())
}

fn saves_what_it_said(world: &World, rule: &str, take: impl FnOnce(&Value)) {
    // A first start differs from later ones.
    play(world);
    let (session, before) = play(world);
    let all = world.run(&["advise", "--json", "--session", &session]).json();
    let advice = all.as_array().unwrap().iter().find(|advice| advice["rule"] == rule);
    let advice = advice.unwrap_or_else(|| panic!("no {rule} in {all:#}"));
    take(advice);
    let (said, saved) = (advice["saving_usd"].as_f64().unwrap(), before - play(world).1);
    println!("{rule}: said ${said:.4}, saved ${saved:.4}");
    assert!((said / saved - 1.0).abs() < 0.1, "it said {said}, and saved {saved}");
}

#[test]
fn removing_an_unused_mcp_server() {
    let mut world = World::new();
    world.set_env("ENABLE_TOOL_SEARCH", "false");
    let config: Value = serde_json::from_str(&server::configure(&world)).unwrap();
    world.shell(&format!("claude mcp add-json {} '{}'", server::NAME, config["mcpServers"][server::NAME]));
    saves_what_it_said(&world, "unused_mcp_server", |advice| _ = world.shell(advice["action"].as_str().unwrap()));
}

#[test]
fn cutting_a_heavy_claude_md() {
    let world = World::new();
    world.write("CLAUDE.md", RULE.repeat(600));
    saves_what_it_said(&world, "heavy_claude_md", |advice| {
        let (_, rest) = advice["evidence"].as_str().unwrap().split_once("Keep about ").unwrap();
        let percent: usize = rest.split_once('%').unwrap().0.parse().unwrap();
        world.write("CLAUDE.md", RULE.repeat(6 * percent));
    });
}

#[test]
fn hiding_unused_skills() {
    let world = World::new();
    for name in (0..10).map(|number| format!("format-{number}")) {
        let description = json!("Makes a document from notes. ".repeat(30));
        let skill = format!("---\nname: {name}\ndescription: {description}\n---\nMake it.\n");
        world.write(world.config.join(format!("skills/{name}/SKILL.md")), skill);
    }
    saves_what_it_said(&world, "unused_skills", |advice| {
        world.shell(&format!("{} --yes", advice["action"].as_str().unwrap()));
    });
}
