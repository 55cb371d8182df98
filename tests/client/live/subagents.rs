//! Changing a subagent's context while it runs.

use std::sync::Arc;

use serde_json::json;

use super::scene::{self, BULK};
use crate::rig::client::Client;
use crate::rig::request::{Kind, Request};
use crate::rig::script::Step;
use crate::rig::world::World;
use crate::terminal::poll;

pub fn starting(name: &str) -> Step {
    Step::call("Agent", json!({"description": "Work", "prompt": name, "subagent_type": "general-purpose"}))
}

pub fn requests_of(world: &World, name: &str) -> Vec<Arc<Request>> {
    let requests = world.api.requests_of(Kind::Subagent).into_iter();
    requests.filter(|request| request.body["messages"][0].to_string().contains(name)).collect()
}

/// Waits for as long as requests keep coming. Returns the subagent's last.
#[track_caller]
pub fn wait_for_end(world: &World, client: &Client, name: &str) -> Arc<Request> {
    loop {
        let made = world.api.requests().len();
        if let Some(last) =
            requests_of(world, name).pop().filter(|request| request.response["stop_reason"] == "end_turn")
        {
            return last;
        }
        if poll(|| (world.api.requests().len() > made).then_some(())).is_none() {
            client.terminal.fail(&format!("{name} has stopped short of its end"));
        }
    }
}

/// The client also asks a model how each subagent is getting on, which is no summary.
#[track_caller]
pub fn assert_no_summary(world: &World) {
    assert!(world.api.requests_of(Kind::Compaction).is_empty());
}

#[test]
fn evict_reaches_a_running_subagent_which_has_its_own_receipts_and_recall() {
    let world = scene::installed();
    let client = world.client(&[]);
    world.api.queue_for_subagent(
        "Helper",
        [scene::reading_the_log(&world), scene::gate(&world, "slow"), scene::gate(&world, "slim")],
    );
    world.api.queue([Step::bash("seq 70000 71000"), starting("Helper")]);
    client.submit("delegate");
    scene::wait_for_gate(&world, "slow");
    let session = client.session();
    let agent = requests_of(&world, "Helper")[0].header("x-claude-code-agent-id").to_owned();
    let outcome = world.act(&["evict", &session, "--agent", &agent], "queued");
    let read = outcome.items.iter().max_by_key(|item| item.tokens).unwrap().id.to_string();
    scene::open_gate(&world, "slow");
    scene::wait_for_gate(&world, "slim");
    assert!(!requests_of(&world, "Helper")[2].contains(BULK));

    world.api.queue_for_subagent("Helper", [Step::ours("recall", json!({"id": read}))]);
    scene::open_gate(&world, "slim");
    assert!(wait_for_end(&world, &client, "Helper").tool_results().last().unwrap().contains(BULK));
    let own = world.run(&["receipts", &session, "--agent", &agent, "--json"]).json();
    assert!(own[0]["state"] == "applied" && scene::receipts(&world, &session).is_empty(), "{own}");
    assert!(world.api.requests_of(Kind::Conversation).last().unwrap().contains("70500"), "the parent is left alone");
    world.api.assert_no_refusal();
    assert_no_summary(&world);
}

#[test]
fn six_subagents_at_once_are_each_evicted_with_no_mix_up() {
    const STEPS: usize = 24;
    let world = scene::installed();
    world.run(&["autopilot", "on"]).ok();
    let names: Vec<String> = (1..=6).map(|number| format!("Helper{number}")).collect();
    for name in &names {
        let lines = format!("for n in $(seq 900); do echo {name}-output $n; done");
        let step = || Step::bash(&format!("{lines}; printenv CLAUDE_AUTOCOMPACT_PCT_OVERRIDE >> inherited; true"));
        world.api.queue_for_subagent(name, (0..STEPS).map(|_| step()));
    }
    let client = world.client(&["--model", "claude-sonnet-4-6"]);
    world.api.queue(names.iter().map(|name| starting(name)).reduce(Step::and));
    client.submit("delegate");
    for name in &names {
        let last = wait_for_end(&world, &client, name);
        let requests = requests_of(&world, name);
        assert_eq!(requests.len(), STEPS + 1, "{name} ran to its end");
        assert!(
            requests.windows(2).any(|pair| pair[1].usage.context() < pair[0].usage.context()),
            "{name} never shrank"
        );
        assert!(names.iter().all(|other| other == name || !last.contains(other)), "{name} has another's rows");
    }
    assert_eq!(std::fs::read_to_string(world.project.join("inherited")).unwrap(), "");
    world.api.assert_no_refusal();
    assert_no_summary(&world);
}

#[test]
fn a_subagents_own_compaction_gets_a_lossless_answer() {
    let mut world = scene::installed();
    world.set_env("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "100000");
    world.run(&["autopilot", "on"]).ok();
    // On this model the autopilot acts in mid-turn only to avert the summary.
    let client = world.client(&["--model", "claude-haiku-4-5"]);
    world.api.queue_for_subagent("Helper", (0..14).map(|step| Step::bash(&format!("echo step-{step}; seq 5800"))));
    world.api.queue([starting("Helper")]);
    client.submit("delegate");
    let last = wait_for_end(&world, &client, "Helper");
    assert!(last.contains("step-13") && last.usage.context() < 67_000, "{:?}", last.usage);
    world.api.assert_no_refusal();
    assert_no_summary(&world);
}
