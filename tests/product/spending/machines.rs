//! Exporting the ledger, and merging another machine's.

use serde_json::{Value, json};

use crate::sandbox::{SESSION, Sandbox, script, work, write};

fn machine(name: &str, session: &str, turns: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(format!("machine = '{name}'"));
    sandbox.append(work(script(session).title("A secret title"), 1..=turns));
    sandbox
}

fn import(into: &Sandbox, rows: &str) -> Value {
    write(&into.home().join("rows.jsonl"), rows);
    into.json(&["ledger", "import", "rows.jsonl"])
}

fn requests_by_machine(sandbox: &Sandbox) -> Value {
    let report = sandbox.json(&["report", "machine"]);
    let requests = |row: &Value| (row["key"].as_str().unwrap().to_owned(), row["requests"].clone());
    report["rows"].as_array().unwrap().iter().map(requests).collect()
}

#[test]
fn an_export_has_one_row_for_each_request_and_no_conversation_text() {
    let laptop = machine("laptop", SESSION, 3);
    let text = laptop.run(&["ledger", "export"]);
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let totals = &laptop.json(&["report"])["totals"];
    let sum = |field: &str| rows.iter().map(|row| row[field].as_f64().unwrap()).sum::<f64>();
    assert_eq!(rows.len(), 6);
    for field in ["input_tokens", "cache_write_1h_tokens", "cache_read_tokens", "output_tokens", "cost_usd"] {
        assert!((sum(field) - totals[field].as_f64().unwrap()).abs() < 1e-6, "{field}");
    }
    assert_eq!((&rows[0]["machine"], &rows[0]["time"]), (&json!("laptop"), &json!("2026-06-01T12:00:03.000Z")));
    assert!(["secret", "Check part", "LIMIT_", "part1.rs"].iter().all(|private| !text.contains(private)));
    assert_eq!(laptop.run(&["ledger", "export", "--since", "2026-06-02"]), "");
}

#[test]
fn importing_any_number_of_times_in_any_direction_counts_each_request_once() {
    let (laptop, server) = (machine("laptop", SESSION, 3), machine("server", "bbbb", 2));
    let from_server = server.run(&["ledger", "export"]);
    assert_eq!(import(&laptop, &from_server), json!({"added": 4, "known": 0, "unreadable_lines": 0}));
    assert_eq!(import(&laptop, &from_server), json!({"added": 0, "known": 4, "unreadable_lines": 0}));
    assert_eq!(import(&server, &laptop.run(&["ledger", "export"]))["added"], 6);
    assert_eq!(import(&laptop, &server.run(&["ledger", "export"]))["added"], 0);

    for sandbox in [&laptop, &server] {
        assert_eq!(requests_by_machine(sandbox), json!({"laptop": 6, "server": 4}));
        assert_eq!(sandbox.json(&["report", "--machine", "server"])["totals"]["requests"], 4);
    }
    assert_eq!(laptop.run(&["ledger", "export"]), server.run(&["ledger", "export"]));
    assert!(laptop.refusal(&["report", "--machine", "phone"]).contains("no machine is called"));

    // The same transcript may later be seen here too, as in a shared folder.
    laptop.append(work(&mut script("bbbb"), 1..=2));
    assert_eq!(laptop.json(&["report"])["totals"]["requests"], 10);
}

#[test]
fn a_later_export_completes_a_response_that_was_still_being_written() {
    let rows = machine("server", "bbbb", 1).run(&["ledger", "export"]);
    let whole: Value = serde_json::from_str(rows.lines().next().unwrap()).unwrap();
    let mut begun = whole.clone();
    (begun["output_tokens"], begun["output_final"]) = (json!(1), json!(false));
    for order in [[&begun, &whole], [&whole, &begun]] {
        let laptop = Sandbox::new();
        order.iter().for_each(|row| drop(import(&laptop, &row.to_string())));
        let totals = &laptop.json(&["report"])["totals"];
        assert_eq!((&totals["requests"], &totals["output_tokens"]), (&json!(1), &whole["output_tokens"]));
    }
}

#[test]
fn bad_lines_are_counted_and_another_kind_of_file_is_refused() {
    let (laptop, rows) = (Sandbox::new(), machine("server", "bbbb", 1).run(&["ledger", "export"]));
    let negative = rows.lines().next().unwrap().replace("\"input_tokens\":", "\"input_tokens\":-");
    let damaged = format!("{{\"torn\n\n{}\n{negative}\n{rows}", "x".repeat(1 << 20));
    assert_eq!(import(&laptop, &damaged), json!({"added": 2, "known": 0, "unreadable_lines": 3}));

    write(&laptop.home().join("report.csv"), "day,requests\n");
    assert!(laptop.refusal(&["ledger", "import", "report.csv"]).contains("report.csv: no line of it is a row"));
    assert!(laptop.refusal(&["ledger", "import", "absent"]).contains("cannot import absent"));
}
