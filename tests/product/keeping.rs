//! What must outlive a change: everything that the user or the model said, or brought in.

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::conversation::rewrite;
use crate::sandbox::{SESSION, Sandbox, script, work};

const REPORT: &str = "<task-notification>The leak is in pool.rs.</task-notification>";

fn image(data: &str) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}})
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

fn user(script: &mut Script, content: Value, is_meta: bool) -> &mut Script {
    script.record(json!({"type": "user", "isMeta": is_meta, "message": {"role": "user", "content": content}}))
}

fn bulky_call(script: &mut Script) -> &mut Script {
    script.call("Bash", json!({"command": "make"}), &"compiling one more file\n".repeat(300))
}

/// A turn opened by a command with a body, that mentions a file.
fn ship(script: &mut Script) -> &mut Script {
    user(script.prompt("<command-name>/ship</command-name>"), json!([text("Ship it with care.")]), true);
    script.attach(json!({"type": "file", "filename": "notes.txt"}), "<system-reminder>The notes say Friday.");
    bulky_call(script.claude_md("web/CLAUDE.md", "Use tabs.")).reply("Shipped.")
}

/// With two turns kept as messages, and `middle` after the first turn.
fn session(model: &str, middle: impl FnOnce(&mut Script) -> &mut Script, turns_after: usize) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    sandbox.configure("[memory]\nturns = 2\n");
    script.model = model.to_owned();
    sandbox.append(work(middle(work(&mut script, 1..=1)), 10..=9 + turns_after));
    sandbox
}

fn transcript(sandbox: &Sandbox, id: &str) -> String {
    std::fs::read_to_string(sandbox.path_of(&script(id))).unwrap()
}

const EVICT: [&str; 4] = ["evict", SESSION, "--keep", "0"];
const COMPACT: [&str; 2] = ["compact", SESSION];

