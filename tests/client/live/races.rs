//! What happens at an awkward moment, and that nothing happens at an idle one.

use std::thread::sleep;
use std::time::Duration;

use super::relay::Relay;
use super::scene::{self, BULK, ROUTES};

/// Long enough for the plugin to have done whatever it was about to.
const QUIET_SPELL: Duration = Duration::from_secs(1);

#[test]
fn a_prompt_sent_at_the_same_instant_is_answered_and_kept() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let relay = Relay::new(&world);
        for point in ["after agenda", "before rewrite", "after rewrite", "before settle"] {
            let client = world.client(&[]);
            let session = scene::read_log(&world, &client);
            let before = client.requests().len();
            let (eviction, _) = relay.evict_with(&session, point, || client.submit("sudden"));
            eviction.ok();
            client.finish_turn(before);
            scene::wait_until_settled(&world, &client);
            let next = client.say("next");
            assert!(!next.contains(BULK) && next.contains("Done with first."), "{route}, {point}");
            let sudden = next.text().lines().filter(|line| line.contains("sudden")).count();
            assert_eq!(sudden, 2, "{route}, {point}: {}", next.text());
        }
        world.api.assert_no_model_call();
    }
}

#[test]
fn a_request_that_a_dead_client_left_is_never_applied() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.start_turn("slow");
    world.act(&["evict", &session], "queued");

    client.signal("KILL");
    drop(client);
    world.api.resume();

    let client = world.client(&["--resume", &session]);
    sleep(QUIET_SPELL);
    assert!(client.say("again").contains(BULK));
    assert_eq!(world.run(&["receipts", &session, "--json"]).json(), serde_json::json!([]));
}

#[test]
fn a_request_that_a_stopped_client_did_not_notice_is_never_applied() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.signal("STOP");
    world.act(&["evict", &session], "copy");
    client.signal("CONT");
    sleep(QUIET_SPELL);
    assert!(client.say("again").contains(BULK));
}

#[test]
fn a_second_clear_during_the_hand_off_gives_a_blank_slate() {
    let world = scene::installed();
    let relay = Relay::new(&world);
    let client = world.client(&[]);
    client.say("first");
    relay.hold("after handoff", || client.clear(), || client.clear());
    sleep(QUIET_SPELL);
    assert!(!client.say("afresh").contains("Done with first."));
}

#[test]
fn the_plugin_starts_one_process_for_a_turn_and_none_while_idle() {
    let world = scene::installed();
    let relay = Relay::new(&world);
    let client = world.client(&[]);
    client.say("first");
    sleep(QUIET_SPELL);
    let before = relay.log().len();
    client.say("second");
    client.terminal.wait_until("the check", |_| relay.log().len() >= before + 2);
    sleep(2 * QUIET_SPELL);
    assert_eq!(relay.log()[before..], ["before check", "after check"]);
}
