//! Where the client would not let us answer a compaction, we start none.

use serde_json::json;

use super::scene::{self, BULK};
use crate::rig::script::Step;
use crate::rig::world::World;

const MANAGED: [&str; 2] = ["--managed-settings", r#"{"permissions":{"deny":["WebFetch"]}}"#];

#[track_caller]
fn assert_a_copy_is_offered(world: &World, flags: &[&str], reason: &str) {
    let client = world.client(flags);
    let session = scene::read_log(world, &client);
    let outcome = world.act(&["evict", &session], "copy");
    assert!(outcome.note.as_ref().is_some_and(|note| note.contains(reason)), "{:?}", outcome.note);
    client.terminal.wait_until("doctor to know", |_| world.run(&["doctor"]).stdout.contains(reason));
    assert!(!world.ask("resumed", &["--resume", &outcome.session]).contains(BULK));
    assert!(client.say("next").contains(BULK) && client.session() == session, "the client is left alone");
    world.api.assert_no_model_call();
}

#[test]
fn with_managed_settings_the_user_gets_a_copy_and_the_reason() {
    for route in scene::ROUTES {
        assert_a_copy_is_offered(&scene::installed_with(route), &MANAGED, "managed settings");
    }
}

#[test]
fn with_compaction_disabled_the_user_gets_a_copy_and_the_reason() {
    let mut world = scene::installed();
    world.set_env("DISABLE_COMPACT", "1");
    assert_a_copy_is_offered(&world, &[], "DISABLE_COMPACT");
}

#[test]
fn with_hooks_disabled_the_user_gets_a_copy_and_the_reason() {
    let world = scene::installed();
    world.write(world.config.join("settings.json"), json!({"disableAllHooks": true}).to_string());
    assert_a_copy_is_offered(&world, &[], "disableAllHooks");
}

#[test]
fn with_managed_settings_neither_the_autopilot_nor_a_request_in_mid_turn_touches_the_client() {
    let world = scene::installed();
    world.run(&["autopilot", "on"]).ok();
    let client = world.client(&MANAGED);
    let session = scene::read_log(&world, &client);
    let idle_steps = (0..40).map(|_| Step::bash("printenv CLAUDE_AUTOCOMPACT_PCT_OVERRIDE || echo unset"));
    world.api.queue([scene::gate(&world, "slow")].into_iter().chain(idle_steps));
    let before = client.requests().len();
    client.submit("slow");
    scene::wait_for_gate(&world, "slow");
    let note = world.act(&["evict", &session], "queued").note.unwrap();
    assert!(note.contains("managed settings"), "{note}");
    scene::open_gate(&world, "slow");
    let last = client.finish_turn(before);
    assert!(last.contains(BULK) && last.tool_results()[2..].iter().all(|result| result.starts_with("unset")));
    client.terminal.wait_for("Go on with: /resume");
    assert!(client.say("next").contains(BULK));
    world.api.assert_no_model_call();
}
