use std::fs;
use std::process::Stdio;

use throughline_top::format;
use throughline_top::transcript::synthetic::Script;

use crate::handoff::start_hook;
use crate::sandbox::{SESSION, Sandbox, script, work, write};
use crate::terminal::Terminal;

fn register(sandbox: &Sandbox, script: &Script, is_working: bool) {
    write(
        &sandbox.claude.join(format!("sessions/{}.json", script.session)),
        script.registration(std::process::id(), is_working),
    );
}

/// How the bar shows the script's last request.
fn figure(script: &Script) -> String {
    format!("{}/", format::tokens(script.cached + 3))
}

#[test]
fn it_follows_a_folder_that_appears_and_files_that_grow_shrink_and_go() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let terminal = Terminal::spawn(&sandbox.command(&[]), 100, 30);
    terminal.wait_for("No sessions yet");

    let path = sandbox.append(work(&mut script, 1..=1));
    let (first, short) = (figure(&script), fs::read(&path).unwrap());
    terminal.wait_for(&first);
    register(&sandbox, &script, true);
    terminal.wait_for("● working");

    let lines = work(&mut script, 2..=3).take();
    let (most, rest) = lines.split_at(lines.len() - 30);
    write(&path, [&short, most.as_bytes()].concat());
    register(&sandbox, &script, false);
    assert!(!terminal.wait_for("○ idle").contains("unreadable"), "a half-written line is no fault");
    write(&path, [&short, most.as_bytes(), rest.as_bytes(), b"not json\n"].concat());
    terminal.wait_for(&figure(&script));
    terminal.wait_for("skipped 1 unreadable line");

    write(&path, short);
    terminal.wait_until("the shorter file", |screen| screen.contains(&first) && !screen.contains("unreadable"));
    fs::remove_file(path).unwrap();
    terminal.wait_for("No sessions yet");
}

#[test]
fn a_crossing_warns_without_colour_and_notifies_once() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    sandbox.configure("window = 200000");
    register(&sandbox, &script, false);
    let terminal = Terminal::spawn(&sandbox.command(&[]), 100, 30);
    terminal.wait_for("○ idle");
    for (context, cue, notifications) in [(117_000, "59%!", 1), (120_000, "60%!", 1), (140_000, "70%!!", 2)] {
        script.context = context;
        sandbox.append(script.prompt("More").reply("Done"));
        terminal.wait_for(cue);
        terminal.wait_until("the notification", |_| terminal.raw_output().matches("\x1b]9;").count() == notifications);
    }
}

#[test]
fn rows_keep_their_places_as_sessions_take_turns() {
    let (sandbox, mut older) = Sandbox::with_session(1);
    let mut newer = script("bbbb2222");
    newer.time = older.time;
    sandbox.append(newer.prompt("The newer one").reply("Yes"));
    [&older, &newer].iter().for_each(|script| register(&sandbox, script, false));
    let terminal = Terminal::spawn(&sandbox.command(&[]), 100, 30);
    terminal.wait_for("▶ api-server The newer one");
    sandbox.append(work(&mut older, 2..=5));
    let screen = terminal.wait_for(&figure(&older));
    assert!(screen.find("▶ api-server The newer one").unwrap() < screen.find("Check part 1").unwrap(), "{screen}");
}

#[test]
fn two_interfaces_twenty_hooks_and_a_report_share_one_new_store() {
    let sandbox = Sandbox::new();
    let mut scripts: Vec<Script> = (0..20).map(|number| script(&format!("s{number}"))).collect();
    scripts.iter_mut().for_each(|script| drop(sandbox.append(work(script, 1..=1))));
    let terminals = [(); 2].map(|()| Terminal::spawn(&sandbox.command(&[]), 100, 30));
    for (round, event) in ["UserPromptSubmit", "Stop", "SessionEnd"].into_iter().enumerate() {
        let mut children =
            vec![sandbox.command(&["report"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()];
        for (client, script) in (100..).zip(&mut scripts) {
            sandbox.append(work(script, round + 2..=round + 2));
            children.push(start_hook(&sandbox, client, event, &script.session));
        }
        for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        }
    }
    assert_eq!(sandbox.json(&["report"])["totals"]["requests"], 20 * 4 * 2);
    for terminal in &terminals {
        terminal.wait_for(&figure(&scripts[0]));
        assert!(!terminal.raw_output().contains("store"), "{}", terminal.screen());
    }
}

#[test]
fn a_session_at_a_permission_prompt_says_what_for_and_notifies_once() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    register(&sandbox, &script, true);
    let terminal = Terminal::spawn(&sandbox.command(&[]), 44, 30);
    terminal.wait_for("● working");
    script.branch = "feature/tidy".to_owned();
    sandbox.append(script.prompt("Tidy").begin_call("Bash", serde_json::json!({"command": "cd web && rm -rf build"})));
    terminal.wait_for("api-server:tidy");
    write(&sandbox.claude.join(format!("sessions/{SESSION}.json")), script.waiting_registration(std::process::id()));
    assert!(terminal.wait_for("permission for Bash rm -rf build").contains("◆ 1 waiting"));

    sandbox.append(script.title("Renamed"));
    terminal.wait_for("Renamed");
    let output = terminal.raw_output();
    assert_eq!(output.matches("\x1b]9;").count(), 1);
    assert!(output.contains("api-server:feature/tidy “Check part 1” waits for permission"), "it names the session");
    let listed = &sandbox.json(&["sessions"])[0];
    assert_eq!((&listed["state"], &listed["waiting"]["about"]), (&"waiting".into(), &"Bash rm -rf build".into()));
    terminal.send("J");
    terminal.wait_for("only when");
}

#[test]
fn a_live_sessions_subagent_is_followed_from_its_first_line() {
    let (sandbox, main) = Sandbox::with_session(1);
    register(&sandbox, &main, true);
    let terminal = Terminal::spawn(&sandbox.command(&[]), 100, 30);
    terminal.wait_for("● working");
    let mut agent = script(SESSION);
    (agent.sidechain, agent.time) = (true, throughline_top::model::clock::now());
    let (path, mut lines) = (sandbox.path_of(&main).with_extension("").join("subagents/agent-1.jsonl"), String::new());
    write(&path.with_extension("meta.json"), Script::agent_note("Explore", "Look around"));
    for context in [40_000, 50_000] {
        agent.context = context;
        lines += &agent.prompt("Look").begin_call("Glob", serde_json::json!({"pattern": "*"})).take();
        write(&path, &lines);
        assert!(terminal.wait_for(&figure(&agent)).contains("└ Explore Look around"));
    }
}

#[test]
fn a_session_too_large_to_hold_still_has_its_detail_and_can_be_opened() {
    let (sandbox, mut script) = Sandbox::with_session(330);
    assert!(fs::metadata(sandbox.path_of(&script)).unwrap().len() > 3 << 20);
    register(&sandbox, &script, false);
    let log = sandbox.home().join("log");
    let terminal = Terminal::spawn(sandbox.command(&[]).env("THROUGHLINE_LOG", &log), 160, 40);
    assert!(terminal.wait_for("tool I/O").contains("e frees"));
    assert!(!fs::read_to_string(log).unwrap().contains("in this process"), "a child did the work");
    sandbox.append(script.prompt("Tidy").begin_call("Bash", serde_json::json!({"command": "rm -rf build"})));
    write(&sandbox.claude.join(format!("sessions/{SESSION}.json")), script.waiting_registration(std::process::id()));
    terminal.wait_for("permission for Bash rm -rf build");
    terminal.send("\r");
    terminal.wait_for("turns 331");
}
