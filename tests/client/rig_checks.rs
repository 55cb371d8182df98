//! The real client does what the rig says it does.

use std::fs;

use serde_json::json;

use crate::rig::api::{LOSSY_SUMMARY, SideReply};
use crate::rig::process;
use crate::rig::request::Kind;
use crate::rig::script::{Step, prompt};
use crate::rig::world::{OLDEST_WITH_MODS, WITHOUT_MODS, World};

fn scripted_turns_work(world: &World) {
    let notes = world.write("notes.txt", "alpha\n");
    let steps = [Step::read(&notes).and(Step::bash("echo $((6*7))")), Step::bash("echo third"), Step::say("Seen.")];
    let client = world.client(&[]);
    let first = client.say(&prompt("look", &steps));
    client.terminal.wait_for("Seen.");
    let results = first.tool_results();
    assert!(results.len() == 3 && results.concat().contains("alpha") && results.concat().contains("42"), "{results:?}");
    assert_eq!(first.blocks("thinking").len(), 2);
    assert_eq!(first.session(), client.session());

    let second = client.say("again");
    assert_eq!(second.usage.context(), second.composition().total());
    assert_eq!(second.usage.cache_read, first.usage.cache_read + first.usage.cache_write());
    world.api.expire_cache();
    let long_prompt = "many words ".repeat(300) + "in all";
    let third = client.say(&long_prompt);
    assert!(third.contains(&long_prompt), "{}", third.text());
    assert_eq!(third.response["content"][0]["text"], "Done with many.");
    assert_eq!(third.usage.cache_read, 0);

    client.quit();

    let resumed = world.ask(&prompt("more", &[Step::bash("echo fourth")]), &["--resume", first.session()]);
    assert!(resumed.contains("alpha") && resumed.contains("Done with again."), "{}", resumed.text());
    assert_eq!(resumed.tool_results().len(), 4);

    let client = world.client(&["--resume", first.session()]);
    assert!(client.say("back").contains("Done with more."));
    let new_session = client.clear();
    let cleared = client.say("afresh");
    assert!(cleared.session() == new_session && !cleared.contains("alpha"));
    world.api.assert_no_model_call();
}

#[test]
fn the_client_under_test_takes_scripted_turns() {
    scripted_turns_work(&World::new());
}

#[test]
fn the_oldest_client_with_mods_takes_scripted_turns() {
    scripted_turns_work(&World::with_client(OLDEST_WITH_MODS));
}

#[test]
fn a_client_without_mods_takes_scripted_turns() {
    scripted_turns_work(&World::with_client(WITHOUT_MODS));
}

#[test]
fn a_paused_api_keeps_the_client_in_mid_turn() {
    let world = World::new();
    let client = world.client(&[]);
    client.start_turn(&prompt("slow", &[Step::bash("true")]));
    client.submit("typed meanwhile");
    world.api.resume();
    let last = client.finish_turn(0);
    assert!(last.contains("typed meanwhile") && !last.contains("Done with slow."));
}

#[test]
fn a_queued_script_keeps_its_place_through_the_clients_compaction() {
    let world = World::new();
    let bulky = |step| Step::bash(&format!("echo {step} >> steps; seq 5000"));
    world.api.queue((0..40).map(bulky).chain([Step::say("All forty.")]));
    // Not `ask`: the client keeps the newest step's thinking through its summary, is refused, and retries.
    let report = world.headless("work", &["--model", "claude-sonnet-4-6"]);
    assert_eq!(report["result"], "All forty.");
    assert!(!world.api.requests_of(Kind::Compaction).is_empty());
    assert!(world.api.requests().last().unwrap().contains(LOSSY_SUMMARY));
    let steps: String = (0..40).map(|step| format!("{step}\n")).collect();
    assert_eq!(fs::read_to_string(world.project.join("steps")).unwrap(), steps);
}

#[test]
fn a_subagent_follows_its_own_prompt_and_leaves_the_queue_alone() {
    let world = World::new();
    let task = json!({"description": "check", "prompt": prompt("inner", &[Step::bash("echo nested")])});
    world.api.queue([Step::call("Agent", task), Step::say("Delegated.")]);
    world.ask("outer", &[]);
    let inner = world.api.requests_of(Kind::Subagent);
    assert_eq!(inner.len(), 2, "{:#?}", world.api.requests());
    assert!(inner[1].tool_results()[0].contains("nested"));
}

#[test]
fn side_requests_can_be_answered_failed_or_left_hanging() {
    let world = World::new();
    let flags = ["-p", "--model=haiku", "--tools="];
    let summarise = || process::run(&mut world.client_command(&flags), "summarise");
    world.api.on_side_request(|request| SideReply::Text(format!("from {}", request.model())));
    assert!(summarise().ok().starts_with("from claude-haiku"));
    world.api.on_side_request(|_| SideReply::Fail(500));
    assert!(summarise().stdout.contains("scripted failure"));
    assert!(world.api.requests_of(Kind::Conversation).is_empty());

    world.api.on_side_request(|_| SideReply::Hang);
    let client = world.client(&flags[1..]);
    client.submit("summarise");
    assert!(client.wait_for_request(0).response.is_null());
}

#[test]
fn the_client_sees_fixed_usage_and_refusals() {
    let world = World::new();
    world.api.fix_usage(Some(json!({"input_tokens": 1234, "output_tokens": 5})));
    assert_eq!(world.headless("hello", &[])["usage"]["input_tokens"], 1234);
    world.api.set_window(100);
    let output = process::run(&mut world.client_command(&["-p"]), "hello");
    assert!(output.code == Some(1) && output.stdout.contains("too long"), "{output:?}");
}

#[test]
fn the_client_can_ask_for_the_one_hour_cache() {
    let mut world = World::new();
    world.set_env("ENABLE_PROMPT_CACHING_1H", "1");
    let usage = world.ask("hello", &[]).usage;
    assert!(usage.cache_write_1h > 0 && usage.cache_write_5m == 0, "{usage:?}");
}

#[test]
fn the_product_runs_as_a_command_and_in_a_terminal() {
    let world = World::new();
    let version = world.run(&["--version"]).ok();
    assert!(version.contains(env!("CARGO_PKG_VERSION")), "{version}");
    assert!(world.run(&["--no-such-flag"]).stderr.contains("--no-such-flag"));
    let terminal = world.tui(&["--version"]);
    assert_eq!(terminal.wait_for_exit(), 0);
    assert_eq!(terminal.screen().trim(), version.trim());
}

#[test]
#[should_panic(expected = "run .ci/clients 0.0.0")]
fn a_missing_client_fails_the_test() {
    World::with_client("0.0.0");
}
