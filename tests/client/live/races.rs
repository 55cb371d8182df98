//! What happens at an awkward moment, and that nothing happens at an idle one.

use std::thread::sleep;
use std::time::Duration;

use super::relay::Relay;
use super::scene::{self, BULK};

/// Ten of the mod's looks at its mailbox.
const QUIET_SPELL: Duration = Duration::from_secs(1);

#[test]
fn a_client_that_dies_in_mid_eviction_leaves_the_old_conversation_or_the_new() {
    let world = scene::installed();
    let relay = Relay::new(&world);
    for point in ["before rewrite", "after rewrite", "before settle"] {
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        let (eviction, ()) = relay.evict_with(&session, point, || client.signal("KILL"));
        let is_confirmed = eviction.code == Some(0);
        assert!(is_confirmed || eviction.stderr.contains("Claude Code left the session"), "{point}: {eviction:?}");

        let resumed = world.ask("again", &["--resume", &session]);
        assert!(resumed.contains("first ;; CALL Read") && resumed.contains("Done with first."), "{point}");
        assert!(resumed.contains(BULK) || point == "before settle", "{point}");
        if !resumed.contains(BULK) {
            let undone = world.act(&["undo", &session], "copy").session;
            assert!(world.ask("back", &["--resume", &undone]).contains(BULK));
        }
    }
    world.api.assert_no_model_call();
}

#[test]
fn a_prompt_sent_at_the_same_instant_is_answered_and_kept() {
    let world = scene::installed();
    let relay = Relay::new(&world);
    for point in ["after claim", "before rewrite", "after rewrite", "before settle"] {
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        let before = client.requests().len();
        let (eviction, _) = relay.evict_with(&session, point, || client.submit("sudden"));
        assert!(eviction.ok().starts_with("Evicted"), "{point}");
        client.finish_turn(before);
        let next = client.say("next");
        assert!(!next.contains(BULK) && next.contains("Done with first."), "{point}");
        assert_eq!(next.text().lines().filter(|line| line.contains("sudden")).count(), 2, "{point}: {}", next.text());
    }
    world.api.assert_no_model_call();
}

#[test]
fn a_request_that_a_dead_client_left_is_never_applied() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    client.start_turn("slow");
    world.act(&["evict", &session], "queued");

    client.signal("STOP");
    let request = world.mailbox_file(&session, "request");
    let killed_asker =
        format!("throughline-top evict {session} & until [ -e {request:?} ]; do sleep 0.02; done; kill $!");
    world.shell(&killed_asker);
    client.signal("KILL");
    drop(client);
    world.api.resume();
    assert!(request.exists());

    let client = world.client(&["--resume", &session]);
    client.terminal.wait_until("the request to be thrown away", |_| !request.exists());
    sleep(QUIET_SPELL);
    assert!(client.say("again").contains(BULK));
    assert_eq!(world.run(&["receipts", &session, "--json"]).json(), serde_json::json!([]));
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
fn the_mod_starts_one_process_for_a_turn_and_none_while_idle() {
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
