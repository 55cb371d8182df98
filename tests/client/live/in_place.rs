//! Eviction in a running client.

use std::thread::sleep;
use std::time::Duration;

use super::scene::{self, BULK, assert_evicted, assert_whole};
use crate::rig::api::LOSSY_SUMMARY;
use crate::rig::client::Client;
use crate::rig::request::Kind;
use crate::rig::script::{Step, prompt};
use crate::rig::world::World;
use crate::terminal::{ENTER, ESC, UP};

#[test]
fn the_next_request_is_smaller_and_stays_so_after_a_resume() {
    let world = scene::installed();
    let (client, full) = scene::work(&world);
    let session = client.session();
    client.terminal.send("half typed");
    client.terminal.wait_for("half typed");
    assert_eq!(world.act(&["evict", &session], "live").session, session);
    assert!(world.run(&["evict", &session]).ok().starts_with("Nothing to evict"));
    world.act(&["undo", &session], "live");
    world.act(&["evict", &session], "live");

    let before = client.requests().len();
    client.terminal.send(ENTER);
    let slim = client.finish_turn(before);
    assert_evicted(&slim);
    assert!(slim.session() == session && slim.contains("half typed"));
    let saved = full.usage.context() - slim.usage.context();
    let measured = world.run(&["receipts", &session, "--json"]).json()[2]["measured_saving"].as_u64().unwrap();
    assert!(saved > 20_000 && measured.abs_diff(saved) < saved / 20, "saved {saved}, and the receipt says {measured}");

    client.quit();
    assert_evicted(&world.ask("again", &["--resume", &session]));
    world.api.assert_no_model_call();
}

#[test]
fn each_undo_takes_back_one_eviction_and_keeps_the_turns_made_since() {
    let world = scene::installed();
    let (client, _) = scene::work(&world);
    let session = client.session();
    world.act(&["evict", &session], "live");
    client.say(&prompt("fourth", &[Step::bash("seq 70000 71000")]));
    world.act(&["evict", &session], "live");
    let twice = client.say("fifth");
    assert_evicted(&twice);
    assert!(!twice.contains("70500"));

    world.act(&["undo", &session], "live");
    let once = client.say("sixth");
    assert_evicted(&once);
    assert!(once.contains("70500"));
    world.act(&["undo", &session], "live");
    let whole = client.say("seventh");
    assert_whole(&whole);
    assert!(whole.contains("70500") && whole.contains("Done with sixth."));
    assert_eq!(whole.text().matches("/compact").count(), 1, "the rows that our command leaves do not pile up");
    world.api.assert_no_model_call();
}

#[test]
fn a_compaction_and_its_undo_keep_the_users_words_and_instructions() {
    let world = scene::installed();
    let (client, _) = scene::work(&world);
    world.act(&["compact", &client.session()], "live");
    assert_evicted(&client.say("fourth"));
    world.act(&["undo", &client.session()], "live");
    assert_whole(&client.say("fifth"));
}

#[track_caller]
fn wait_until_applied(world: &World, client: &Client) {
    let receipts = || world.run(&["receipts", &client.session(), "--json"]).json();
    client.terminal.wait_until("the receipt", |_| receipts()[0]["state"] == "applied");
}

#[test]
fn during_a_turn_it_waits_for_the_end() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    let turn = client.start_turn(&prompt("slow", &[Step::bash("seq 70000 71000")]));
    assert!(world.run(&["evict", &session]).ok().starts_with("Waiting for the turn to end"));
    world.api.resume();
    assert!(client.finish_turn(turn).contains(BULK), "the turn itself is left alone");
    wait_until_applied(&world, &client);
    let next = client.say("next");
    assert!(!next.contains(BULK) && !next.contains("70500") && next.contains("Done with slow."));
    world.api.assert_no_model_call();
}

#[test]
fn after_an_interruption_it_is_applied_at_once_or_says_what_it_waits_for() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.start_turn("regretted");
    client.terminal.send(ESC);
    client.erase("regretted");
    world.api.resume();
    // Which of the two depends on the client's version.
    let said = world.run(&["evict", &session]).ok();
    println!("{said}");
    if !said.contains("in the running session") {
        assert!(said.starts_with("Waiting") && said.contains("such as /context"), "{said}");
        client.submit("/context");
    }
    wait_until_applied(&world, &client);
    let next = client.say("next");
    assert!(!next.contains(BULK) && !next.contains("regretted") && next.contains("Done with first."));
    world.api.assert_no_model_call();
}

#[test]
fn a_compact_that_the_user_types_stays_the_clients() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.submit("/compact");
    client.terminal.wait_for("Compacted");
    assert!(client.say(&prompt("second", &[Step::bash("seq 70000 71000")])).contains(LOSSY_SUMMARY));
    assert_eq!(world.run(&["receipts", &session, "--json"]).json(), serde_json::json!([]));

    world.act(&["evict", &session], "live");
    let next = client.say("third");
    assert!(next.contains(LOSSY_SUMMARY) && !next.contains("70500"));
    assert_eq!(world.api.requests_of(Kind::Compaction).len(), 1);
}

#[test]
fn e_and_u_are_pressed_in_the_real_interface() {
    let world = scene::installed();
    let (client, _) = scene::work(&world);
    let tui = world.tui(&[]);
    tui.wait_for("e frees");
    tui.send("e");
    tui.wait_until("the eviction", |screen| screen.contains("Evicted") && screen.contains("in the running session"));
    assert_evicted(&client.say("fourth"));
    tui.send("u");
    tui.wait_for("Put back");
    assert_whole(&client.say("fifth"));
    world.api.assert_no_model_call();
}

#[test]
fn what_the_user_has_rewound_stays_gone() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.say("regretted");
    client.submit("/rewind");
    for (shown, key) in [("❯ (current)", UP), ("  ❯ regretted", ENTER), ("❯ 1. Restore conversation", ENTER)] {
        client.terminal.wait_for(shown);
        // A dialog ignores keys for its first moments.
        sleep(Duration::from_millis(500));
        client.terminal.send(key);
    }
    client.erase("regretted");
    world.act(&["evict", &session], "live");
    let next = client.say(&prompt("second", &[Step::bash("seq 70000 71000")]));
    assert!(next.contains("Done with first.") && !next.contains(BULK) && !next.contains("regretted"));
    world.act(&["compact", &session], "live");
    assert!(!client.say("third").contains("regretted"));
}
