//! Which file is a session's, and which project it belongs to.

use std::fs;

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::sandbox::{PROJECT, SESSION, START, Sandbox, script, work, write};

fn script_in(session: &str, folder: &str) -> Script {
    Script::new(session, folder, "claude-opus-4-7", START)
}

fn keys(sandbox: &Sandbox, by: &str) -> Vec<Value> {
    sandbox.json(&["report", by])["rows"].as_array().unwrap().iter().map(|row| row["key"].clone()).collect()
}

#[test]
fn the_models_own_cd_moves_neither_a_session_nor_its_subagents_nor_its_copies() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    let path = sandbox.path_of(&script);
    script.project = format!("{PROJECT}/web");
    write(&path, fs::read_to_string(&path).unwrap() + &work(&mut script, 2..=6).take());
    script.sidechain = true;
    write(&path.with_extension("").join("subagents/agent-a.jsonl"), work(&mut script, 7..=7).take());

    sandbox.configure("[memory]\nturns = 2");
    let compacted = sandbox.json(&["compact", SESSION]);
    let listed = &sandbox.json(&["sessions"])[0];
    assert_eq!((&listed["id"], &listed["project"]), (&compacted["session"], &json!(PROJECT)));
    assert_eq!(sandbox.session(SESSION).project, PROJECT);
    assert_eq!(keys(&sandbox, "project"), [PROJECT]);
}

#[test]
fn the_cd_command_moves_a_session_with_its_costs() {
    let (sandbox, mut script) = Sandbox::with_session(2);
    assert_eq!(keys(&sandbox, "project"), [PROJECT]);
    let old = sandbox.path_of(&script);
    script.project = "/work/other".to_owned();
    let relocated = json!({"type": "relocated", "sessionId": SESSION, "relocatedCwd": "/work/other"});
    write(&sandbox.path_of(&script), format!("{}{relocated}\n", fs::read_to_string(&old).unwrap()));
    fs::remove_file(old).unwrap();

    assert_eq!(keys(&sandbox, "project"), ["/work/other"]);
    let evicted = sandbox.json(&["evict", SESSION, "--keep=0"]);
    assert!(evicted["resume"].as_str().unwrap().starts_with("cd /work/other &&"), "{evicted}");
    assert_eq!(sandbox.session(SESSION).project, "/work/other");
}

#[test]
fn of_one_id_in_several_folders_the_file_that_is_furthest_on_counts() {
    let (sandbox, script) = Sandbox::with_session(2);
    sandbox.run(&["sessions"]);
    sandbox.append(work(&mut script_in(SESSION, "/work/moved"), 1..=3));
    sandbox.append(script_in(SESSION, "/work/a-stub").title("Only a title"));
    let mut unanswered = script_in(SESSION, "/work/z-stub");
    unanswered.time = script.time + 60_000;
    sandbox.append(unanswered.prompt("Hello?"));

    assert_eq!(sandbox.session(SESSION).conversation.turn_count(), 3);
    let listed = sandbox.json(&["sessions", "--all"]);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["turns"]), (1, &json!(3)));
    assert_eq!(sandbox.json(&["report"])["totals"]["requests"], 6);
    let copy = sandbox.json(&["evict", SESSION, "--keep=0"])["session"].as_str().unwrap().to_owned();
    assert!(fs::read_to_string(sandbox.path_of(&script_in(&copy, "/work/moved"))).unwrap().contains("Check part 3"));
}

