//! The binary's end of the plugin's pipe, with the test in the plugin's place.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{PROJECT, SESSION, Sandbox};

fn call(sandbox: &Sandbox, call: Value) -> Value {
    let mut bridge = sandbox.command(&["bridge"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    bridge.stdin.take().unwrap().write_all(call.to_string().as_bytes()).unwrap();
    serde_json::from_slice(&bridge.wait_with_output().unwrap().stdout).unwrap()
}

fn reply(sandbox: &Sandbox, proof: &str, mut arguments: Value) -> Value {
    arguments["protocol"] = 2.into();
    arguments["session"] = SESSION.into();
    arguments["cwd"] = PROJECT.into();
    arguments["presence"] = json!({"client": "client", "session": SESSION, "version": "2.1.358", "isInteractive": true,
        "proof": proof, "isCompactionDisabled": false, "hasSchedules": false, "turnStarted": 1});
    let answer = call(sandbox, arguments);
    assert!(answer["error"].is_null(), "{answer}");
    answer["reply"].clone()
}

fn agenda(sandbox: &Sandbox, proof: &str, is_in_turn: bool) -> Value {
    reply(sandbox, proof, json!({"call": "agenda", "running": {"main": is_in_turn, "agents": []}}))
}

fn with_a_request() -> (Sandbox, throughline_top::transcript::synthetic::Script) {
    let (sandbox, script) = Sandbox::with_session(12);
    reply(&sandbox, "heard", json!({"call": "start"}));
    reply(&sandbox, "heard", json!({"call": "command", "name": "evict"}));
    (sandbox, script)
}

#[test]
fn nothing_is_started_in_an_idle_client_without_proof_that_we_would_answer() {
    let (sandbox, _) = with_a_request();
    for (proof, now) in [("heard", json!("switch")), ("withheld", json!("copy")), ("awaited", Value::Null)] {
        assert_eq!(agenda(&sandbox, proof, false)["now"], now, "{proof}");
    }
    assert_eq!(agenda(&sandbox, "heard", true)["due"], json!([{"agent": null, "inMidTurn": true}]));
    assert_eq!(agenda(&sandbox, "withheld", true)["due"], json!([]));
}

#[test]
fn a_summary_that_runs_all_the_same_is_reported_and_ends_the_live_route() {
    let (sandbox, mut script) = with_a_request();
    let abandon = json!({"call": "abandon", "via": "command", "since": script.time});
    assert_eq!(reply(&sandbox, "heard", abandon.clone()), Value::Null, "a refused command is no summary");

    sandbox.append(script.compact(false, "A lossy summary."));
    assert!(reply(&sandbox, "heard", abandon).as_str().unwrap().contains("lossy summary"));
    reply(&sandbox, "heard", json!({"call": "command", "name": "slim"}));
    assert_eq!(agenda(&sandbox, "heard", false)["now"], "copy");
    let checks: Value = serde_json::from_slice(&sandbox.output(&["doctor", "--json"]).stdout).unwrap();
    assert!(checks.as_array().unwrap().iter().any(|check| check["name"] == "live" && check["verdict"] == "problem"));
}

#[test]
fn the_plugin_of_the_first_release_can_still_recall_and_is_given_nothing_to_apply() {
    let (sandbox, _) = Sandbox::with_session(12);
    let id = sandbox.json(&["evict", SESSION, "--keep=0"])["items"][0]["id"].clone();
    let old = |mut arguments: Value| {
        arguments["protocol"] = 1.into();
        arguments["session"] = SESSION.into();
        arguments["cwd"] = PROJECT.into();
        call(&sandbox, arguments)
    };
    let recalled = old(json!({"call": "tool", "name": "recall", "input": {"id": id}}));
    assert!(recalled["protocol"] == 1 && recalled["reply"].is_string(), "{recalled}");
    let rewrite = old(json!({"call": "rewrite", "trigger": "auto", "rows": []}));
    assert!(rewrite["error"].as_str().unwrap().contains("restart it"), "{rewrite}");
}
