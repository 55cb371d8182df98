//! Usage as gateways, relays and fallbacks report it.

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::conversation::rewrite;
use crate::sandbox::{SESSION, Sandbox, file_body, script, work, write};

/// The script's lines, with each response's `message` edited.
pub fn with_messages(script: &mut Script, mut edit: impl FnMut(&mut Value)) -> String {
    let edited = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if record["type"] == "assistant" {
            edit(&mut record["message"]);
        }
        format!("{record}\n")
    };
    script.take().lines().map(edited).collect()
}

/// Six turns of two requests each.
fn through_gateway(edit: impl FnMut(&mut Value)) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.path_of(&script(SESSION)), with_messages(work(&mut script(SESSION), 1..=6), edit));
    sandbox
}

fn figures(sandbox: &Sandbox) -> Value {
    let (session, inspected) = (&sandbox.json(&["sessions"])[0], sandbox.json(&["inspect", SESSION]));
    json!([
        sandbox.json(&["report"])["totals"],
        session["turns"],
        session["context_tokens"],
        inspected["context_tokens"]
    ])
}

fn usage(input: u64, read: u64, output: u64) -> Value {
    json!({"input_tokens": input, "cache_read_input_tokens": read, "output_tokens": output})
}

const RANDOM_LOOKING: &str = "msg_01XFDUDYJgAACzvnptvVoYEL";

#[test]
fn an_id_that_repeats_or_is_blank_changes_no_figure() {
    let expected = figures(&through_gateway(|_| {}));
    assert_eq!(expected[0]["requests"], 12);
    for id in [json!("relay"), json!(""), Value::Null, json!(RANDOM_LOOKING)] {
        let sandbox = through_gateway(|message| message["id"] = id.clone());
        assert_eq!(figures(&sandbox), expected, "{id}");

        // Line by line, as for a live session.
        let path = sandbox.path_of(&script(SESSION));
        let (text, live) = (std::fs::read_to_string(path).unwrap(), Sandbox::new());
        let app = live.app();
        for (end, _) in text.match_indices('\n') {
            write(&live.path_of(&script(SESSION)), &text[..=end]);
            throughline_top::session::find(&app, SESSION).unwrap();
        }
        assert_eq!(figures(&live), expected, "{id}");
    }
}

#[test]
fn one_id_counts_in_each_session_but_not_again_in_a_fork() {
    for id in ["relay", RANDOM_LOOKING] {
        let sandbox = through_gateway(|message| message["id"] = json!(id));
        let original = sandbox.path_of(&script(SESSION));
        std::fs::copy(&original, original.with_file_name("fork.jsonl")).unwrap();
        let mut other = script("other");
        (other.time, other.context) = (other.time + 86_400_000, other.context + 500);
        write(&sandbox.path_of(&other), with_messages(work(&mut other, 1..=2), |message| message["id"] = json!(id)));
        assert_eq!(sandbox.json(&["report"])["totals"]["requests"], 12 + 4, "{id}");
    }
}

#[test]
fn a_session_with_no_input_or_only_a_part_is_listed_estimated_and_evicted() {
    for reported in [usage(0, 0, 0), usage(0, 0, 40), usage(1, 0, 40), usage(150, 0, 40)] {
        let sandbox = through_gateway(|message| {
            message["usage"] = reported.clone();
            message["model"] = json!("gpt-5.5");
        });
        let (listed, inspected) = (&sandbox.json(&["sessions"])[0], sandbox.json(&["inspect", SESSION]));
        assert_eq!(listed["turns"], 6, "{reported}");
        assert!(listed["next_tokens"].as_u64().unwrap() > 10_000, "{reported}: {listed}");
        assert!(inspected["context_tokens"].as_u64().unwrap() > 10_000, "{reported}");
        assert_eq!(inspected["measured"], false);
        assert!(sandbox.run(&["inspect", SESSION]).lines().nth(1).unwrap().starts_with('~'));
        assert_eq!(sandbox.json(&["report"])["totals"]["requests"], 12, "{reported}");

        let text = rewrite(&sandbox, &["evict", SESSION, "--keep=0"]).1.text();
        assert!(!text.contains(&file_body(1)) && text.contains("Check part 1"), "{reported}");
        assert_eq!(sandbox.json(&["report"])["totals"]["requests"], 12, "a copy makes no request");
        assert_eq!(sandbox.json(&["sessions"])[0]["turns"], 6, "{reported}");
    }
}

#[test]
fn a_report_says_when_input_is_missing() {
    let report = through_gateway(|message| message["usage"] = usage(0, 0, 40)).run(&["report"]);
    assert!(report.contains("no input was reported for 12 requests"), "{report}");
}

fn one_response(model: &str, usage: Value) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let edit = |message: &mut Value| (message["model"], message["usage"]) = (json!(model), usage.clone());
    write(&sandbox.path_of(&script), with_messages(script.prompt("Go").reply("Done"), edit));
    sandbox
}

fn costs(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["report", "model"]);
    let cost = |row: &Value| (row["key"].as_str().unwrap().to_owned(), row["cost_usd"].clone());
    report["rows"].as_array().unwrap().iter().map(cost).collect()
}

#[test]
fn after_a_fallback_the_context_is_the_second_models_and_each_pays_its_own_price() {
    let step = |kind: &str, model: &str, mut usage: Value| {
        (usage["type"], usage["model"]) = (json!(kind), json!(model));
        usage
    };
    let mut total = usage(0, 76_000, 12_000);
    total["iterations"] = json!([
        step("message", "claude-fable-5-1", usage(0, 80_000, 0)),
        step("message", "claude-fable-5", usage(0, 80_000, 600)),
        step("fallback_message", "claude-opus-4-8", usage(0, 76_000, 12_000)),
    ]);
    let sandbox = one_response("claude-fable-5", total);
    assert_eq!(sandbox.json(&["sessions"])[0]["context_tokens"], 76_000);
    assert_eq!(costs(&sandbox), json!({"opus-4-8": 0.338, "fable-5": 0.11}));
}

#[test]
fn cache_writes_count_where_only_their_split_gives_them() {
    let mut reported = usage(3, 10_000, 10);
    reported["cache_creation"] = json!({"ephemeral_5m_input_tokens": 1_000, "ephemeral_1h_input_tokens": 40_000});
    let sandbox = one_response("claude-opus-4-7", reported);
    assert_eq!(sandbox.json(&["sessions"])[0]["context_tokens"], 51_003);
    assert_eq!(sandbox.json(&["report"])["totals"]["cache_write_1h_tokens"], 40_000);
}

#[test]
fn a_regional_endpoint_costs_a_tenth_more_from_the_models_that_brought_in_the_premium() {
    for (model, cost) in [
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0", json!({"sonnet-4-5": 0.33})),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-7", json!({"opus-4-7": 0.55})),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", json!({"sonnet-4-5": 0.3})),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", json!({"sonnet-4": 0.3})),
    ] {
        assert_eq!(costs(&one_response(model, usage(100_000, 0, 0))), cost, "{model}");
    }
    let on_vertex = one_response("claude-sonnet-4-5", usage(100_000, 0, 0));
    on_vertex.configure("regional = true");
    assert_eq!(costs(&on_vertex), json!({"sonnet-4-5": 0.33}));
}
