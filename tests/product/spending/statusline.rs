use std::fs::File;

use serde_json::{Value, json};
use throughline_top::model::clock;

use crate::sandbox::{SESSION, Sandbox, script, write};

fn statusline(sandbox: &Sandbox, five_hour: f64) -> String {
    let input = json!({
        "session_id": SESSION, "transcript_path": sandbox.path_of(&script(SESSION)), "model": {"id": "claude-opus-4-7"},
        "context_window": {"context_window_size": 200_000},
        "rate_limits": {"five_hour": {"used_percentage": five_hour, "resets_at": clock::now() / 1000 + 3600}},
    });
    write(&sandbox.home().join("input"), input.to_string());
    let mut command = sandbox.command(&["statusline"]);
    let output =
        command.env("NO_COLOR", "1").stdin(File::open(sandbox.home().join("input")).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn it_shows_one_line_and_passes_on_the_window_and_the_quota() {
    let (sandbox, _) = Sandbox::with_session(12);
    assert_eq!(statusline(&sandbox, 41.0), "▰▰▰▱▱▱▱▱▱▱ 40.7k/200k 20% · cache cold · 5h 41%\n");
    assert!(statusline(&sandbox, 12.0).ends_with("5h 41%\n"), "an idle session's stale figure is ignored");
    assert!(statusline(&sandbox, 85.0).ends_with("5h 85%!\n"));
    assert_eq!(sandbox.json(&["sessions"])[0]["window_source"], "client");
    let quota = &sandbox.json(&["report"])["quota"][0];
    assert_eq!((&quota["five_hour"]["percent"], &quota["seven_day"]), (&json!(85.0), &Value::Null));
}

#[test]
fn it_works_before_the_first_prompt_and_never_waits_for_a_locked_store() {
    let sandbox = Sandbox::new();
    assert_eq!(statusline(&sandbox, 41.0), "5h 41%\n");
    let other = rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(statusline(&sandbox, 50.0), "5h 41%\n");
    assert!(sandbox.refusal(&["statusline"]).contains("cannot read Claude Code's status"));
}

#[test]
fn after_a_compaction_it_shows_an_estimate_until_the_next_request() {
    let (sandbox, mut script) = Sandbox::with_session(12);
    sandbox.append(script.compact(false, "The parts were checked."));
    assert!(statusline(&sandbox, 41.0).starts_with("▰▱▱▱▱▱▱▱▱▱ ~16k/200k 8%"), "{}", statusline(&sandbox, 41.0));
    sandbox.append(script.prompt("Go on").reply("Done."));
    assert!(statusline(&sandbox, 41.0).contains(" 16k/200k"));
}
