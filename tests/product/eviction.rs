//! `evict`, `undo`, `restore` and `pin`, by the copy route.

use std::fs;

use serde_json::{Value, json};

use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work};

fn results(outcome: &Value) -> Vec<&str> {
    let items = outcome["items"].as_array().unwrap().iter();
    items.filter(|item| item["kind"] == "tool_result").map(|item| item["id"].as_str().unwrap()).collect()
}

#[test]
fn old_results_leave_for_the_store_and_the_original_stays_untouched() {
    let (sandbox, script) = Sandbox::with_session(12);
    let original = fs::read(sandbox.path_of(&script)).unwrap();
    let planned = sandbox.json(&["evict", "aaaa", "--dry-run"]);
    assert_eq!((&planned["route"], &planned["session"]), (&json!("none"), &json!(SESSION)));
    assert_eq!(sandbox.json(&["sessions", "--all"])[0]["id"], SESSION, "a dry run writes no copy");

    let (copy, sent) = rewrite(&sandbox, &["evict", "aaaa"]);
    let text = sent.text();
    assert!(!text.contains(&file_body(1)) && text.contains(&file_body(12)), "only the newest tool I/O stays");
    assert!((1..=12).all(|turn| text.contains(&format!("Check part {turn}")) && text.contains(&format!("Part {turn} is fine."))));
    assert_eq!(fs::read(sandbox.path_of(&script)).unwrap(), original);

    let listed = sandbox.json(&["sessions", "--all"]);
    assert_eq!(listed.as_array().unwrap().len(), 1, "the two are one line of work");
    assert_eq!((&listed[0]["id"], &listed[0]["turns"]), (&json!(copy), &json!(12)));
    assert_eq!(listed[0]["next_tokens"], planned["tokens_after"]);

    fs::remove_dir_all(&sandbox.claude).unwrap();
    for (turn, id) in results(&planned).into_iter().enumerate() {
        assert!(text.contains(&format!("recall {id}")), "the stub names {id}");
        assert_eq!(sandbox.run(&["recall", id]), file_body(turn + 1), "recall outlives the transcripts");
    }
}

#[test]
fn evicting_twice_is_harmless_and_evicting_nothing_says_so() {
    let (sandbox, _) = Sandbox::with_session(12);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    for id in [SESSION, &copy] {
        let again = sandbox.json(&["evict", id]);
        assert_eq!((&again["route"], &again["session"]), (&json!("none"), &json!(copy)));
    }
    assert_eq!(sandbox.run(&["evict", SESSION]), "Nothing to evict.\n");
}

#[test]
fn the_users_words_instructions_pins_and_unread_results_stay() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let long = |word: &str| format!("{word} ").repeat(300);
    let refusal = format!(
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n{}",
        long("refused")
    );
    work(&mut script, 1..=2).prompt("Go on").call(
        "AskUserQuestion",
        json!({"questions": [long("asked")]}),
        &long("answered"),
    );
    script.call("Write", json!({"file_path": "a.rs", "content": long("written")}), "ok").interject("Use tabs");
    script.claude_md("sub/CLAUDE.md", &long("rule")).call("Skill", json!({"skill": "pdf"}), &long("skill"));
    script.call("Bash", json!({"command": "rm -r build"}), &refusal).call(
        "Bash",
        json!({"command": "make"}),
        &long("unread"),
    );
    let lines = script.take().replace(
        r#""type":"tool_result","content":"The user doesn't"#,
        r#""type":"tool_result","is_error":true,"content":"The user doesn't"#,
    );
    crate::sandbox::write(&sandbox.path_of(&script), lines);
    let first = results(&sandbox.json(&["evict", SESSION, "--keep", "0", "--dry-run"]))[0].to_owned();
    sandbox.run(&["pin", SESSION, &first]);
    assert!(sandbox.run(&["evict", SESSION, "--item", &first]).contains("it is pinned"));

    let text = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]).1.text();
    for kept in ["asked", "answered", "rule", "skill", "refused", "unread"].map(long) {
        assert!(text.contains(&kept), "{} stays", &kept[..8]);
    }
    assert!(text.contains("Use tabs") && text.contains(&file_body(1)));
    assert!(!text.contains(&long("written")) && !text.contains(&file_body(2)));
}

