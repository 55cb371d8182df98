//! A session with one of everything that an eviction must keep.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::rig::client::Client;
use crate::rig::request::Request;
use crate::rig::script::{Step, prompt};
use crate::rig::world::World;

pub const BULK: &str = "a line of the long log";
pub const WRITTEN: &str = "a line of the written file";
const TYPED: &str = "typed in mid-turn";
const ROOT_RULE: &str = "Run the tests before you commit.";
const NESTED_RULE: &str = "Logs are kept in UTC.";

pub fn installed() -> World {
    let world = World::new();
    world.write("CLAUDE.md", ROOT_RULE);
    world.run(&["install"]).ok();
    world
}

/// Three turns: parallel calls under a nested CLAUDE.md, a message typed in mid-turn, and a bulky input.
pub fn work(world: &World, client: &Client) -> Arc<Request> {
    world.write("logs/CLAUDE.md", NESTED_RULE);
    let log = world.write("logs/server.log", format!("{BULK}\n").repeat(1900));
    let before = client.requests().len();
    world.api.pause();
    client.submit(&prompt("first", &[Step::bash("echo small").and(Step::read(&log))]));
    client.wait_for_request(before);
    client.submit(TYPED);
    world.api.resume();
    client.finish_turn(before);
    let file = json!({"file_path": world.project.join("out.txt"), "content": format!("{WRITTEN}\n").repeat(200)});
    world.api.queue([
        Step::call("Write", file).and(Step::bash("seq 6000")),
        Step::bash("seq 6001"),
        Step::say("Written."),
    ]);
    client.say("second");
    let last = client.say("third");
    assert!(last.contains(BULK) && last.contains(WRITTEN));
    assert_words_kept(&last);
    last
}

#[track_caller]
pub fn assert_words_kept(request: &Request) {
    let text = request.text();
    for words in ["first ;;", "Written.", "second", "third"] {
        assert!(text.contains(words), "{words:?} is gone from:\n{text}");
    }
    for words in [TYPED, ROOT_RULE, NESTED_RULE] {
        assert_eq!(text.lines().filter(|line| *line == words).count(), 1, "{words:?} must be there once in:\n{text}");
    }
}

#[track_caller]
pub fn assert_evicted(request: &Request) {
    assert!(!request.contains(BULK), "the log is still sent:\n{}", request.text());
    assert_words_kept(request);
}

/// Runs `evict`, `compact` or `undo`, which must take `route`.
#[track_caller]
pub fn act(world: &World, command: &[&str], route: &str) -> Value {
    let outcome = world.run(&[command, &["--json"]].concat()).json();
    assert_eq!(outcome["route"], route, "{outcome:#}");
    outcome
}
