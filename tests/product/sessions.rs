//! `sessions` and `window`, as transcripts come, grow, shrink and go.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{PROJECT, SESSION, Sandbox, script, work, write};

fn only(sandbox: &Sandbox) -> Value {
    let listed = sandbox.json(&["sessions", "--all"]);
    assert_eq!(listed.as_array().unwrap().len(), 1, "{listed}");
    listed[0].clone()
}

#[test]
fn the_list_follows_a_file_that_appears_grows_is_replaced_and_is_deleted() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    assert_eq!(sandbox.json(&["sessions", "--all"]), json!([]));
    let first = script.prompt("Hello").context;
    let path = sandbox.append(script.reply("Hi"));
    let short = fs::read(&path).unwrap();
    let listed = only(&sandbox);
    assert_eq!(
        [&listed["context_tokens"], &listed["title"], &listed["project"]],
        [&json!(first), &json!("Hello"), &json!(PROJECT)]
    );

    let second = script.title("Greetings").prompt("More").context;
    let long = [short.clone(), script.reply("Sure").take().into_bytes()].concat();
    write(&path, &long[..long.len() - 40]);
    assert_eq!(only(&sandbox)["context_tokens"], first, "a half-written line waits");
    write(&path, &long);
    let listed = only(&sandbox);
    assert_eq!(
        [&listed["context_tokens"], &listed["title"], &listed["turns"]],
        [&json!(second), &json!("Greetings"), &json!(2)]
    );

    write(&path, short);
    assert_eq!(only(&sandbox)["context_tokens"], first);
    fs::remove_file(path).unwrap();
    assert_eq!(sandbox.json(&["sessions", "--all"]), json!([]));
}

#[test]
fn subagents_in_all_three_layouts_are_no_sessions_and_leave_the_context_alone() {
    let (sandbox, mut main) = Sandbox::with_session(1);
    let before = only(&sandbox)["context_tokens"].clone();
    let folder = sandbox.path_of(&main).with_file_name("");
    main.sidechain = true;
    sandbox.append(work(&mut main, 2..=3));
    write(&folder.join("agent-flat.jsonl"), work(&mut main, 4..=4).take());
    write(&folder.join(SESSION).join("subagents/deep/agent-nested.jsonl"), work(&mut main, 5..=5).take());
    assert_eq!(only(&sandbox)["context_tokens"], before);
    assert_eq!(sandbox.app().store.subagents(SESSION).unwrap().len(), 2);
}

#[test]
fn a_file_with_no_conversation_is_no_session_however_new() {
    let sandbox = Sandbox::new();
    crate::sandbox::write(&sandbox.path_of(&script(SESSION)), "{\"type\":\"summary\",\"summary\":\"Old\"}\n");
    assert_eq!(sandbox.json(&["sessions", "--all"]), json!([]));
}

#[test]
fn a_session_is_live_while_its_client_runs() {
    let (sandbox, _) = Sandbox::with_session(1);
    sandbox.append(work(&mut script("ended"), 1..=1));
    assert_eq!(sandbox.json(&["sessions"]).as_array().unwrap().len(), 2, "with none live, the recent ones show");
    let register = sandbox.claude.join("sessions/1.json");
    write(&register, json!({"pid": std::process::id(), "sessionId": SESSION, "status": "busy"}).to_string());
    let listed = sandbox.json(&["sessions"]);
    assert_eq!([&listed[0]["id"], &listed[0]["state"], &listed[1]], [&json!(SESSION), &json!("working"), &Value::Null]);
    if cfg!(target_os = "linux") {
        write(&register, json!({"pid": std::process::id(), "procStart": "1", "sessionId": SESSION}).to_string());
        assert_eq!(sandbox.json(&["sessions"])[0]["live"], false, "its process id went to another program");
    }
}

#[test]
fn the_window_can_be_overridden_for_a_session_a_model_or_all() {
    let (sandbox, _) = Sandbox::with_session(1);
    let window =
        || (only(&sandbox)["window"].as_u64().unwrap(), only(&sandbox)["window_source"].as_str().unwrap().to_owned());
    assert_eq!(window(), (1_000_000, "model_default".into()));
    sandbox.configure("[models.opus-4-7]\nwindow = 300_000\n");
    assert_eq!(window(), (300_000, "user".into()));
    sandbox.configure("window = 400_000\n");
    sandbox.run(&["window", "aaaa", "200k"]);
    assert_eq!(window().0, 200_000);
    sandbox.run(&["window", "aaaa", "--detect"]);
    assert_eq!(window().0, 400_000);
    assert!(sandbox.refusal(&["window", "aaaa", "1k"]).contains("has already held"));
}

