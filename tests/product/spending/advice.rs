//! Each rule of `advise`, where it fires and where it stays silent.

use std::fs;

use serde_json::{Value, json};
use throughline_top::model::clock::{self, DAY, HOUR};
use throughline_top::session::reported::{self, Figures};
use throughline_top::spend::{Limit, Reading};
use throughline_top::transcript::synthetic::Script;

use super::{assert_same, dollars};
use crate::headless::Headless;
use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, script, work, write};

fn recent() -> Script {
    let mut script = script(SESSION);
    script.time = clock::now() - 2 * DAY;
    script
}

/// A sandbox with one session of this week.
fn with(play: impl FnOnce(&mut Script)) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), recent());
    play(&mut script);
    sandbox.append(&mut script);
    sandbox
}

fn advice(sandbox: &Sandbox, rule: &str) -> Option<Value> {
    sandbox.json(&["advise"]).as_array().unwrap().iter().find(|advice| advice["rule"] == rule).cloned()
}

/// `play` is told whether to give the rule cause. Returns the advice that it then gives.
#[track_caller]
fn fires_only_with_cause(rule: &str, play: impl Fn(&mut Script, bool)) -> Value {
    assert_eq!(advice(&with(|script| play(script, false)), rule), None);
    advice(&with(|script| play(script, true)), rule).unwrap_or_else(|| panic!("{rule} did not fire"))
}

fn cost(play: impl FnOnce(&mut Script)) -> f64 {
    dollars(&with(play).json(&["report"])["totals"]["cost_usd"])
}

fn chat(script: &mut Script, turns: usize) {
    (0..turns).for_each(|turn| _ = script.prompt(&format!("Question {turn}")).reply("Answer"));
}

#[test]
fn with_nothing_to_change_or_no_history_it_says_so() {
    assert!(Sandbox::new().run(&["advise"]).contains("No requests in this time"));
    let sandbox = with(|script| chat(script, 2));
    sandbox.run(&["savers", "on", "cache"]);
    assert_eq!(sandbox.json(&["advise"]), json!([]));
    assert!(sandbox.run(&["advise"]).contains("Nothing is worth changing."));
}

#[test]
fn a_saver_is_advised_until_its_command_has_been_run() {
    let sandbox = with(|script| {
        let unused = "Schedules a thing. ".repeat(2_000);
        script.shape("Be brief.", &[("Read", "Reads."), ("ToolSearch", "Loads tools."), ("Workflow", &unused)]);
        work(script, 1..=150);
    });
    let all = sandbox.json(&["advise"]);
    let savings: Vec<f64> = all.as_array().unwrap().iter().map(|advice| dollars(&advice["saving_usd"])).collect();
    assert!(savings.is_sorted_by(|one, other| one >= other), "dearest first");
    let simulated = &sandbox.json(&["simulate"])["savers"];
    for (rule, field) in [("autopilot", "eviction_usd"), ("lean_tools", "lean_tools_usd"), ("cache_saver", "cache_usd")]
    {
        let given = advice(&sandbox, rule).expect(rule);
        assert_same(dollars(&given["saving_usd"]), dollars(&simulated[field]));
        sandbox.run(&given["action"].as_str().unwrap().split(' ').skip(1).collect::<Vec<_>>());
        assert_eq!(advice(&sandbox, rule), None);
    }
    let short = with(|script| _ = work(script, 1..=2));
    assert_eq!((advice(&short, "autopilot"), advice(&short, "lean_tools")), (None, None));
}

#[test]
fn an_mcp_server_that_is_never_called() {
    let play = |script: &mut Script, has_server: bool, is_called: bool| {
        let description = "Finds tickets. ".repeat(1_000);
        let tools = [("Read", "Reads."), ("mcp__tracker__find", &description)];
        script.shape("Be brief.", &tools[..1 + usize::from(has_server)]);
        if is_called {
            script.prompt("Look").call("mcp__tracker__find", json!({}), "None").reply("None");
        }
        chat(script, 10);
    };
    let given = fires_only_with_cause("unused_mcp_server", |script, cause| play(script, true, !cause));
    assert_eq!(given["action"], "cd /work/api-server && claude mcp remove tracker");
    let saved = cost(|script| play(script, true, false)) - cost(|script| play(script, false, false));
    assert!((dollars(&given["saving_usd"]) / saved - 1.0).abs() < 0.02, "{given} against {saved}");
}