#[test]
fn undo_puts_back_text_and_images_and_keeps_the_turns_since() {
    let (sandbox, mut script) = Sandbox::with_session(2);
    let image =
        json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}]);
    script.prompt("Look").calls(0, &[("Read", json!({"file_path": "shot.png"}), image.clone())]).reply("A cat.");
    sandbox.append(&mut script);
    let (copy, slim) = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]);
    assert!(!slim.text().contains("iVBORw0KGgo="));
    append_now(&sandbox, resume(&sandbox, &copy).prompt("Said since").reply("Answered since"));

    let receipt = &sandbox.json(&["receipts", &copy])[0];
    let predicted = receipt["tokens_before"].as_i64().unwrap() - receipt["tokens_after"].as_i64().unwrap();
    assert!((receipt["measured_saving"].as_i64().unwrap() - predicted).abs() < 50, "{receipt}");

    let (undone, whole) = rewrite(&sandbox, &["undo", &copy]);
    assert_eq!(whole.of_type("tool_result")[2]["content"], image);
    assert!([&file_body(1), "Said since", "Answered since"].iter().all(|text| whole.text().contains(text)));
    assert_eq!(sandbox.run(&["undo", &undone]), "Nothing to undo.\n");
}

#[test]
fn single_items_can_be_evicted_and_restored() {
    let (sandbox, _) = Sandbox::with_session(3);
    let planned = sandbox.json(&["evict", SESSION, "--keep", "0", "--dry-run"]);
    let ids = results(&planned);
    let holds = |text: String| [1, 2, 3].map(|turn| text.contains(&file_body(turn)));
    assert_eq!(
        holds(rewrite(&sandbox, &["evict", SESSION, "--item", ids[0], "--item", ids[2]]).1.text()),
        [false, true, false]
    );
    assert_eq!(holds(rewrite(&sandbox, &["restore", SESSION, ids[2]]).1.text()), [false, true, true]);
    assert!(sandbox.refusal(&["evict", SESSION, "--item", "0123456789ab"]).contains("no item 0123456789ab"));
}

#[test]
fn a_copy_knows_its_turns_after_the_client_deletes_the_original() {
    let (sandbox, script) = Sandbox::with_session(12);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    append_now(&sandbox, work(&mut resume(&sandbox, &copy), 13..=13));
    fs::remove_file(sandbox.path_of(&script)).unwrap();
    assert_eq!(sandbox.json(&["sessions", "--all"])[0]["turns"], 13);
    assert!(sandbox.run(&["recall", &copy, "--turn", "2"]).contains(&file_body(2)));
    assert!(rewrite(&sandbox, &["undo", &copy]).1.text().contains(&file_body(1)));
}

#[cfg(unix)]
#[test]
fn the_store_and_the_copy_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let (sandbox, _) = Sandbox::with_session(12);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    let stored = walkdir::WalkDir::new(&sandbox.data).into_iter().map(|entry| entry.unwrap().path().to_owned());
    for path in stored.chain([sandbox.path_of(&script(&copy))]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn undo_never_skips_to_an_older_change() {
    let (sandbox, _) = Sandbox::with_session(24);
    let (copy, _) = rewrite(&sandbox, &["compact", SESSION]);
    append_now(
        &sandbox,
        resume(&sandbox, &copy).prompt("Think").calls(900, &[("Bash", json!({}), "ok".into())]).reply("Done"),
    );
    rewrite(&sandbox, &["evict", &copy]);
    assert!(sandbox.run(&["undo", SESSION]).starts_with("Nothing to undo; the last eviction left no stub"));
    assert!(rewrite(&sandbox, &["undo", SESSION]).1.text().contains(&file_body(1)));
}

#[test]
fn undo_never_sets_off_the_clients_summary() {
    let (sandbox, _) = Sandbox::with_session(30);
    sandbox.configure("window = 100000");
    rewrite(&sandbox, &["evict", SESSION]);
    assert!(sandbox.refusal(&["undo", SESSION]).contains("where the client compacts at 67k"));
}

#[test]
fn an_originals_id_reaches_the_turns_made_in_its_copy() {
    let (sandbox, _) = Sandbox::with_session(12);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    append_now(&sandbox, work(&mut resume(&sandbox, &copy), 13..=13));
    for command in [&["inspect", SESSION][..], &["export", SESSION], &["recall", SESSION, "--turn", "13"]] {
        assert!(sandbox.run(command).contains("Check part 13"), "{command:?}");
    }
}
