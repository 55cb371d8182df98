//! `inspect`: what a context is made of, how far each figure can be trusted, and what is worth fixing.

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work, write};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// Whatever else it is asked about, the parts must add up.
fn inspect(sandbox: &Sandbox, args: &[&str]) -> Value {
    let found = sandbox.json(&[&["inspect"], args].concat());
    let categories: u64 = found["categories"].as_object().unwrap().values().map(number).sum();
    let items: u64 = list(&found["items"]).iter().map(|item| number(&item["tokens"])).sum();
    assert_eq!([categories, items], [number(&found["context_tokens"]); 2]);
    found
}

fn of(script: &mut Script) -> Value {
    let sandbox = Sandbox::new();
    sandbox.append(script);
    inspect(&sandbox, &[SESSION])
}

fn item<'a>(found: &'a Value, kind: &str, label: &str) -> &'a Value {
    let is_it = |item: &&Value| item["kind"] == kind && item["label"].as_str().unwrap().contains(label);
    list(&found["items"]).iter().find(is_it).unwrap_or_else(|| panic!("no {kind} {label} in {found:#}"))
}

fn read(script: &mut Script, path: &str, text: &str) {
    script.call("Read", json!({"file_path": path}), text);
}

#[test]
fn a_lone_result_is_measured_and_parallel_ones_share_their_step() {
    let mut script = script(SESSION);
    let call = |path, times| ("Read", json!({"file_path": path}), "some words here\n".repeat(times).into());
    read(script.prompt("Go"), "lone", &"x = 1;\n".repeat(1200));
    let found = of(script.calls(500, &[call("small", 300), call("large", 900)]).reply("Done"));
    let [lone, small, large] = ["lone", "small", "large"].map(|path| item(&found, "tool_result", path));
    assert_eq!((&lone["tokens"], &lone["measured"], &small["measured"]), (&json!(3510), &json!(true), &json!(false)));
    assert_eq!(number(&small["tokens"]) + number(&large["tokens"]), 8020);
    assert!(number(&small["tokens"]).abs_diff(2010) < 60, "{small}");
    assert!(
        number(&found["categories"]["thinking"]).abs_diff(500) < 100,
        "hidden thinking is what the output leaves over"
    );
}

#[test]
fn an_older_clients_overhead_is_split_by_what_is_on_disk() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.project = sandbox.home().join("project").display().to_string();
    write(&sandbox.home().join("project/CLAUDE.md"), "Keep functions short. See @notes.md\n".repeat(100));
    write(&sandbox.home().join("project/notes.md"), "Deploy on Fridays.\n".repeat(100));
    write(&sandbox.path_of(&script), work(&mut script, 1..=1).take().replace("2.1.358", "2.1.200"));
    let found = inspect(&sandbox, &[SESSION]);
    assert!(["CLAUDE.md", "notes.md"].iter().all(|name| item(&found, "claude_md", name)["measured"] == false));
    let fixed = number(&found["categories"]["claude_md"]) + number(&found["categories"]["unattributed"]);
    assert!(fixed.abs_diff(Script::OVERHEAD) < 20, "{fixed}");
}

