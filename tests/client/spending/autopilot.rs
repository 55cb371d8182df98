use serde_json::Value;
use throughline_top::actions::autopilot;
use throughline_top::app::{App, Paths, Setup};
use throughline_top::session;

use crate::live::subagents;
use crate::rig::script::Step;
use crate::rig::world::World;

fn installed(switch: &str) -> (World, App) {
    let world = World::new();
    let config_file =
        world.write(world.home.join(".config/throughline-top/config.toml"), "[memory]\nsummaries = \"local\"\n");
    world.run(&["install"]).ok();
    world.run(&["autopilot", switch]).ok();
    let data_dir = world.home.join(".local/share/throughline-top");
    let paths =
        Paths { claude_dirs: vec![world.config.clone()], client_default: world.config.clone(), data_dir, config_file };
    (world, App::open(Setup::load(paths).unwrap()).unwrap())
}

/// 40 turns of five requests each. Returns what they cost, and what `simulate` makes of them.
fn work(switch: &str) -> (f64, Value) {
    let (world, app) = installed(switch);
    let client = world.client(&[]);
    for turn in 0..40 {
        let read = |part| {
            Step::read(&world.write(format!("{turn}-{part}.txt"), format!("{}\n", "data ".repeat(20)).repeat(36)))
        };
        world.api.queue((0..4).map(read).chain([Step::say("Done.")]));
        client.say(&format!("Turn {turn}"));
        // A person takes longer over the next prompt than the autopilot does over its work.
        client.terminal.wait_until("the autopilot", |_| {
            let session = session::find(&app, &client.session()).unwrap();
            autopilot::check(&app, &session, false).unwrap().action.is_none()
        });
        client.wait_until_idle();
    }
    world.api.assert_no_refusal();
    world.api.assert_no_model_call();
    let totals = &world.run(&["report", "--json"]).json()["totals"];
    assert_eq!(totals["requests"], 200);
    (totals["cost_usd"].as_f64().unwrap(), world.run(&["simulate", "--json"]).json())
}

/// One turn of 250 requests, in the main loop or in a subagent.
fn long_turn(switch: &str, in_subagent: bool) -> (f64, Value) {
    let (world, _) = installed(switch);
    let client = world.client(&[]);
    let read = |part| Step::read(&world.write(format!("{part}.txt"), format!("{}\n", "data ".repeat(20)).repeat(36)));
    let steps = (1..250).map(read).chain([Step::say("Done.")]);
    if in_subagent {
        world.api.queue_for_subagent("Helper", steps);
        world.api.queue([subagents::starting("Helper")]);
        client.submit("Delegate it");
        subagents::wait_for_end(&world, &client, "Helper");
        client.wait_until_idle();
    } else {
        world.api.queue(steps);
        client.say("Work through it");
    }
    world.api.assert_no_refusal();
    subagents::assert_no_summary(&world);
    let totals = &world.run(&["report", "--json"]).json()["totals"];
    assert!(totals["requests"].as_u64() >= Some(250), "{totals}");
    (totals["cost_usd"].as_f64().unwrap(), world.run(&["simulate", "--json"]).json())
}

#[track_caller]
fn assert_saves_as_simulated(at_least: f64, work: impl Fn(&str) -> (f64, Value)) {
    let ((without, simulation), (with, _)) = (work("off"), work("on"));
    let [predicted, measured] =
        [simulation["simulated_with_recalls_usd"].as_f64().unwrap(), with].map(|cost| 100.0 * (1.0 - cost / without));
    let figures = format!("predicted {predicted:.1}%, measured {measured:.1}%, {} evictions", simulation["evictions"]);
    println!("{figures}");
    assert!(measured >= at_least && (predicted - measured).abs() <= 5.0, "{figures}");
}

#[test]
fn the_measured_saving_is_within_five_points_of_the_simulated_one() {
    assert_saves_as_simulated(20.0, work);
}

#[test]
fn one_long_turn_costs_a_third_less_as_simulated() {
    assert_saves_as_simulated(35.0, |switch| long_turn(switch, false));
}

#[test]
fn one_long_subagent_costs_a_third_less_as_simulated() {
    assert_saves_as_simulated(35.0, |switch| long_turn(switch, true));
}

#[test]
fn one_turn_runs_through_three_windows_with_no_summary() {
    const STEPS: u64 = 80;
    let (world, _) = installed("on");
    let client = world.client(&["--model", "claude-sonnet-4-6"]);
    world.api.queue(
        (0..STEPS).map(|step| Step::bash(&format!("echo step-{step}; seq 5800"))).chain([Step::say("All done.")]),
    );
    let last = client.say("Work through it");
    world.api.assert_no_refusal();
    world.api.assert_no_model_call();
    let result = last.tool_results().pop().unwrap();
    assert!(result.len() as u64 / 4 * STEPS > 3 * 167_000, "the results fill the window three times");
    let is_accounted_for = |step| last.contains(&format!("echo step-{step};"));
    assert!(last.contains("Work through it") && (0..STEPS).all(is_accounted_for), "each call is real, or in a record");
    let receipts = world.run(&["receipts", &client.session(), "--json"]).json();
    assert!(receipts[2]["automatic"] == true && receipts[2]["state"] == "applied", "{receipts:#}");
}
