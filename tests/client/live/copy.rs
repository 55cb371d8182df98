//! Eviction by a copy, for a client that is stopped or has no mod.

use std::fs;

use serde_json::json;

use super::scene::{self, BULK, assert_evicted, assert_whole};
use crate::rig::request::Kind;
use crate::rig::world::World;

#[test]
fn a_copy_resumes_smaller_and_can_be_undone_and_the_original_is_untouched() {
    let world = scene::without_plugin();
    let (client, _) = scene::work(&world);
    let session = client.session();
    client.quit();
    let original = fs::read(world.transcript(&session)).unwrap();
    let copy = world.act(&["evict", &session], "copy");
    assert!(world.run(&["evict", &session]).ok().starts_with("Nothing to evict"));

    world.shell(&format!("{} -p fourth", copy.resume.unwrap()));
    assert_evicted(world.api.requests().last().unwrap());
    assert_evicted(&world.ask("fifth", &["--resume", &copy.session]));
    let undone = world.act(&["undo", &session], "copy").session;
    let whole = world.ask("sixth", &["--resume", &undone]);
    assert_whole(&whole);
    assert!(whole.contains("Done with fourth.") && whole.contains("Done with fifth."));
    assert!(fs::read(world.transcript(&session)).unwrap() == original);
    world.api.assert_no_model_call();
}

#[test]
fn a_running_client_without_the_mod_switches_to_the_copy() {
    let world = scene::without_plugin();
    let (client, _) = scene::work(&world);
    let copy = world.act(&["evict", &client.session()], "copy").session;
    client.submit(&format!("/resume {copy}"));
    client.terminal.wait_until("the copy", |_| client.session() == copy);
    assert_evicted(&client.say("fourth"));
    world.api.assert_no_model_call();
}

#[test]
fn the_copy_of_a_nearly_full_session_resumes_without_being_compacted() {
    const MODEL: &str = "claude-sonnet-4-6";
    let world = World::new();
    let mut script = world.script(MODEL);
    while script.context < 190_000 {
        script.prompt("Read on.").call("Bash", json!({"command": "cat log"}), &BULK.repeat(500)).reply("Read.");
    }
    let session = world.save(&mut script);
    let copy = world.act(&["evict", &session], "copy").session;
    let resumed = world.ask("Go on", &["--resume", &copy, "--model", MODEL]);
    assert!(resumed.composition().messages() < 20_000 && resumed.text().matches("Read on.").count() > 30);
    world.api.assert_no_model_call();

    world.headless("Go on", &["--resume", &session, "--model", MODEL]);
    assert!(!world.api.requests_of(Kind::Compaction).is_empty(), "the original is full enough to be compacted");
}