#[test]
fn each_turn_shows_its_own_branch_and_window() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let (fork, context) = (work(&mut script, 1..=1).leaf.clone(), script.context);
    work(&mut script, 2..=2);
    (script.leaf, script.context) = (fork, context);
    work(&mut script, 3..=3).compact(true, "It was all fine.");
    sandbox.append(work(&mut script, 4..=4));
    let prompts = |turn: &str| {
        let found = inspect(&sandbox, &[SESSION, "--turn", turn]);
        list(&found["items"])
            .iter()
            .filter(|item| item["kind"] == "prompt")
            .map(|item| number(&item["turn"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(["2", "3", "4"].map(prompts), [vec![1, 2], vec![1, 3], vec![4]]);
    assert!(sandbox.refusal(&["inspect", SESSION, "--turn", "9"]).contains("no turn 9, only 1 to 4"));
    let added = sandbox.run(&["inspect", SESSION, "--turn", "3", "--added"]);
    assert!(added.contains("src/part3.rs") && !added.contains("src/part1.rs"), "{added}");
}

#[test]
fn what_the_client_cleared_is_no_saving_with_or_without_a_marker() {
    for has_marker in [true, false] {
        let (sandbox, mut script) = Sandbox::with_session(6);
        let before = inspect(&sandbox, &[SESSION]);
        let old = [1, 2, 3, 4].map(|turn| item(&before, "tool_result", &format!("part{turn}")));
        if has_marker {
            let metadata = json!({"compactedToolIds": old.map(|item| &item["tool_use_id"])});
            script.record(
                json!({"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": metadata}),
            );
        }
        let cleared = old.iter().map(|item| number(&item["tokens"])).sum::<u64>()
            + if has_marker { 0 } else { number(&before["categories"]["thinking"]) + 20 };
        (script.context, script.cached) = (script.context - cleared, 0);
        sandbox.append(script.prompt("Go on").reply("Done"));
        let after = inspect(&sandbox, &[SESSION]);
        assert_eq!(
            [4, 5].map(|turn| item(&after, "tool_result", &format!("part{turn}"))["cleared"] == true),
            [true, false]
        );
        let plan = sandbox.json(&["evict", SESSION, "--keep=0", "--dry-run"]);
        assert!(
            number(&plan["tokens_before"]) - number(&plan["tokens_after"])
                < number(&after["categories"]["tool_io"]) + 800
        );
    }
}

#[test]
fn a_model_with_another_tokenizer_rescales_everything() {
    let mut script = script(SESSION);
    work(&mut script, 1..=3);
    (script.model, script.context, script.cached) = ("claude-sonnet-4-6".to_owned(), script.context * 3 / 4, 0);
    let found = of(script.prompt("Go on").reply("Done"));
    let result = item(&found, "tool_result", "part1");
    assert_eq!((&result["measured"], &result["cleared"]), (&json!(false), &json!(false)));
}

#[test]
fn the_next_request_is_predicted_after_a_result_and_after_an_eviction() {
    let (sandbox, mut script) = Sandbox::with_session(30);
    read(script.prompt("More"), "big", &file_body(7).repeat(10));
    sandbox.append(&mut script);
    let next = number(&inspect(&sandbox, &[SESSION])["next_tokens"]);
    assert!(next.abs_diff(script.context) < script.context / 50, "{next} against {}", script.context);

    sandbox.append(script.reply("Read"));
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    append_now(&sandbox, resume(&sandbox, &copy).prompt("Go on").reply("Done"));
    let stub = item(&inspect(&sandbox, &[&copy]), "tool_result", "part1.rs").clone();
    assert!(stub["evicted"] == true && number(&stub["tokens"]) < 80, "{stub}");
}

#[test]
fn every_rule_finds_what_it_is_for() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let long = |word: &str, times| format!("{word} and more words\n").repeat(times);
    script.shape(
        &long("system", 50),
        &[("mcp__idle__find", &long("idle", 200)), ("mcp__busy__find", &long("busy", 200))],
    );
    script.claude_md("/work/CLAUDE.md", &long("rule", 1200)).prompt("Go").call("mcp__busy__find", json!({}), "ok");
    script.attach(json!({"type": "hook_additional_context", "hookName": "lint"}), &long("lint", 500));
    for path in ["twice.rs", "twice.rs", "stale.rs"] {
        read(&mut script, path, &long(path, 200));
    }
    script.call("Edit", json!({"file_path": "stale.rs"}), "ok").call(
        "Bash",
        json!({"command": "make"}),
        &long("cc", 2000),
    );
    let mut lines = script.take() + &script.reply("It was cu").take().replace("end_turn", "max_tokens");
    lines += &script.prompt("Go on").reply("Done").take();
    write(&sandbox.path_of(&script), lines);

    let found = inspect(&sandbox, &[SESSION]);
    let describe = |it: &Value| {
        format!("{} {} {}", it["rule"].as_str().unwrap(), it["subject"].as_str().unwrap(), list(&it["fix"]).len())
    };
    let mut findings: Vec<String> = list(&found["findings"]).iter().map(describe).collect();
    findings.sort();
    let expected = [
        "cut_off_reply turn 1 0",
        "heavy_claude_md /work/CLAUDE.md 0",
        "noisy_hook lint 1",
        "oversized_result Bash make 1",
        "repeated_read twice.rs 1",
        "stale_read stale.rs 1",
        "unused_mcp_server idle 0",
    ];
    assert_eq!(findings, expected);
}

#[test]
fn subagents_are_listed_and_inspected() {
    let (sandbox, parent) = Sandbox::with_session(1);
    let mut agent = script(SESSION);
    agent.sidechain = true;
    write(
        &sandbox.path_of(&parent).with_extension("").join("subagents/agent-a91f.jsonl"),
        work(&mut agent, 5..=5).take(),
    );
    assert_eq!(inspect(&sandbox, &[SESSION])["subagents"][0]["title"], "Check part 5");
    assert_eq!(item(&inspect(&sandbox, &[SESSION, "--agent", "a9"]), "tool_result", "part5")["measured"], true);
}
