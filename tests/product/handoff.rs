//! Hand-offs through the settings hooks, with the events that a client sends.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, script, work};

pub fn start_hook(sandbox: &Sandbox, client: u32, event: &str, session: &str) -> Child {
    let mut command = sandbox.command(&["hook", "--client", &client.to_string()]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let input = json!({"hook_event_name": event, "session_id": session, "cwd": PROJECT, "reason": "clear"});
    child.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    child
}

/// The note that the hook gives the model, if any.
pub fn hook(sandbox: &Sandbox, client: u32, event: &str, session: &str) -> Option<String> {
    let output = start_hook(sandbox, client, event, session).wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answer: Value = serde_json::from_slice(&output.stdout).ok()?;
    Some(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned())
}

fn clear(sandbox: &Sandbox, client: u32, old: &str, new: &str) -> Option<String> {
    hook(sandbox, client, "SessionEnd", old);
    hook(sandbox, client, "UserPromptSubmit", new)
}

#[test]
fn chains_of_clears_accumulate_and_each_note_is_given_once() {
    let (sandbox, _) = Sandbox::with_session(3);
    assert!(
        clear(&sandbox, 7, SESSION, "second").unwrap().contains("[user]\nCheck part 3\n[assistant]\nPart 3 is fine.")
    );
    assert_eq!(hook(&sandbox, 7, "UserPromptSubmit", "second"), None);
    sandbox.append(work(&mut script("second"), 4..=5));
    let note = clear(&sandbox, 7, "second", "third").unwrap();
    assert!(
        (1..=5)
            .all(|turn| note.contains(&format!("## Turn {turn},")) && note.contains(&format!("Part {turn} is fine.")))
    );
    std::fs::remove_dir_all(&sandbox.claude).unwrap();
    assert!(sandbox.run(&["recall", "third", "--turn", "1"]).contains(&file_body(1)));
}

#[test]
fn a_second_clear_or_the_setting_gives_a_blank_slate() {
    let (sandbox, _) = Sandbox::with_session(3);
    hook(&sandbox, 7, "SessionEnd", SESSION);
    assert_eq!(clear(&sandbox, 7, "second", "third"), None);
    sandbox.configure("[memory]\ninherit = false\n");
    assert_eq!(clear(&sandbox, 7, SESSION, "fourth"), None);
}

#[test]
fn parallel_clients_never_get_each_others_memory() {
    let (sandbox, _) = Sandbox::with_session(1);
    sandbox.append(work(&mut script("other"), 50..=50));
    hook(&sandbox, 7, "SessionEnd", SESSION);
    hook(&sandbox, 8, "SessionEnd", "other");
    assert_eq!(hook(&sandbox, 9, "UserPromptSubmit", "stranger"), None);
    let notes = [8, 7].map(|client| hook(&sandbox, client, "UserPromptSubmit", &format!("heir{client}")).unwrap());
    assert_eq!(notes.map(|note| (note.contains("part 50"), note.contains("part 1"))), [(true, false), (false, true)]);
}

#[test]
fn an_armed_handoff_goes_to_the_next_new_session_alone() {
    let (sandbox, _) = Sandbox::with_session(3);
    sandbox.append(work(&mut script("running"), 50..=50));
    sandbox.run(&["handoff", SESSION]);
    assert_eq!(hook(&sandbox, 7, "UserPromptSubmit", SESSION), None);
    assert_eq!(hook(&sandbox, 8, "UserPromptSubmit", "running"), None);
    assert!(hook(&sandbox, 9, "UserPromptSubmit", "new").unwrap().contains("Check part 3"));
    assert_eq!(hook(&sandbox, 10, "UserPromptSubmit", "later"), None);
    sandbox.run(&["handoff", SESSION]);
    sandbox.run(&["handoff", SESSION, "--cancel"]);
    assert_eq!(hook(&sandbox, 10, "UserPromptSubmit", "later"), None);
}

#[test]
fn a_long_note_is_cut_at_turn_edges_to_fit_the_hook_limit() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let reply = |turn: usize| format!("Reply {turn} {}end of {turn}", "🙂 text ".repeat(120));
    for turn in 1..=60 {
        script.prompt(&format!("Prompt {turn}")).reply(&reply(turn));
    }
    sandbox.append(&mut script);
    let note = clear(&sandbox, 7, SESSION, "second").unwrap();
    assert!(note.encode_utf16().count() < 10_000 && note.contains(&reply(60)) && note.contains("recall"));
    assert!((1..=60).all(|turn| note.contains(&format!("## Turn {turn},")) == note.contains(&reply(turn))));
}

#[test]
fn a_hook_with_a_bad_id_fails_without_blocking_the_user() {
    let output = start_hook(&Sandbox::new(), 7, "Stop", "../../etc/passwd").wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1), "exit code 2 would block the user's action");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no valid session id"));
}

#[test]
fn what_was_forgotten_is_not_handed_over() {
    let (sandbox, _) = Sandbox::with_session(3);
    sandbox.run(&["forget", SESSION, "--yes"]);
    sandbox.run(&["handoff", SESSION]);
    assert_eq!(hook(&sandbox, 7, "UserPromptSubmit", "heir"), None);
    assert!(sandbox.app().store.listed_items(SESSION).unwrap().is_empty());
}

#[test]
fn facts_belong_to_the_project_above_the_current_folder() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let project = sandbox.home().canonicalize().unwrap().join("project");
    std::fs::create_dir_all(project.join("src")).unwrap();
    script.project = project.display().to_string();
    sandbox.append(work(&mut script, 1..=1));
    assert!(
        sandbox
            .command(&["facts", "add", "We use tabs"])
            .current_dir(project.join("src"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(sandbox.json(&["memory", SESSION])["facts"][0]["text"], "We use tabs");
    assert!(sandbox.refusal(&["facts", "delete", "1"]).contains("has no fact 1"));
}
