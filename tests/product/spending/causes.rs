use serde_json::{Value, json};
use throughline_top::actions::autopilot;
use throughline_top::model::clock::{self, HOUR};
use throughline_top::session;

use super::{assert_same, dollars};
use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, script, work, write};

fn cause<'a>(drains: &'a Value, kind: &str) -> &'a Value {
    drains["causes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|cause| cause["kind"] == kind)
        .unwrap_or_else(|| panic!("no {kind} in {drains:#}"))
}

#[test]
fn drains_add_up_to_the_report_and_lead_to_their_turns() {
    let (sandbox, mut main) = Sandbox::with_session(5);
    (main.time, main.cached) = (main.time + 3 * HOUR, 0);
    sandbox.append(work(&mut main, 6..=7));
    let mut agent = script(SESSION);
    agent.sidechain = true;
    write(&sandbox.path_of(&main).with_extension("").join("subagents/agent-1.jsonl"), work(&mut agent, 1..=1).take());

    for run in ["first", "again"] {
        let (drains, total) = (sandbox.json(&["drains"]), dollars(&sandbox.json(&["report"])["totals"]["cost_usd"]));
        let rows = drains["causes"].as_array().unwrap().iter().flat_map(|cause| cause["rows"].as_array().unwrap());
        assert_same(rows.map(|row| dollars(&row["cost_usd"])).sum(), total);
        let (file, rebuild) = (&cause(&drains, "files")["rows"][0], &cause(&drains, "cache_rebuilds")["rows"][0]);
        assert_eq!(
            (&file["name"], &file["turn"]),
            (&json!("src/part1.rs"), &json!(1)),
            "the oldest read is carried longest"
        );
        assert!(
            rebuild["name"].as_str().unwrap().starts_with("expired after 3h idle") && rebuild["turn"] == 6,
            "{rebuild}"
        );
        assert!(dollars(&cause(&drains, "subagents")["cost_usd"]) > 0.1, "{run}");
        sandbox.append(work(&mut main, 8..=8));
    }
}

#[test]
fn the_simulation_saves_on_a_long_session_and_leaves_a_short_one_alone() {
    let simulate = |turns| Sandbox::with_session(turns).0.json(&["simulate", "--recalled", "10"]);
    let (short, long) = (simulate(3), simulate(120));
    assert_same(dollars(&short["simulated_usd"]), dollars(&short["actual_usd"]));
    let [actual, recalling, plain] =
        ["actual_usd", "simulated_with_recalls_usd", "simulated_usd"].map(|name| dollars(&long[name]));
    assert!(plain < recalling && recalling < 0.8 * actual, "{long:#}");
    assert!(long["evictions"].as_u64() < Some(20), "it does not thrash: {}", long["evictions"]);
}

#[test]
fn the_autopilot_is_off_until_asked_and_waits_for_a_warm_cache_to_expire() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    sandbox.configure("[evict]\nkeep_tokens = 10000\n");
    script.time = clock::now() - 60_000;
    sandbox.append(work(&mut script, 1..=9));
    let check = || {
        let app = sandbox.app();
        autopilot::check(&app, &session::find(&app, SESSION).unwrap(), false).unwrap()
    };
    assert_eq!(check(), autopilot::Check::default());
    sandbox.run(&["autopilot", "on"]);
    assert!(check().action.is_none() && check().again_at > Some(clock::now()), "{:?}", check());

    let mut cold = crate::sandbox::script(SESSION);
    write(&sandbox.path_of(&cold), work(&mut cold, 1..=9).take());
    assert!(check().action.is_some());
    assert_eq!(sandbox.json(&["autopilot", "off", SESSION])["on"], false);
    assert_eq!(check(), autopilot::Check::default());
}

#[test]
fn the_saving_so_far_grows_with_each_smaller_request() {
    let (sandbox, _) = Sandbox::with_session(30);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    let (mut script, mut savings) = (resume(&sandbox, &copy), Vec::new());
    for _ in 0..2 {
        append_now(&sandbox, script.prompt("Go on").reply("Done"));
        savings.push(dollars(&sandbox.json(&["autopilot"])["net_saving_usd"]));
    }
    let freed = dollars(&sandbox.json(&["receipts", &copy])[0]["measured_saving"]);
    assert_same(savings[0], freed * 10.0 / 1e6);
    assert_same(savings[1] - savings[0], freed * 0.5 / 1e6);
}

#[test]
fn only_our_tool_and_our_command_are_billed_as_recalls() {
    let recalls_usd = |tool: &str, input: Value| {
        let (sandbox, _) = Sandbox::with_session(30);
        let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
        append_now(&sandbox, resume(&sandbox, &copy).prompt("Go on").call(tool, input, "Some text").reply("Done"));
        dollars(&sandbox.json(&["autopilot"])["saving"]["recalls_usd"])
    };
    assert_same(recalls_usd("Read", json!({"file_path": "/work/throughline-top/src/recall.rs"})), 0.0);
    assert_same(recalls_usd("Bash", json!({"command": "cd throughline-top && grep -r recall src"})), 0.0);
    assert!(recalls_usd("Bash", json!({"command": "throughline-top recall --turn 1 | head"})) > 0.0);
    assert!(recalls_usd("mcp__throughline-top__recall", json!({"turn": "1"})) > 0.0);
}