#[test]
fn a_heavy_claude_md_counts_its_part_of_a_rebuild_too() {
    let play = |script: &mut Script, tokens: usize| {
        script.shape("Be brief.", &[("Read", "Reads.")]);
        script.claude_md("/work/it's/CLAUDE.md", &"Test first.\n".repeat(tokens / 5));
        chat(script, 5);
        (script.time, script.cached) = (script.time + 2 * HOUR, 0);
        chat(script, 5);
    };
    let given =
        fires_only_with_cause("heavy_claude_md", |script, cause| play(script, if cause { 12_000 } else { 4_000 }));
    assert_eq!(given["action"], "${EDITOR:-vi} \"/work/it's/CLAUDE.md\"");
    let saved = cost(|script| play(script, 12_000)) - cost(|script| play(script, 2_500));
    assert!((dollars(&given["saving_usd"]) / saved - 1.0).abs() < 0.02, "{given} against {saved}");
}

fn list_skills(script: &mut Script, skills: &[&str]) {
    let listing: String = skills.iter().map(|skill| format!("- {skill}: {}\n", "Does a thing. ".repeat(150))).collect();
    script.attach(json!({"type": "skill_listing"}), &format!("These skills are available:\n\n{listing}"));
}

#[test]
fn a_skill_that_another_project_uses_is_not_called_unused() {
    let sandbox = with(|script| {
        list_skills(script, &["slides"]);
        chat(script, 10);
    });
    write(&sandbox.claude.join("skills/slides/SKILL.md"), "Make slides.");
    let is_advised = || sandbox.json(&["advise", "--project", PROJECT]).to_string().contains("unused_skills");
    assert!(is_advised());
    let mut other = script("22222222-2222-4222-8222-222222222222");
    (other.project, other.time) = ("/work/other".to_owned(), clock::now() - DAY);
    sandbox.append(other.prompt("Make a deck").call("Skill", json!({"skill": "slides"}), "Launching").reply("Done"));
    assert!(!is_advised());
}

#[test]
fn skills_that_are_never_used_are_hidden_only_after_the_change_was_shown() {
    let play = |script: &mut Script, skills: &[&str]| {
        list_skills(script, skills);
        script.prompt("Ship it").call("Skill", json!({"skill": "deploy"}), "Launching").reply("Done");
        chat(script, 10);
    };
    let sandbox = with(|script| play(script, &["deploy", "slides", "kit:lint", "built-in"]));
    write(&sandbox.claude.join("skills/deploy/SKILL.md"), "Deploy.");
    assert_eq!(advice(&sandbox, "unused_skills"), None, "the user's only skill was used");
    write(&sandbox.claude.join("skills/slides/SKILL.md"), "Make slides.");
    assert_eq!(advice(&sandbox, "unused_skills").unwrap()["subject"], "slides");

    let (path, before) = (sandbox.claude.join("settings.json"), "{\n  // Mine\n  \"theme\": \"dark\"\n}\n");
    write(&path, before);
    let asked = sandbox.output(&["advise", "--hide-skills"]);
    assert!(!asked.status.success() && String::from_utf8_lossy(&asked.stdout).contains("+   \"skillOverrides\""));
    let mut screen = Headless::new(&sandbox.app(), clock::now(), 100, 36);
    screen.press("A").click("Hide 1 unused skill").press("Enter Enter").shows(&["+ \"skillOverrides\": {\"slides\""]);
    assert_eq!(fs::read_to_string(&path).unwrap(), before, "a double Enter changes nothing");
    screen.press("y").shows(&["hidden from the model"]).lacks("Hide 1");
    assert_eq!(
        fs::read_to_string(&path).unwrap().replace("\n  \"skillOverrides\": {\"slides\":\"user-invocable-only\"},", ""),
        before
    );
}

#[test]
fn a_hook_whose_output_no_call_uses() {
    let given = fires_only_with_cause("unused_hook", |script, cause| {
        script.attach(json!({"type": "hook_additional_context", "hookName": "SessionStart"}), &file_body(1));
        let pattern = if cause { "todo" } else { "LIMIT_1_50" };
        script.prompt("Look").call("Grep", json!({"pattern": pattern}), "Nothing").reply("Nothing");
        chat(script, 10);
    });
    assert_eq!(given["subject"], "SessionStart");
}

#[test]
fn a_command_that_keeps_flooding() {
    let run = |script: &mut Script, command: &str, floods: usize| {
        for run in 0..6 {
            let output = format!("test {run} ... ok\n").repeat(if run < floods { 800 } else { 5 });
            let command = format!("# Run {run}\ncd /work && CI={run} {command}");
            script.prompt("Test").call("Bash", json!({"command": command}), &output).reply("Green");
        }
    };
    let given =
        fires_only_with_cause("flooding_command", |script, cause| run(script, "cargo test", if cause { 4 } else { 2 }));
    assert_eq!(given["subject"], "cargo test");
    assert!(given["evidence"].as_str().unwrap().starts_with("4 of its 6 runs"), "{given}");
    assert_eq!(advice(&with(|script| run(script, "cat notes", 4)), "flooding_command"), None, "it is run to be read");
}

