//! A change in mid-turn, which is applied before the next request.

use std::sync::Arc;

use super::scene::{self, BULK};
use crate::rig::client::Client;
use crate::rig::request::{Kind, Request};
use crate::rig::script::Step;
use crate::rig::world::World;

const THRESHOLD: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";

/// Reads the log, waits at a gate while `meanwhile` runs, and goes on with `then`. Returns the requests after the gate.
fn turn(world: &World, client: &Client, then: &[Step], meanwhile: impl FnOnce()) -> Vec<Arc<Request>> {
    let before = client.requests().len();
    world
        .api
        .queue([scene::reading_the_log(world), scene::gate(world, "slow")].into_iter().chain(then.iter().cloned()));
    client.submit("slow");
    scene::wait_for_gate(world, "slow");
    meanwhile();
    let at_gate = client.requests().len();
    scene::open_gate(world, "slow");
    client.finish_turn(before);
    client.requests().split_off(at_gate).into_iter().filter(|request| request.kind == Kind::Conversation).collect()
}

#[test]
fn the_very_next_request_is_smaller_and_the_users_own_threshold_comes_back() {
    for own in [None, Some("90")] {
        let mut world = scene::installed();
        own.into_iter().for_each(|value| world.set_env(THRESHOLD, value));
        let client = world.client(&[]);
        let show = Step::bash(&format!("echo \"<${THRESHOLD}>\""));
        let requests = turn(&world, &client, &[show], || drop(world.act(&["evict", &client.session()], "queued")));
        assert!(!requests[0].contains(BULK));
        assert!(requests[1].tool_results().last().unwrap().starts_with(&format!("<{}>", own.unwrap_or_default())));
        scene::wait_until_settled(&world, &client);
        world.api.assert_no_model_call();
    }
}

#[test]
fn undo_cancels_a_change_that_waits_and_leaves_the_one_before() {
    let world = scene::installed();
    let client = world.client(&[]);
    world.api.queue([Step::bash("seq 70000 71000")]);
    client.say("first");
    let session = world.act(&["evict", &client.session()], "live").session;
    let requests = turn(&world, &client, &[], || {
        world.act(&["evict", &session], "queued");
        assert!(world.run(&["undo", &session]).ok().contains("cancelled"));
    });
    assert!(requests[0].contains(BULK) && !requests[0].contains("70500"));
    assert_eq!(scene::receipts(&world, &session).len(), 1);
}

#[test]
fn a_change_asked_for_at_every_step_never_trips_the_thrashing_breaker() {
    let world = scene::installed();
    let client = world.client(&[]);
    let step = |number: u32| {
        Step::bash(&format!("seq {number}0000 {number}1000; throughline-top evict $CLAUDE_CODE_SESSION_ID >/dev/null"))
    };
    world.api.queue((1..=12).map(step).chain([Step::say("All done.")]));
    let last = client.say("Work through it");
    assert!(last.contains("121000") && !last.contains("10500"), "the turn runs to its end, and is evicted from");
    world.api.assert_no_model_call();
}

#[test]
fn on_a_model_that_thinks_manually_it_waits_for_the_end_and_says_so() {
    let world = scene::installed();
    let client = world.client(&["--model", "claude-haiku-4-5"]);
    let requests = turn(&world, &client, &[Step::bash("true")], || {
        let note = world.act(&["evict", &client.session()], "queued").note.unwrap();
        assert!(note.contains("waits for the turn to end") && note.contains("thinking"), "{note}");
    });
    assert!(requests.iter().all(|request| request.contains(BULK)));
    scene::wait_until_settled(&world, &client);
    assert!(!client.say("next").contains(BULK));
    world.api.assert_no_model_call();
}

#[test]
fn with_automatic_compaction_off_it_waits_for_the_end() {
    let mut world = scene::installed();
    world.set_env("DISABLE_AUTO_COMPACT", "1");
    let client = world.client(&[]);
    let show = Step::bash(&format!("echo \"<${THRESHOLD}>\""));
    let requests = turn(&world, &client, &[show], || drop(world.act(&["evict", &client.session()], "queued")));
    assert!(requests[1].contains(BULK) && requests[1].tool_results().last().unwrap().starts_with("<>"));
    scene::wait_until_settled(&world, &client);
    assert!(!client.say("next").contains(BULK));
    world.api.assert_no_model_call();
}

#[test]
fn an_image_pasted_in_mid_turn_stays_and_the_rest_is_evicted() {
    let world = scene::installed();
    let client = world.client(&[]);
    scene::reading_a_picture(&world);
    let evict = Step::bash("sleep 0.5; throughline-top evict $CLAUDE_CODE_SESSION_ID");
    let requests = turn(&world, &client, &[Step::bash("true"), evict], || {
        client.paste_image(&world.project.join("picture.png"));
        client.submit(" look at this");
    });
    let last = requests.last().unwrap();
    assert!(!last.contains(BULK) && last.text().matches("look at this").count() == 1, "{}", last.text());
    assert_eq!(last.body.to_string().matches("image/png").count(), 1);
    world.api.assert_no_model_call();
}
