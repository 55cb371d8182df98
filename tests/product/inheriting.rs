//! What a hand-off carries, and to whom.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;
use throughline_top::actions::handoff::{self, Cleared, Heir};
use throughline_top::serve::tools::{self, Caller};

use crate::conversation::{append_now, rewrite};
use crate::handoff::hook;
use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, script, work};

const AFTER_CLEAR: Heir = Heir {
    session: "heir",
    project: PROJECT,
    cleared: Some(Cleared { session: SESSION, last_row: None }),
    interactive: true,
    limit: None,
};

fn note(sandbox: &Sandbox, heir: Heir) -> String {
    handoff::claim(&sandbox.app(), heir).unwrap().unwrap().note
}

fn first_result(sandbox: &Sandbox) -> String {
    let turn = sandbox.json(&["recall", SESSION, "--turn", "1"]);
    let result = turn[0]["items"].as_array().unwrap().iter().find(|item| item["kind"] == "tool_result");
    result.unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_turn_that_was_rewound_just_before_the_clear_is_left_out() {
    let (sandbox, mut script) = Sandbox::with_session(2);
    let last_row = script.leaf.clone();
    sandbox.append(script.prompt("Drop the table").reply("Dropped."));
    let cleared = Some(Cleared { session: SESSION, last_row: last_row.as_deref() });
    let note = note(&sandbox, Heir { cleared, ..AFTER_CLEAR });
    assert!(note.contains("The newest request, in turn 2: Check part 2") && !note.contains("Drop"), "{note}");
}

#[test]
fn a_pinned_item_crosses_a_clear_and_outlives_the_heirs_compaction() {
    let (sandbox, _) = Sandbox::with_session(3);
    sandbox.run(&["pin", SESSION, &first_result(&sandbox)]);
    let note = note(&sandbox, AFTER_CLEAR);
    assert!(note.contains(&file_body(1)) && !note.contains(&file_body(2)));

    let mut heir = script("heir");
    heir.record(json!({"type": "user", "isMeta": true, "message": {"role": "user", "content": note}}));
    append_now(&sandbox, work(&mut heir, 4..=5));
    let text = rewrite(&sandbox, &["compact", "heir"]).1.text();
    assert_eq!((text.matches(&file_body(1)).count(), text.matches("Part 3 is fine.").count()), (1, 1));
}

#[test]
fn a_pinned_item_too_long_for_a_hook_is_named() {
    let (sandbox, _) = Sandbox::with_session(3);
    let id = first_result(&sandbox);
    sandbox.run(&["pin", SESSION, &id]);
    let note = note(&sandbox, Heir { limit: Some(3_000), ..AFTER_CLEAR });
    assert!(note.len() < 3_000 && note.contains(&format!("id {id}]\nToo long")) && note.contains("Part 3 is fine."));
}

#[test]
fn an_heir_in_another_project_gets_that_ones_facts_and_can_recall_what_its_note_names() {
    const OTHER: &str = "/work/web";
    let (sandbox, _) = Sandbox::with_session(3);
    sandbox.run(&["facts", "add", "The API uses tabs", "--project", PROJECT]);
    sandbox.run(&["facts", "add", "The site uses spaces", "--project", OTHER]);
    let (note, id) = (note(&sandbox, Heir { project: OTHER, ..AFTER_CLEAR }), first_result(&sandbox));
    assert!(note.contains("spaces") && !note.contains("tabs") && note.contains(&id));
    let recall = |session| {
        tools::call(&sandbox.app(), Caller { session: Some(session), project: OTHER }, "recall", &json!({"id": id}))
    };
    assert_eq!(recall("heir").unwrap().text, file_body(1));
    assert!(recall("stranger").is_err());
}

#[test]
fn a_script_leaves_an_armed_handoff_to_the_next_person() {
    let (sandbox, _) = Sandbox::with_session(3);
    sandbox.run(&["handoff", SESSION]);
    let mut command = sandbox.command(&["hook", "--client", "7"]);
    command.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "scripted", "cwd": PROJECT});
    child.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
    assert!(hook(&sandbox, 8, "UserPromptSubmit", "typed").unwrap().contains("Check part 3"));
}
