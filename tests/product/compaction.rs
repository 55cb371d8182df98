//! `compact` and its strategies, by the copy route.

use serde_json::json;

use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, work};

fn replies(text: &str, turns: usize) -> Vec<usize> {
    (1..=turns).filter(|turn| text.lines().any(|line| line == format!("Part {turn} is fine."))).collect()
}

#[test]
fn layered_keeps_twenty_turns_verbatim_a_line_for_the_rest_and_no_tool_io() {
    let (sandbox, mut script) = Sandbox::with_session(29);
    let todos =
        json!({"todos": [{"content": "Ship it", "status": "pending"}, {"content": "Plan it", "status": "completed"}]});
    sandbox.append(script.prompt("Finish up").call("TodoWrite", todos, "ok").reply("Part 30 is fine."));
    sandbox.run(&["facts", "add", "We deploy with Nix", "--project", PROJECT]);
    let (copy, sent) = rewrite(&sandbox, &["compact", SESSION]);
    let text = sent.text();
    assert!(sent.of_type("tool_use").is_empty() && !text.contains("LIMIT_"));
    assert_eq!(replies(&text, 30), (11..=30).collect::<Vec<_>>());
    assert!(text.contains("\n10. Check part 10 → Part 10 is fine.\n") && !text.contains("\n11. "));
    assert!(text.contains("- We deploy with Nix\n"));
    assert!(text.contains("# Current task\n- [ ] Ship it\n") && !text.contains("Plan it"));
    assert!(text.contains("read part29.rs"), "a pointer stands for the calls");

    assert!(sandbox.run(&["recall", &copy, "--turn", "3"]).contains(&file_body(3)));
    let by_time = sandbox.run(&["recall", &copy, "--time", "2026-06-01 12:00"]);
    assert!(by_time.contains("Check part 1\n") && !by_time.contains("Check part 20\n"));
    assert_eq!(sandbox.run(&["compact", &copy]), "Nothing to compact.\n");
}

#[test]
fn window_keeps_only_the_configured_turns_and_pinned_items() {
    let (sandbox, _) = Sandbox::with_session(10);
    sandbox.configure("[memory]\nturns = 3\n");
    let planned = sandbox.json(&["evict", SESSION, "--keep", "0", "--dry-run"]);
    let first = planned["items"].as_array().unwrap().iter().find(|item| item["kind"] == "tool_result").unwrap();
    sandbox.run(&["pin", SESSION, first["id"].as_str().unwrap()]);
    let text = rewrite(&sandbox, &["compact", SESSION, "--strategy", "window"]).1.text();
    assert_eq!(replies(&text, 10), [8, 9, 10]);
    assert!(text.contains(&file_body(1)) && !text.contains("Check part 2"));
}

#[test]
fn summary_falls_back_to_window_and_says_so_when_there_is_no_model() {
    let (sandbox, _) = Sandbox::with_session(24);
    let said = sandbox.run(&["compact", SESSION, "--strategy", "summary"]);
    assert!(said.contains("fell back to the window strategy (cannot run `claude`"), "{said}");
}

#[test]
fn compacting_again_and_again_loses_no_turn_and_each_can_be_undone() {
    let (sandbox, _) = Sandbox::with_session(25);
    let mut id = SESSION.to_owned();
    for round in 0..3 {
        id = rewrite(&sandbox, &["compact", &id]).0;
        append_now(&sandbox, work(&mut resume(&sandbox, &id), 26 + round * 5..=30 + round * 5));
    }
    let (id, sent) = rewrite(&sandbox, &["compact", &id]);
    assert_eq!(replies(&sent.text(), 40), (21..=40).collect::<Vec<_>>());
    assert_eq!(sent.text().matches("# Earlier turns").count(), 1);
    for turn in 1..=40 {
        assert!(turn > 20 || sent.text().contains(&format!("\n{turn}. Check part {turn} ")));
        assert!(sandbox.run(&["recall", &id, "--turn", &turn.to_string()]).contains(&file_body(turn)), "turn {turn}");
    }

    let mut text = String::new();
    for _ in 0..4 {
        text = rewrite(&sandbox, &["undo", &id]).1.text();
    }
    assert!((1..=40).all(|turn| text.matches(&file_body(turn)).count() == 1));
    assert!((1..=40).all(|turn| text.matches(&format!("Part {turn} is fine.")).count() == 1));
    assert!(!text.contains("<throughline-memory>"));
}

#[test]
fn undo_pairs_parallel_calls_whose_results_were_written_between_them() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    let read = |number: usize| ("Read", json!({"file_path": "a.rs"}), file_body(number).into());
    let mut lines: Vec<String> = script
        .prompt("All three")
        .calls(0, &[2, 3, 4].map(read))
        .reply("\n\n")
        .reply("Read.")
        .take()
        .lines()
        .map(str::to_owned)
        .collect();
    lines.swap(3, 4);
    crate::sandbox::write(&sandbox.path_of(&script), lines.join("\n"));
    rewrite(&sandbox, &["compact", SESSION]);
    assert_eq!(rewrite(&sandbox, &["undo", SESSION]).1.of_type("tool_result").len(), 3);
}

#[test]
fn facts_can_be_edited_and_deleted_and_are_carried_within_a_budget() {
    let (sandbox, _) = Sandbox::with_session(22);
    sandbox.configure("[memory]\nfact_tokens = 30\n");
    let facts = |args: &[&str]| sandbox.json(&[&["facts", "--project", PROJECT], args].concat());
    facts(&["add", &"too long ".repeat(30)]);
    facts(&["add", "Tabs"]);
    facts(&["add", "Wrong"]);
    facts(&["edit", "2", "Spaces'); DROP TABLE facts; --"]);
    assert_eq!(facts(&["delete", "3"]).as_array().unwrap().len(), 2);
    let text = rewrite(&sandbox, &["compact", SESSION]).1.text();
    assert!(text.contains("- Spaces'); DROP") && !text.contains("too long") && !text.contains("Wrong"));
    assert!(sandbox.refusal(&["facts", "delete", "9"]).contains("has no fact 9"));
    assert!(sandbox.refusal(&["facts", "add", " "]).contains("cannot be empty"));
}

#[test]
fn a_copy_that_nobody_has_resumed_is_not_live() {
    let (sandbox, _) = Sandbox::with_session(24);
    for command in ["compact", "undo"] {
        rewrite(&sandbox, &[command, SESSION]);
        assert_eq!(sandbox.json(&["sessions"])[0]["state"], "ended");
    }
}

#[test]
fn the_opening_request_stays_verbatim_within_a_budget() {
    let compacted = |opening: &str| {
        let (sandbox, mut script) = (Sandbox::new(), crate::sandbox::script(SESSION));
        sandbox.append(work(script.prompt(opening).reply("Understood."), 2..=25));
        let (copy, _) = rewrite(&sandbox, &["compact", SESSION]);
        append_now(&sandbox, work(&mut resume(&sandbox, &copy), 26..=30));
        rewrite(&sandbox, &["compact", &copy]).1.text()
    };
    let rules = format!("Port the parser.\n{}Never touch the grammar.", "Keep each public name.\n".repeat(30));
    assert_eq!(compacted(&rules).matches(&rules).count(), 1);
    let text = compacted(&format!("Port the parser.\n{}Never touch the grammar.", "a line of a log\n".repeat(9_000)));
    assert!(text.contains("Port the parser.\n") && text.contains("Never touch the grammar."));
    assert!(text.contains("left out; recall turn 1]") && text.matches("a line of a log").count() < 600);
}