/// `disrupt` comes before each of three stretches of work, or before just one.
fn rebuild_rule(rule: &str, disrupt: impl Fn(&mut Script, usize)) {
    fires_only_with_cause(rule, |script, cause| {
        script.shape("Be brief.", &[("Read", "Reads.")]);
        work(script, 1..=4);
        for round in 0..if cause { 3 } else { 1 } {
            disrupt(script, round);
            script.cached = 0;
            work(script, 5 + round..=5 + round);
        }
    });
}

#[test]
fn cache_rebuilds_by_their_cause() {
    rebuild_rule("pauses", |script, _| script.time += 2 * HOUR);
    rebuild_rule("model_switches", |script, round| script.model = format!("claude-opus-4-{}", 8 - round % 2));
    rebuild_rule("tool_changes", |script, round| {
        let context = script.context;
        script.shape("Be brief.", &[("Read", "Reads."), (&format!("mcp__late__tool{round}"), "New.")]);
        script.context = context + 20;
    });
}

#[test]
fn the_dearest_subagent_type_is_named_here_and_in_the_reports() {
    let with_agents = |model: &str| {
        let sandbox = with(|script| chat(script, 1));
        for (id, agent_type, turns) in [(1, "Explore", 6), (2, "Explore", 6), (3, "Plan", 7)] {
            let mut agent = recent();
            (agent.sidechain, agent.model, agent.time) = (true, model.to_owned(), agent.time + id * HOUR);
            let path = sandbox.path_of(&agent).with_extension("").join(format!("subagents/agent-a{id}.jsonl"));
            write(&path.with_extension("meta.json"), Script::agent_note(agent_type, &format!("Task {id}")));
            write(&path, work(&mut agent, 1..=turns).take());
        }
        sandbox
    };
    assert_eq!(advice(&with_agents("claude-haiku-4-5"), "dear_subagent"), None);
    let sandbox = with_agents("claude-opus-4-7");
    assert_eq!(advice(&sandbox, "dear_subagent").unwrap()["subject"], "Explore");

    let inspected = &sandbox.json(&["inspect", SESSION])["subagents"][2];
    let reported = &sandbox.json(&["report", "session"])["subagents"][0];
    let drains = sandbox.json(&["drains", "--cause", "subagents"]);
    assert_eq!(drains["causes"].as_array().unwrap().len(), 1, "that cause alone");
    let drain = &drains["causes"][0]["rows"][0];
    assert!(drain["name"].as_str().unwrap().starts_with("Plan: Task 3 · "), "{drain}");
    for agent in [inspected, reported] {
        assert_eq!((&agent["type"], &agent["title"]), (&json!("Plan"), &json!("Task 3")));
        assert_same(dollars(&agent["cost_usd"]), dollars(&drain["cost_usd"]));
    }
    assert!(sandbox.run(&["drains", "--cause", "compactions"]).contains("compacted no session"));
}

#[test]
fn a_session_that_turned_to_other_work() {
    let given = fires_only_with_cause("uncleared_sessions", |script, cause| {
        // Each turn goes back to the file that its task began with.
        for number in 1..=60 {
            let task = if cause && number > 30 { "src/second.rs" } else { "src/first.rs" };
            work(script, number..=number).call("Read", json!({"file_path": task}), "").reply("Seen");
        }
    });
    assert!(given["evidence"].as_str().unwrap().contains("from turn 31"), "{given}");
}

#[test]
fn this_week_stands_beside_the_last_and_the_quota_is_split_by_cost() {
    let sandbox = with(|script| _ = work(script, 1..=6));
    for (id, days_ago, turns) in [("bbbb2222", 1, 2), ("cccc3333", 10, 3)] {
        let mut other = script(id);
        other.time = clock::now() - days_ago * DAY;
        sandbox.append(work(&mut other, 1..=turns));
    }
    let quota = vec![Reading { limit: Limit::SevenDay, percent: 40.0, resets_at: clock::now() + 3 * DAY }];
    reported::record(&sandbox.app(), &sandbox.claude, SESSION, Figures { quota, ..Figures::default() }).unwrap();
    let week = sandbox.json(&["advise", "--week"]);
    assert_eq!((&week["now"]["requests"], &week["before"]["requests"]), (&json!(16), &json!(6)));
    for split in ["sessions", "causes"] {
        let shares = week["quota"][0][split].as_array().unwrap();
        assert_same(shares.iter().map(|share| dollars(&share["estimated_percent"])).sum(), 40.0);
    }
    assert_eq!(week["quota"][0]["sessions"][0]["session"], SESSION);
    assert!(sandbox.run(&["advise"]).contains("% of your week)"));
    assert_eq!(sandbox.json(&["advise", "--week", "--since", "30d"])["now"]["requests"], 22);
}
