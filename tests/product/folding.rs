//! What the model sees after an eviction: real calls, stubs with a gist, and records.

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::conversation::{Sent, append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work, write};

const EVICT_ALL: [&str; 4] = ["evict", SESSION, "--keep", "0"];

fn sandbox_with(play: impl FnOnce(&mut Script)) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    play(&mut script);
    let lines = script.take().replace(r#""content":"Exit code"#, r#""is_error":true,"content":"Exit code"#);
    write(&sandbox.path_of(&script), lines);
    sandbox
}

fn write_call(number: usize) -> (&'static str, Value, Value) {
    (
        "Write",
        json!({"file_path": format!("/work/api-server/src/new{number}.rs"), "content": file_body(number)}),
        "ok".into(),
    )
}

fn inputs(sent: &Sent) -> Vec<Value> {
    sent.of_type("tool_use").iter().map(|call| call["input"].clone()).collect()
}

fn id_of(outcome: &Value, kind: &str, label: &str) -> String {
    let is_it = |item: &&Value| item["kind"] == kind && item["label"].as_str().unwrap().contains(label);
    outcome["items"].as_array().unwrap().iter().find(is_it).unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_bulky_call_becomes_a_line_in_the_users_role_and_a_small_one_stays_as_written() {
    let read = json!({"file_path": "src/old.rs", "offset": 40});
    let numbered: String = (40..=90).map(|line| format!("{line}\tlet value = {line};\n")).collect();
    let sandbox = sandbox_with(|script| {
        script.prompt("Go").calls(0, &[write_call(1), ("Read", read.clone(), numbered.into())]).reply("Done");
    });
    let write_id = id_of(&sandbox.json(&[&EVICT_ALL[..], &["--dry-run"]].concat()), "tool_input", "new1.rs");
    let sent = rewrite(&sandbox, &EVICT_ALL).1;
    assert_eq!(inputs(&sent), [read]);
    assert!(sent.text().contains("[evicted Read result: lines 40-90 (old.rs), "), "{}", sent.text());
    let (role, record) = sent.blocks.iter().find(|(_, block)| block.to_string().contains("new1.rs")).unwrap();
    assert_eq!(role, "user");
    assert!(
        record["text"].as_str().unwrap().contains(&format!("Write /work/api-server/src/new1.rs: done ({write_id})"))
    );
    assert!(sandbox.run(&["recall", &write_id]).contains("LIMIT_1_99"));
}

#[test]
fn a_run_of_old_calls_folds_and_the_newest_stay_as_examples() {
    let sandbox = sandbox_with(|script| {
        script.prompt("Go");
        for number in 0..20 {
            script.call(
                "Bash",
                json!({"command": format!("cd /work/api-server && PART={number} make part{number}")}),
                &file_body(number),
            );
        }
        script.reply("Done");
    });
    let sent = rewrite(&sandbox, &EVICT_ALL).1;
    assert_eq!(inputs(&sent).len(), 6);
    assert!(sent.text().contains("\nBash `make part0`: exit 0, 100 lines ("), "{}", sent.text());
}

#[test]
fn short_results_and_errors_not_yet_overcome_stay() {
    let failure = |test: &str| format!("Exit code 101\n{}test {test} ... FAILED\n", "compiling a crate\n".repeat(50));
    let sandbox = sandbox_with(|script| {
        script.prompt("Go").call("Bash", json!({"command": "git rev-parse HEAD"}), "4be1c09");
        script.call("Bash", json!({"command": "cargo test"}), &failure("lexer::tabs"));
        script.call("Bash", json!({"command": "cargo test"}), "ok");
        script.call("Bash", json!({"command": "make lint"}), &failure("style::width")).reply("Done");
        work(script, 1..=12);
    });
    let text = rewrite(&sandbox, &["evict", SESSION]).1.text();
    assert!(text.contains("4be1c09") && text.contains(&failure("style::width")));
    assert!(!text.contains(&failure("lexer::tabs")) && text.contains("exit 101, failed lexer::tabs"), "{text}");
}

#[test]
fn a_claim_that_a_file_is_in_the_context_leaves_with_the_file() {
    let sandbox = sandbox_with(|script| {
        let edit = json!({"file_path": "src/part1.rs", "old_string": "a", "new_string": "b"});
        let claim = "The file has been updated. (file state is current in your context — no need to Read it back)";
        work(script, 1..=1).prompt("Change it").call("Edit", edit, claim).reply("Done");
    });
    let text = rewrite(&sandbox, &["evict", SESSION, "--keep", "500"]).1.text();
    assert!(!text.contains(&file_body(1)) && !text.contains("no need to Read"), "{text}");
}

#[test]
fn restore_takes_one_call_out_of_a_record_and_undo_the_rest() {
    let sandbox = sandbox_with(|script| {
        script.prompt("Go").calls(0, &[write_call(1)]).calls(0, &[write_call(2), write_call(3)]);
        script.calls(0, &[write_call(4)]).reply("Done");
    });
    let second = id_of(&sandbox.json(&[&EVICT_ALL[..], &["--dry-run"]].concat()), "tool_input", "new2.rs");
    assert!(inputs(&rewrite(&sandbox, &EVICT_ALL).1).is_empty());
    let restored = rewrite(&sandbox, &["restore", SESSION, &second]).1;
    assert_eq!(inputs(&restored), [write_call(2).1]);
    assert!(["new1.rs", "new3.rs", "new4.rs"].iter().all(|file| restored.text().matches(file).count() == 1));
    let undone = rewrite(&sandbox, &["undo", SESSION]).1;
    assert_eq!(inputs(&undone), [1, 2, 3, 4].map(|number| write_call(number).1));
    assert!(!undone.text().contains("throughline"));
}

#[test]
fn a_record_is_expanded_in_a_fork_that_knows_nothing_of_its_origin() {
    const FORK: &str = "bbbb2222-0000-4000-8000-000000000002";
    let sandbox = sandbox_with(|script| _ = script.prompt("Go").calls(0, &[write_call(1)]).reply("Done"));
    let id = id_of(&sandbox.json(&[&EVICT_ALL[..], &["--dry-run"]].concat()), "tool_input", "new1.rs");
    let (copy, _) = rewrite(&sandbox, &EVICT_ALL);
    let forked = std::fs::read_to_string(sandbox.path_of(&script(&copy))).unwrap().replace(&copy, FORK);
    for session in [SESSION, &copy] {
        std::fs::remove_file(sandbox.path_of(&script(session))).unwrap();
    }
    write(&sandbox.path_of(&script(FORK)), forked);
    append_now(&sandbox, resume(&sandbox, FORK).prompt("Go on").reply("Done"));
    assert_eq!(inputs(&rewrite(&sandbox, &["restore", FORK, &id]).1), [write_call(1).1]);
}

#[test]
fn a_call_that_version_0_1_cut_short_is_folded_and_keeps_its_id() {
    let sandbox = sandbox_with(|script| {
        let cut = json!({"file_path": "a.rs", "evicted": "content, 2k tokens; recall 5f0c2a91be47"});
        work(script.prompt("Go").call("Write", cut, "ok").reply("Done"), 1..=1);
    });
    let sent = rewrite(&sandbox, &EVICT_ALL).1;
    assert!(inputs(&sent).iter().all(|input| input.get("evicted").is_none()));
    assert!(sent.text().contains("Write a.rs: done (5f0c2a91be47)"), "{}", sent.text());
}

#[test]
fn marked_hook_output_leaves_a_stub_and_comes_back() {
    let output = "Remember the style guide. ".repeat(40);
    let sandbox = sandbox_with(|script| {
        let hook = json!({"type": "hook_additional_context", "hookName": "UserPromptSubmit"});
        script.prompt("Go").attach(hook, &output).reply("Done");
    });
    let session = sandbox.session(SESSION);
    let id = session.conversation.items.iter().find(|item| item.block.text() == output).unwrap().id.to_string();
    let text = rewrite(&sandbox, &["evict", SESSION, "--item", &id]).1.text();
    assert!(!text.contains(&output) && text.contains(&format!("recall {id}]")), "{text}");
    assert_eq!(sandbox.run(&["recall", &id]).trim_end(), output.trim_end());
    assert_eq!(rewrite(&sandbox, &["undo", SESSION]).1.text().matches(&output).count(), 1);
}

#[test]
fn a_compaction_says_which_run_failed_and_claims_no_change_that_failed() {
    let sandbox = sandbox_with(|script| {
        work(script, 1..=3).prompt("Fix it").call("Edit", json!({"file_path": "refused.rs"}), "Exit code 1");
        script.call("Edit", json!({"file_path": "fixed.rs"}), "ok");
        script.call("Bash", json!({"command": "cargo test"}), "Exit code 101\ntest tabs ... FAILED").reply("Hm");
    });
    let text = rewrite(&sandbox, &["compact", SESSION]).1.text();
    assert!(text.contains("; changed fixed.rs; ran `cargo test`: exit 101, failed tabs ("), "{text}");
}