#[test]
fn worktrees_share_their_repositorys_costs_and_facts_and_are_resumed_where_they_are() {
    let sandbox = Sandbox::new();
    let home = dunce::canonicalize(sandbox.home()).unwrap();
    let (repository, by_git) = (home.join("app"), home.join("app-fix"));
    let by_client = repository.join(".claude").join("worktrees").join("fox");
    fs::create_dir_all(repository.join(".git/worktrees/app-fix")).unwrap();
    write(&by_git.join(".git"), format!("gitdir: {}\n", repository.join(".git/worktrees/app-fix").display()));
    let [repository, by_git, by_client] = [&repository, &by_git, &by_client].map(|path| path.to_str().unwrap());
    for (session, folder) in [("main", repository), ("git", by_git), ("client", by_client)] {
        sandbox.append(work(&mut script_in(session, folder), 1..=3));
    }
    assert_eq!(keys(&sandbox, "project"), [repository]);
    assert_eq!(sandbox.json(&["report", "--project", by_git])["totals"]["requests"], 18);

    sandbox.run(&["facts", "add", "We use tabs", "--project", by_git]);
    assert_eq!(sandbox.json(&["memory", "client"])["facts"][0]["text"], "We use tabs");
    let resume = sandbox.json(&["evict", "git", "--keep=0"])["resume"].clone();
    assert_eq!(shlex::split(resume.as_str().unwrap()).unwrap()[..2], ["cd", by_git]);
}

#[cfg(unix)]
#[test]
fn the_desktop_apps_tasks_are_found_and_their_costs_outlive_them() {
    for application_data in [".config", "Library/Application Support"] {
        let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
        let task = sandbox.home().join(application_data).join("Claude/local-agent-mode-sessions/org/account/local_1");
        write(&script.path_under(&task.join(".claude")), work(&mut script, 1..=3).take());
        write(&task.join("audit.jsonl"), work(&mut script, 4..=4).take());
        let json = |args: &[&str]| {
            let output = sandbox.command(args).arg("--json").env_remove("CLAUDE_CONFIG_DIR").output().unwrap();
            serde_json::from_slice::<Value>(&output.stdout).unwrap()
        };
        assert_eq!(json(&["inspect", SESSION])["turns"], 3);
        assert_eq!(json(&["report"])["totals"]["requests"], 6);
        fs::remove_dir_all(&task).unwrap();
        assert_eq!(json(&["report"])["totals"]["requests"], 6);
    }
}

#[test]
fn the_config_adds_folders_to_watch_unless_a_flag_names_them() {
    let (sandbox, _) = Sandbox::with_session(1);
    for (session, folder) in [("box", "box/.claude"), ("server", "mnt/server")] {
        let mut script = script(session);
        write(&script.path_under(&sandbox.home().join(folder)), work(&mut script, 1..=1).take());
    }
    sandbox.configure(format!("claude_dirs = ['~/box/.claude', '{}']", sandbox.home().join("mnt/server").display()));
    assert_eq!(keys(&sandbox, "session").len(), 3);
    assert_eq!(sandbox.json(&["report", "--claude-dir", "mnt/server"])["totals"]["requests"], 2);
}

#[test]
fn a_workflows_journal_is_no_subagent() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    let workflow = sandbox.path_of(&script).with_extension("").join("subagents/workflows/wf_1");
    script.sidechain = true;
    write(&workflow.join("agent-b.jsonl"), work(&mut script, 2..=2).take());
    write(&workflow.join("journal.jsonl"), "{\"type\":\"started\",\"agentId\":\"b\"}\n");
    let subagents = sandbox.json(&["inspect", SESSION])["subagents"].clone();
    assert_eq!((subagents.as_array().unwrap().len(), &subagents[0]["id"]), (1, &json!("b")));
}

#[test]
fn a_teammate_is_titled_by_its_name_and_its_task() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let task = "<teammate-message teammate_id=\"lead\">\nReview the parser\n</teammate-message>";
    script.record(json!({"type": "user", "agentName": "reviewer", "message": {"role": "user", "content": task}}));
    sandbox.append(script.reply("It is fine."));
    assert_eq!(sandbox.json(&["sessions"])[0]["title"], "reviewer: Review the parser");
}

#[test]
fn a_file_that_yields_no_line_is_counted_as_skipped() {
    for content in [&b"\x1f\x8b packed, with no line break"[..], &[0; 4_096], b"{\"type\":\"us"] {
        let sandbox = Sandbox::new();
        write(&sandbox.path_of(&script(SESSION)), content);
        for _first_and_indexed in 0..2 {
            let warning = String::from_utf8(sandbox.output(&["report"]).stderr).unwrap();
            assert_eq!(warning, "throughline-top: skipped 1 unreadable line\n");
        }
    }
}
