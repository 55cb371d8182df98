//! Prices and the autopilot, with the real client.

mod autopilot;
mod misses;

use serde_json::json;

use crate::rig::world::{DEFAULT_CLIENT, World};

/// The client replaces these with their successors.
const RETIRED: [&str; 5] = ["opus-4-1", "opus-4", "sonnet-3-7", "sonnet-3-5", "haiku-3-5"];

#[test]
fn every_model_costs_what_the_client_says() {
    let table: toml::Table = include_str!("../../../assets/models.toml").parse().unwrap();
    let models = || table.keys().map(String::as_str).filter(|model| !RETIRED.contains(model));
    let in_each_mode = models().flat_map(|model| [(model, 50_000, "standard", ""), (model, 50_000, "fast", "")]);
    let others = [("haiku-5-5", 150_000, "standard", ""), ("opus-4-6", 50_000, "fast", "us")];
    let world = World::with_client(DEFAULT_CLIENT);
    for (model, read, speed, region) in in_each_mode.chain(others) {
        world.api.fix_usage(Some(json!({
            "input_tokens": 1_100, "cache_creation_input_tokens": 9_000, "cache_read_input_tokens": read, "output_tokens": 700,
            "cache_creation": {"ephemeral_5m_input_tokens": 2_000, "ephemeral_1h_input_tokens": 7_000}, "speed": speed,
            "inference_geo": region,
        })));
        let theirs = world.headless("Hi", &["--model", &format!("claude-{model}")]);
        let ours =
            world.run(&["report", "model", "--json", "--session", theirs["session_id"].as_str().unwrap()]).json();
        let costs = [&ours["totals"]["cost_usd"], &theirs["total_cost_usd"]].map(|cost| cost.as_f64().unwrap());
        assert!(
            ours["rows"][0]["key"] == model && (costs[0] - costs[1]).abs() < 1e-8,
            "{model} {speed}: {costs:?} {ours}"
        );
    }
}

#[test]
fn the_status_line_shows_in_the_client_and_reports_its_window() {
    let world = World::new();
    world.run(&["install", "--hooks", "--statusline"]).ok();
    let client = world.client(&["--model", "claude-sonnet-4-6"]);
    client.say("Hi");
    client.terminal.wait_for("/200k");
    assert_eq!(world.run(&["sessions", "--json"]).json()[0]["window_source"], "client");
}