#[test]
fn a_progress_note_stays_as_a_reply_and_a_summary_of_reasoning_leaves() {
    for (model, is_note) in [("claude-opus-5-6", true), ("claude-fable-5", true), ("claude-opus-4-7", false)] {
        for command in [&EVICT[..], &COMPACT] {
            let sandbox = session(model, |script| script, 2);
            let path = sandbox.path_of(&script(SESSION));
            let noted = transcript(&sandbox, SESSION).replace(r#""thinking":"""#, r#""thinking":"Looking.""#);
            std::fs::write(path, noted).unwrap();
            let notes = |command| rewrite(&sandbox, command).1.text().matches("Looking.").count();
            let kept = if command[0] == "evict" { 3 } else { 2 };
            assert_eq!(notes(command), if is_note { kept } else { 0 }, "{model}, {command:?}");
            assert_eq!(notes(&["undo", SESSION]), if is_note { 3 } else { 0 }, "{model}, {command:?} undone");
        }
    }
}

#[test]
fn a_subagents_report_that_came_in_mid_turn_stays() {
    for command in [&EVICT[..], &COMPACT] {
        let report = json!({"type": "queued_command", "commandMode": "task-notification", "prompt": REPORT});
        let sandbox = session(
            "claude-opus-4-7",
            |script| {
                bulky_call(script.prompt("Look")).attach(report, &format!("<system-reminder>{REPORT}")).reply("Seen.")
            },
            1,
        );
        assert!(rewrite(&sandbox, command).1.text().contains(REPORT), "{command:?}");
    }
}

fn with_images(script: &mut Script) -> &mut Script {
    let mentioned = json!({"type": "image", "file": {"base64": "MENTIONED", "type": "image/png"}});
    script.prompt("Look at @a.png");
    script.record(
        json!({"type": "attachment", "attachment": {"type": "file", "filename": "a.png", "content": mentioned}}),
    );
    let pasted = json!({"type": "queued_command", "prompt": [text("And this"), image("PASTED")]});
    bulky_call(script).record(json!({"type": "attachment", "attachment": pasted})).reply("Seen.")
}

#[test]
fn mentioned_and_mid_turn_images_stay_in_a_recent_turn_and_come_back_from_an_old_one() {
    let images = |text: &str| ["MENTIONED", "PASTED"].map(|data| text.matches(data).count());
    let sandbox = session("claude-opus-4-7", with_images, 1);
    assert_eq!(images(&transcript(&sandbox, &rewrite(&sandbox, &COMPACT).0)), [1, 1]);

    let sandbox = session("claude-opus-4-7", with_images, 2);
    assert_eq!(images(&transcript(&sandbox, &rewrite(&sandbox, &COMPACT).0)), [0, 0]);
    std::fs::remove_file(sandbox.path_of(&script(SESSION))).unwrap();
    let copy = sandbox.json(&["sessions", "--all"])[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(images(&sandbox.run(&["recall", &copy, "--turn", "2", "--json"])), [1, 1]);
    assert_eq!(images(&transcript(&sandbox, &rewrite(&sandbox, &["undo", &copy]).0)), [1, 1]);
}

#[test]
fn a_loaded_tool_and_the_start_hooks_output_outlive_their_turn() {
    let sandbox = session(
        "claude-opus-4-7",
        |script| {
            let loaded = json!([{"type": "tool_reference", "tool_name": "TaskCreate"}]);
            script.attach(json!({"type": "hook_success", "hookName": "SessionStart:resume"}), "We are on staging.");
            script.prompt("Plan").calls(0, &[("ToolSearch", json!({"query": "tasks"}), loaded)]).reply("Loaded.")
        },
        2,
    );
    let sent = rewrite(&sandbox, &COMPACT).1;
    assert_eq!(sent.of_type("tool_result")[0]["content"][0]["tool_name"], "TaskCreate");
    assert!(sent.text().contains("We are on staging.") && !sent.text().lines().any(|line| line == "Loaded."));
}

#[test]
fn a_commands_body_and_mentioned_files_are_recalled_and_exported() {
    let sandbox = session("claude-opus-4-7", ship, 0);
    for command in [&["recall", SESSION, "--turn", "2"][..], &["export", SESSION]] {
        let shown = sandbox.run(command);
        assert!(shown.contains("Ship it with care.") && shown.contains("The notes say Friday."), "{shown}");
    }
}

#[test]
fn undoing_a_compaction_doubles_nothing_that_came_with_a_prompt() {
    for turns_after in [1, 2] {
        let sandbox = session("claude-opus-4-7", ship, turns_after);
        rewrite(&sandbox, &COMPACT);
        let text = rewrite(&sandbox, &["undo", SESSION]).1.text();
        for words in ["Ship it with care.", "The notes say Friday.", "Use tabs."] {
            assert_eq!(text.lines().filter(|line| line.ends_with(words)).count(), 1, "{words}");
        }
    }
}

#[test]
fn the_line_for_a_prompt_with_an_image_has_the_users_words() {
    let pasted = json!([text("Why is it red?"), image("PASTED")]);
    let sandbox = session("claude-opus-4-7", |script| user(script, pasted, false).reply("A failed test."), 2);
    assert!(rewrite(&sandbox, &COMPACT).1.text().contains("\n2. Why is it red? → A failed test.\n"));
}

#[test]
fn a_progress_note_in_a_row_that_was_written_again_still_stays() {
    let note = json!({"type": "thinking", "thinking": "Looking.", "signature": "signed"});
    let usage = json!({"input_tokens": 0, "output_tokens": 0, "copied": true});
    let message =
        json!({"id": "again", "role": "assistant", "model": "claude-opus-5-6", "content": [note], "usage": usage});
    let again = json!({"type": "assistant", "message": message});
    let sandbox = session("claude-opus-5-6", |script| script.prompt("Look").record(again).reply("Seen."), 1);
    assert!(rewrite(&sandbox, &EVICT).1.text().contains("Looking."));
}

#[test]
fn a_copy_is_in_plan_mode_only_if_the_plan_is_still_open() {
    for is_approved in [true, false] {
        let (sandbox, mut script) = Sandbox::with_session(3);
        script.record(json!({"type": "permission-mode", "permissionMode": "plan"})).prompt("Plan it");
        if is_approved {
            script.attach(json!({"type": "plan_mode_exit"}), "Exited plan mode.");
        }
        sandbox.append(script.reply("Planned.").record(json!({"type": "permission-mode", "permissionMode": "plan"})));
        let copy = transcript(&sandbox, &rewrite(&sandbox, &EVICT).0);
        assert_eq!(copy.contains(r#""permissionMode":"plan""#), !is_approved);
    }
}
