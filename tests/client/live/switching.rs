//! What the user could do in the client before it switched to a copy, they can do after.

use std::fs;

use serde_json::json;

use super::scene::{self, BULK};
use crate::rig::client::Client;
use crate::rig::request::Kind;
use crate::rig::script::Step;
use crate::rig::world::World;
use crate::terminal::{ENTER, UP};

/// Returns the file that the turn `editing` changes.
fn edit(world: &World, client: &Client, then: &[Step]) -> std::path::PathBuf {
    let file = world.write("notes.txt", "as it was\n");
    let change = Step::call("Edit", json!({"file_path": file, "old_string": "as it was", "new_string": "edited"}));
    world.api.queue([Step::read(&file), change].into_iter().chain(then.iter().cloned()));
    client.submit("editing");
    file
}

#[track_caller]
fn assert_rewind_restores(client: &Client, file: &std::path::Path) {
    assert_eq!(fs::read_to_string(file).unwrap(), "edited\n");
    client.submit("/rewind");
    let menu = client.terminal.wait_for("❯ (current)");
    assert_eq!(menu.rsplit_once("Rewind").unwrap().1.matches("editing").count(), 1, "{menu}");
    client.press_until(UP, "the prompt", |screen| screen.contains("  ❯ editing"));
    client.press_until(ENTER, "the choice", |screen| screen.contains("1. Restore code and conversation"));
    client.press_until(ENTER, "the old code", |_| fs::read_to_string(file).unwrap() == "as it was\n");
}

#[test]
fn rewind_lists_each_prompt_once_and_restores_its_code() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    let before = client.requests().len();
    let file = edit(&world, &client, &[]);
    client.finish_turn(before);
    for action in ["compact", "undo", "evict"] {
        world.act(&[action, &session], "live");
    }
    assert_rewind_restores(&client, &file);
}

#[test]
fn a_turn_that_had_an_eviction_can_be_rewound_with_its_code() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    let before = client.requests().len();
    let file = edit(&world, &client, &[scene::gate(&world, "edited"), Step::bash("true")]);
    scene::wait_for_gate(&world, "edited");
    world.act(&["evict", &session], "queued");
    scene::open_gate(&world, "edited");
    let last = client.finish_turn(before);
    assert!(!last.contains(BULK));
    client.terminal.wait_until("a tidy copy", |_| client.session() != session);
    scene::wait_until_listening(&world, &client);
    assert_rewind_restores(&client, &file);
}

#[test]
fn the_tidy_copy_is_read_from_the_cache() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    world.api.queue([scene::gate(&world, "slow"), Step::bash("seq 3000")]);
    let before = client.requests().len();
    client.submit("slow");
    scene::wait_for_gate(&world, "slow");
    world.act(&["evict", &session], "queued");
    scene::open_gate(&world, "slow");
    let last = client.finish_turn(before);
    client.terminal.wait_until("a tidy copy", |_| client.session() != session);
    scene::wait_until_listening(&world, &client);
    let next = client.say("next");
    assert!(next.usage.cache_read + 100 > last.usage.context(), "{:?} after {:?}", next.usage, last.usage);
}

#[test]
fn the_task_list_and_finished_subagents_come_along() {
    let mut world = scene::installed();
    world.set_env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let client = world.client(&[]);
    let helper = json!({"description": "Look", "prompt": "Helper", "subagent_type": "general-purpose"});
    let task = Step::call("TaskCreate", json!({"subject": "Water the ferns", "description": "Daily"}));
    world.api.queue([scene::reading_the_log(&world), task, Step::call("Agent", helper)]);
    client.say("first");
    let subagents = |session: &str| world.run(&["inspect", session, "--json"]).json()["subagents"].clone();
    client.terminal.wait_until("the answer to its report", |_| {
        client.transcript().rsplit_once("<task-notification>").is_some_and(|(_, later)| later.contains("Done with"))
    });
    client.wait_until_idle();
    let original = client.session();
    world.run(&["evict", &original]).ok();
    client.terminal.wait_until("the switch", |_| client.session() != original);
    scene::wait_until_listening(&world, &client);
    let copy = client.session();
    let requests = world.api.requests_of(Kind::Conversation).len() + world.api.requests_of(Kind::Subagent).len();
    assert_eq!(world.run(&["report", "--json"]).json()["totals"]["requests"], requests);
    assert_eq!(subagents(&copy).as_array().unwrap().len(), 1);
    assert!(world.transcript(&copy).with_extension("").join("subagents").read_dir().unwrap().next().is_some());
    world.api.queue([Step::call("TaskList", json!({}))]);
    assert!(client.say("second").tool_results().last().unwrap().contains("Water the ferns"));
}

#[test]
fn a_session_with_scheduled_prompts_is_changed_in_place() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    world
        .api
        .queue([Step::call("CronCreate", json!({"cron": "7 3 1 1 *", "prompt": "Happy new year", "recurring": true}))]);
    client.say("schedule");
    assert_eq!(world.act(&["evict", &session], "live").session, session);
    world.api.queue([Step::call("CronList", json!({}))]);
    assert!(client.say("list").tool_results().last().unwrap().contains("Happy new year"));
}

#[test]
fn whoever_resumes_a_superseded_session_is_taken_to_the_newest_unless_they_insist() {
    let world = scene::installed();
    let client = world.client(&[]);
    let original = scene::read_log(&world, &client);
    let copy = world.act(&["evict", &original], "live").session;
    client.say("in the copy");
    client.quit();
    let listed = world.run(&["sessions", "--all", "--json"]).json();
    assert!(listed.as_array().unwrap().len() == 1 && listed[0]["id"] == copy.as_str(), "{listed}");
    assert!(world.read_transcript(&copy).contains(" · v2\"") && !listed[0]["title"].to_string().contains("v2"));

    let client = world.client(&["--resume", &original]);
    client.terminal.wait_for("which is now open");
    assert!(client.say("again").contains("in the copy"));
    client.submit(&format!("/resume {original}"));
    client.terminal.wait_for("an older version");
    assert_eq!(client.session(), original);
}
