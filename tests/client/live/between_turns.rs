//! Changing an idle client, by either route.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::scene::{self, BULK, ROUTES, assert_evicted, assert_whole};
use crate::rig::api::LOSSY_SUMMARY;
use crate::rig::request::Kind;
use crate::rig::script::{Step, prompt};
use crate::rig::world::OLDEST_WITH_MODS;
use crate::terminal::{ENTER, ESC, UP};

#[test]
fn the_next_request_is_smaller_and_stays_so_after_a_resume() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let (client, full) = scene::work(&world);
        let session = client.session();
        client.terminal.send("half typed");
        client.terminal.wait_for("half typed");
        assert_eq!(world.act(&["evict", &session], "live").session == session, route == "in_place");
        assert!(world.run(&["evict", &session]).ok().starts_with("Nothing to evict"));
        world.act(&["undo", &session], "live");
        let session = world.act(&["evict", &session], "live").session;

        let before = client.requests().len();
        client.terminal.send(ENTER);
        let slim = client.finish_turn(before);
        assert_evicted(&slim);
        assert!(slim.session() == session && slim.contains("half typed"));
        let saved = full.usage.context() - slim.usage.context();
        let measured = world.run(&["receipts", &session, "--json"]).json()[2]["measured_saving"].as_u64().unwrap();
        assert!(
            saved > 20_000 && measured.abs_diff(saved) < saved / 20,
            "saved {saved}, and the receipt says {measured}"
        );

        client.quit();
        assert_evicted(&world.ask("again", &["--resume", &session]));
        world.api.assert_no_model_call();
    }
}

#[test]
fn each_undo_takes_back_one_eviction_and_keeps_the_turns_made_since() {
    for route in ROUTES {
        let world = scene::installed_with(route);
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
        assert_eq!(
            whole.text().matches("/compact").count(),
            usize::from(route == "in_place"),
            "the rows that our command leaves do not pile up"
        );
        world.api.assert_no_model_call();
    }
}

#[test]
fn a_compaction_and_its_undo_keep_the_users_words_and_instructions() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let (client, _) = scene::work(&world);
        world.act(&["compact", &client.session()], "live");
        assert_evicted(&client.say("fourth"));
        world.act(&["undo", &client.session()], "live");
        assert_whole(&client.say("fifth"));
    }
}

#[test]
fn after_an_interruption_the_very_next_request_is_smaller() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        client.start_turn("regretted");
        client.terminal.send(ESC);
        client.erase("regretted");
        world.api.resume();
        world.run(&["evict", &session]).ok();
        let next = client.say("next");
        assert!(!next.contains(BULK) && !next.contains("regretted") && next.contains("Done with first."), "{route}");
        world.api.assert_no_model_call();
    }
}

#[test]
fn the_users_start_up_hook_is_heard_once_and_its_prompt_hook_can_be_evicted() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
        let hooks =
            json!({"SessionStart": hook("echo started $(date +%N)"), "UserPromptSubmit": hook("seq 70000 70900")});
        world.write(world.config.join("settings.json"), json!({"hooks": hooks}).to_string());
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        let items = world.run(&["inspect", &session, "--json"]).json()["items"].clone();
        let is_prompt_hook = |item: &&Value| item["label"] == "UserPromptSubmit";
        let marked = items.as_array().unwrap().iter().find(is_prompt_hook).unwrap()["id"].as_str().unwrap();
        for command in [&["evict"][..], &["undo"], &["compact"], &["undo"], &["evict"], &["evict", "--item", marked]] {
            world.act(&[command, &[&session]].concat(), "live");
        }
        let next = client.say("next").text();
        assert_eq!(
            (next.matches("success: started").count(), next.matches("70500").count()),
            (1, 1),
            "{route}: {next}"
        );
    }
}

#[test]
fn the_screen_shows_the_conversation_once_and_one_line_of_ours() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        world.act(&["compact", &session], "live");
        client.terminal.wait_for("/unevict takes it back");
        client.say("second");
        let screen = client.terminal.wait_for("Done with second.");
        let shown = ["Done with first.", "<throughline-", "throughline-top: Compacted"]
            .map(|text| screen.matches(text).count());
        // Before 2.1.358 a plugin cannot tell the rows that were written again from the first ones.
        let replies = if route == "in_place" && world.shell("claude --version").contains(OLDEST_WITH_MODS) {
            1..=2
        } else {
            1..=1
        };
        assert!(replies.contains(&shown[0]) && shown[1..] == [0, 1], "{route}:\n{screen}");
    }
}

#[test]
fn the_commands_inside_the_client_need_no_pane() {
    let world = scene::installed();
    let client = world.client(&[]);
    scene::read_log(&world, &client);
    for (command, line, is_whole) in
        [("/evict", "Evicted", false), ("/unevict", "Put back", true), ("/slim", "Compacted", false)]
    {
        client.submit(command);
        client.terminal.wait_for(&format!("throughline-top: {line}"));
        assert_eq!(client.say("next").contains(BULK), is_whole, "{command}");
    }
    world.api.assert_no_model_call();
}

#[test]
fn a_second_client_that_opens_and_leaves_the_session_changes_nothing() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    let second = world.client(&["--resume", &session]);
    second.terminal.wait_until("both to listen", |_| world.listeners(&session) == 2);
    second.quit();
    world.act(&["evict", &session], "live");
    assert!(!client.say("next").contains(BULK));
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
    for route in ROUTES {
        let world = scene::installed_with(route);
        let client = world.client(&[]);
        let session = scene::read_log(&world, &client);
        client.say("regretted");
        client.submit("/rewind");
        for (shown, key) in [("❯ (current)", UP), ("  ❯ regretted", ENTER), ("❯ 1. Restore conversation", ENTER)]
        {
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
}
