//! Killing the client, the binary or the plugin's child in the middle of a change.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use serde_json::json;

use super::relay::Relay;
use super::scene::{self, BULK, ROUTES};
use crate::rig::script::Step;
use crate::rig::world::World;
use crate::terminal::poll;

const TURNS: usize = 150;

/// The processes of this world's product whose command line has `word`.
fn processes(world: &World, word: &str) -> Vec<String> {
    let is_ours = |pid: &String| {
        let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        line.contains(word) && line.contains(world.data().to_str().unwrap())
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(is_ours)
        .collect()
}

/// Kills the client as soon as the change shows on the disk. Returns whether that cut the transcript short.
fn kill_inside_a_rewrite(route: &str, resumes_headless: bool) -> bool {
    let world = scene::installed();
    world.configure(&format!("route = \"{route}\"\n[memory]\nsummaries = \"local\"\n"));
    let mut script = world.script("claude-opus-5-6");
    for turn in 0..TURNS {
        script.prompt(&format!("Asked-{turn}.")).call("Bash", json!({"command": "cat log"}), &BULK.repeat(40));
        script.reply(&format!("Answered-{turn}. {}", "And so on. ".repeat(300)));
    }
    // The mock's own, lower count would look as if the client had dropped results.
    world.api.fix_usage(Some(json!({"input_tokens": script.context, "output_tokens": 1})));
    let session = world.save(&mut script);
    let client = world.client(&["--resume", &session]);
    client.say("Lastly");
    let mut transcript = File::open(world.transcript(&session)).unwrap();
    transcript.seek(SeekFrom::End(0)).unwrap();
    let has_copy = || {
        let files = fs::read_dir(world.transcript(&session).parent().unwrap()).unwrap().flatten();
        files.filter(|file| !file.path().is_dir()).count() > 1
    };
    let mut killer = world.command("/bin/sh", &["-c", &format!("read _; kill -KILL {}", client.terminal.pid())]);
    let mut killer = killer.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut added = Vec::new();
    let eviction = std::thread::scope(|scope| {
        let eviction = scope.spawn(|| world.run(&["evict", &session, "--keep=0"]));
        let deadline = Instant::now() + Duration::from_secs(60);
        while !has_copy() && memchr::memmem::find(&added, b"compact_boundary").is_none() {
            if eviction.is_finished() || Instant::now() > deadline {
                panic!("the change never reached the disk: {:?}", eviction.join().unwrap());
            }
            (&mut transcript).take(1 << 14).read_to_end(&mut added).unwrap();
        }
        drop(killer.stdin.take());
        eviction.join().unwrap()
    });
    killer.wait().unwrap();
    drop(client);
    transcript.read_to_end(&mut added).unwrap();
    let added = String::from_utf8_lossy(&added);
    let is_torn = added.contains("compact_boundary") && !added.contains("Done with Lastly.");
    assert!(!is_torn || eviction.code == Some(1), "success was reported for a torn rewrite: {eviction:?}");

    let flags = ["--resume", session.as_str()];
    let resumed = if resumes_headless { world.ask("Again", &flags) } else { world.client(&flags).say("Again") }.text();
    let said = (0..TURNS).flat_map(|turn| [format!("Asked-{turn}."), format!("Answered-{turn}.")]);
    for words in said.chain(["Done with Lastly.".to_owned()]) {
        assert_eq!(resumed.matches(&words).count(), 1, "{words} by {route}, torn: {is_torn}");
    }
    world.api.assert_no_model_call();
    is_torn
}

#[test]
fn a_client_killed_inside_a_rewrite_loses_no_turn() {
    for route in ROUTES {
        kill_inside_a_rewrite(route, false);
    }
}

fn kill_fifty_times(route: &str) {
    let torn = (0..50).filter(|kill| kill_inside_a_rewrite(route, kill % 5 == 4)).count();
    println!("{route}: {torn} of 50 kills cut the transcript short");
}

#[test]
#[ignore = "takes minutes"]
fn fifty_kills_inside_a_rewrite_in_place_lose_no_turn() {
    kill_fifty_times("in_place");
}

#[test]
#[ignore = "takes minutes"]
fn fifty_kills_inside_a_switch_lose_no_turn() {
    kill_fifty_times("switch");
}

#[test]
fn a_torn_rewrite_is_mended_before_the_next_request() {
    for resumed_by in ["terminal", "headless", "command"] {
        let world = scene::installed_with("in_place");
        let relay = Relay::new(&world);
        let (client, _) = scene::work(&world);
        let session = client.session();
        let (eviction, ()) = relay.evict_with(&session, "before settle", || {
            client.terminal.wait_until("the rows", |_| client.transcript().matches("Done with third.").count() > 1);
            client.signal("KILL");
            world.shell(&format!("kill -KILL {}; true", processes(&world, "bridge").join(" ")));
            let text = world.read_transcript(&session);
            let boundary = text.rfind("compact_boundary").unwrap();
            let cut = boundary + text[boundary..].find("Done with first.").unwrap();
            fs::write(world.transcript(&session), &text[..cut]).unwrap();
        });
        assert!(eviction.code == Some(1) && eviction.stderr.contains("Claude Code left the session"), "{eviction:?}");
        drop(client);
        let resumed = match resumed_by {
            "terminal" => world.client(&["--resume", &session]).say("again"),
            "headless" => world.ask("again", &["--resume", &session]),
            _ => world.ask("again", &["--resume", &world.act(&["evict", &session], "copy").session]),
        };
        scene::assert_whole(&resumed);
        world.api.assert_no_model_call();
    }
}

#[test]
fn a_client_that_dies_at_any_step_leaves_the_old_conversation_or_the_new_and_no_process() {
    for route in ROUTES {
        let world = scene::installed_with(route);
        let relay = Relay::new(&world);
        for point in ["after agenda", "before rewrite", "after rewrite", "before settle"] {
            let client = world.client(&[]);
            let session = scene::read_log(&world, &client);
            let (eviction, ()) = relay.evict_with(&session, point, || client.signal("KILL"));
            let is_confirmed = eviction.code == Some(0);
            assert!(is_confirmed || eviction.stderr.contains("left"), "{route}, {point}: {eviction:?}");
            drop(client);
            poll(|| processes(&world, "bridge").is_empty().then_some(())).expect("our processes end with the client");

            let resumed = world.ask("again", &["--resume", &session]);
            assert!(resumed.contains("first ;; CALL Read") && resumed.contains("Done with first."), "{route}, {point}");
            if !resumed.contains(BULK) {
                assert_eq!((route, point), ("in_place", "before settle"));
                let undone = world.act(&["undo", &session], "copy").session;
                assert!(world.ask("back", &["--resume", &undone]).contains(BULK));
            }
        }
        world.api.assert_no_model_call();
    }
}

#[test]
fn killing_the_binary_and_the_child_at_any_step_in_mid_turn_causes_no_summary() {
    let world = scene::installed();
    let relay = Relay::new(&world);
    for (round, point) in ["before agenda", "before rewrite", "after rewrite", "before settle"].into_iter().enumerate()
    {
        let (client, gate) = (world.client(&[]), format!("slow{round}"));
        let session = scene::read_log(&world, &client);
        world.api.queue([scene::gate(&world, &gate), Step::bash("echo \"<$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE>\"")]);
        let before = client.requests().len();
        client.submit("slow");
        scene::wait_for_gate(&world, &gate);
        std::thread::scope(|scope| {
            let evict = || {
                world.run(&["evict", &session]);
                scene::open_gate(&world, &gate);
            };
            let kill = || world.shell(&format!("kill -KILL {}; true", processes(&world, "bridge").join(" ")));
            relay.hold(point, || scope.spawn(evict), kill);
        });
        assert!(client.finish_turn(before).tool_results().last().unwrap().starts_with("<>"), "{point}");

        client.terminal.wait_until("a new child", |_| world.listeners(&client.session()) == 1);
        client.say(&crate::rig::script::prompt("more", &[Step::bash("seq 70000 71000")]));
        world.act(&["evict", &client.session()], "live");
        assert!(!client.say("next").contains("70500"), "{point}");
        client.quit();
        poll(|| processes(&world, "bridge").is_empty().then_some(())).expect("our processes end with the client");
    }
    world.api.assert_no_model_call();
}
