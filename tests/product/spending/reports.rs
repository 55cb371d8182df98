use std::fs;

use serde_json::{Value, json};
use throughline_top::model::clock::{DAY, HOUR};

use super::{assert_same, dollars};
use crate::sandbox::{SESSION, START, Sandbox, script, work, write};

fn keys(report: &Value) -> Vec<&str> {
    report["rows"].as_array().unwrap().iter().map(|row| row["key"].as_str().unwrap()).collect()
}

/// Four one-turn sessions: on Monday 2026-06-01 at noon and at 23:00 UTC, a week later, and in July.
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    for (number, later) in [0, 11 * HOUR, 7 * DAY, 31 * DAY].into_iter().enumerate() {
        let mut script = script(&format!("s{number}"));
        script.time = START + later;
        if number == 3 {
            (script.project, script.model) = ("/work/=cmd".to_owned(), "claude-haiku-4-5".to_owned());
        }
        sandbox.append(work(&mut script, 1..=1));
    }
    sandbox
}

#[test]
fn a_response_is_priced_once_from_its_usage() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.context = 100_000;
    sandbox.append(script.calls(1_000, &[("Bash", json!({}), "".into())]));
    let totals = &sandbox.json(&["report"])["totals"];
    let figures = ["requests", "input_tokens", "cache_write_tokens", "cache_read_tokens", "output_tokens"]
        .map(|name| &totals[name]);
    assert_eq!(figures, [1, 3, 99_997, 0, 1_031]);
    assert_same(dollars(&totals["cost_usd"]), (3.0 * 5.0 + 99_997.0 * 10.0 + 1_031.0 * 25.0) / 1e6);
}

#[test]
fn every_grouping_has_the_same_total_and_days_are_local() {
    let sandbox = history();
    let total = dollars(&sandbox.json(&["report"])["totals"]["cost_usd"]);
    for (grouping, expected) in [
        ("daily", &["2026-06-01", "2026-06-08", "2026-07-02"][..]),
        ("weekly", &["2026-06-01", "2026-06-08", "2026-06-29"]),
        ("monthly", &["2026-06", "2026-07"]),
        ("blocks", &["2026-06-01 12:00", "2026-06-01 23:00", "2026-06-08 12:00", "2026-07-02 12:00"]),
        ("session", &["s0", "s1", "s2", "s3"]),
        ("project", &["/work/api-server", "/work/=cmd"]),
        ("model", &["opus-4-7", "haiku-4-5"]),
    ] {
        let report = sandbox.json(&["report", grouping]);
        assert_eq!(keys(&report), expected);
        assert_same(report["rows"].as_array().unwrap().iter().map(|row| dollars(&row["cost_usd"])).sum(), total);
    }
    let in_tokyo = sandbox.command(&["report", "--json"]).env("TZ", "JST-9").output().unwrap();
    assert_eq!(keys(&serde_json::from_slice(&in_tokyo.stdout).unwrap())[..2], ["2026-06-01", "2026-06-02"]);
}

#[test]
fn filters_pick_days_and_projects_and_name_what_they_cannot_find() {
    let sandbox = history();
    assert_eq!(keys(&sandbox.json(&["report", "session", "--since", "2026-06-02", "--until", "2026-06-08"])), ["s2"]);
    assert_eq!(keys(&sandbox.json(&["report", "session", "--project", "=cmd"])), ["s3"]);
    assert!(sandbox.refusal(&["report", "--project", "nowhere"]).contains("no project \"nowhere\""));
    assert!(sandbox.refusal(&["report", "--since", "June"]).contains("is not a day"));
}

#[test]
fn csv_cells_never_become_formulas() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    sandbox.append(script.prompt("=1+1, \"quoted\"").reply("Two"));
    let text = sandbox.run(&["report", "session", "--csv"]);
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0][2]), (1, "'=1+1, \"quoted\""));
}

#[test]
fn totals_survive_evictions_forks_and_the_clients_clean_up() {
    let (sandbox, script) = Sandbox::with_session(12);
    let before = sandbox.json(&["report"])["totals"].clone();
    for command in ["evict", "compact", "undo"] {
        sandbox.run(&[command, SESSION]);
    }
    let path = sandbox.path_of(&script);
    write(&path.with_file_name("fork.jsonl"), fs::read_to_string(&path).unwrap().replace(SESSION, "fork"));
    assert_eq!(sandbox.json(&["report"])["totals"], before);
    fs::remove_dir_all(&sandbox.claude).unwrap();
    assert_eq!(sandbox.json(&["report"])["totals"], before);
    assert_eq!(sandbox.json(&["drains"])["causes"][0]["kind"], "gone");
}

#[test]
fn what_is_not_known_is_said_and_never_guessed() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.model = "local-model".to_owned();
    write(&sandbox.path_of(&script), script.prompt("Hi").reply("Hello").take().replace("\"end_turn\"", "null"));
    let table = sandbox.run(&["report"]);
    for words in ["unpriced", "list prices", "lower bound", "Quota: unknown"] {
        assert!(table.contains(words) && !table.contains("$0"), "{words}: {table}");
    }
    sandbox.configure("[models.local-model]\nprice = { input = 1, write_5m = 1, write_1h = 1, read = 1, output = 0 }");
    assert_same(dollars(&sandbox.json(&["report"])["totals"]["cost_usd"]), 0.016_001);
}