#[cfg(unix)]
#[test]
fn odd_paths_symlinked_folders_and_windows_projects_work() {
    let mut sandbox = Sandbox::new();
    sandbox.claude = sandbox.home().join("my \"설정\" it's");
    sandbox.data = sandbox.home().join("данные ?#%");
    let mut script = script(SESSION);
    script.project = r"C:\Users\it's me\プロジェクト".to_owned();
    sandbox.append(work(&mut script, 1..=12));
    let link = sandbox.home().join("link");
    std::os::unix::fs::symlink(&sandbox.claude, &link).unwrap();
    let both = ["--claude-dir", link.to_str().unwrap(), "--claude-dir", sandbox.claude.to_str().unwrap()];
    let table = sandbox.run(&[&["sessions"][..], &both].concat());
    assert_eq!(table.matches("  プロジェクト  ").count(), 1, "{table}");
    let resume = sandbox.json(&[&["evict", "aaaa"][..], &both].concat())["resume"].clone();
    let words = shlex::split(resume.as_str().unwrap()).unwrap();
    assert_eq!(words[..5], ["cd", r"C:\Users\it's me\プロジェクト", "&&", "claude", "--resume"]);
}

#[test]
fn a_command_defaults_to_this_folders_session_and_a_change_does_not_guess() {
    let sandbox = Sandbox::new();
    assert!(sandbox.refusal(&["inspect"]).contains("this folder has no sessions"));
    let home = sandbox.home().canonicalize().unwrap().to_string_lossy().into_owned();
    let mut scripts = ["aaaa1111", "bbbb2222", "cccc3333", "dddd4444"].map(script);
    for (index, script) in scripts.iter_mut().enumerate() {
        script.time += index as i64 * 3_600_000;
        script.project = if index < 3 { home.clone() } else { "/work/elsewhere".to_owned() };
        sandbox.append(work(script, 1..=12));
    }
    let register = |index: usize| {
        write(
            &sandbox.claude.join(format!("sessions/{index}.json")),
            scripts[index].registration(std::process::id(), false),
        );
    };
    assert_eq!(sandbox.json(&["inspect"])["session"], "cccc3333", "the newest here");
    register(0);
    register(3);
    assert_eq!(sandbox.json(&["evict", "--dry-run"])["session"], "aaaa1111", "the one that is live here");
    assert_eq!(sandbox.json(&["window", "400k"])["window"], 400_000);
    let item = sandbox.json(&["evict", "--dry-run"])["items"][0]["id"].clone();
    assert_eq!(sandbox.json(&["pin", "--remove", item.as_str().unwrap()])["items"][0], item);

    register(1);
    assert_eq!(sandbox.json(&["inspect"])["session"], "bbbb2222", "looking needs no id");
    let refusal = String::from_utf8(sandbox.command(&["evict"]).output().unwrap().stderr).unwrap();
    assert!(["2 sessions are live here", "aaaa1111", "bbbb2222"].iter().all(|it| refusal.contains(it)), "{refusal}");

    let sorted = sandbox.json(&["sessions", "--sort", "left"]);
    assert_eq!(sorted[0]["id"], "aaaa1111", "it has the smallest window");
    assert!(sorted[0]["turns_left"].as_u64().unwrap() < sorted[1]["turns_left"].as_u64().unwrap());
    assert!(sorted[0]["tokens_left"].as_u64().unwrap() < 367_000);
}

#[test]
fn the_mark_is_where_the_client_will_really_compact_or_stop() {
    for (model, settings, compaction, point) in [
        ("claude-sonnet-4-6", json!({}), "early", 167_000),
        ("claude-sonnet-4-5", json!({}), "at_limit", 200_000),
        ("claude-sonnet-4-5", json!({"autoCompactWindow": 200_000}), "early", 167_000),
        ("claude-sonnet-4-6", json!({"autoCompactEnabled": false}), "off", 177_000),
        ("claude-sonnet-4-6", json!({"env": {"DISABLE_AUTO_COMPACT": "1"}}), "off", 177_000),
        ("claude-sonnet-4-6", json!({"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}), "early", 90_000),
        (
            "claude-opus-4-7",
            json!({"modelSettings": {"claude-opus-4-7": {"autoCompactWindow": 300_000}}}),
            "early",
            267_000,
        ),
    ] {
        let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
        script.model = model.to_owned();
        sandbox.append(work(&mut script, 1..=1));
        write(&sandbox.claude.join("settings.json"), settings.to_string());
        let window = sandbox.json(&["window", SESSION]);
        assert_eq!((&window["compaction"], &window["compacts_at"]), (&json!(compaction), &json!(point)), "{settings}");
    }
}
