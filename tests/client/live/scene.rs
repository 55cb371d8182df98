//! A session with one of everything that an eviction must keep.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::rig::client::Client;
use crate::rig::request::Request;
use crate::rig::script::{Step, prompt};
use crate::rig::world::World;
use crate::terminal::poll;

pub const BULK: &str = "a line of the long log";
const WRITTEN: &str = "a line of the written file";
const TYPED: &str = "typed in mid-turn";
const ROOT_RULE: &str = "Run the tests before you commit.";
const NESTED_RULE: &str = "Logs are kept in UTC.";

/// Evictions in it keep no tool I/O.
pub fn without_plugin() -> World {
    let world = World::new();
    world.configure("[evict]\nkeep_tokens = 0\n");
    world
}

pub fn installed() -> World {
    let world = without_plugin();
    world.run(&["install"]).ok();
    world
}

/// The values of the `route` setting.
pub const ROUTES: [&str; 2] = ["switch", "in_place"];

pub fn installed_with(route: &str) -> World {
    let world = installed();
    world.configure(&format!("route = \"{route}\"\n[evict]\nkeep_tokens = 0\n"));
    world
}

pub fn receipts(world: &World, session: &str) -> Vec<Value> {
    serde_json::from_value(world.run(&["receipts", session, "--json"]).json()).unwrap()
}

/// Waits until a queued change has been applied.
#[track_caller]
pub fn wait_until_settled(world: &World, client: &Client) {
    client.terminal.wait_until("the receipt", |_| {
        receipts(world, &client.session()).last().is_some_and(|receipt| receipt["state"] == "applied")
    });
}

/// The client names a new session a moment before it has finished opening it.
#[track_caller]
pub fn wait_until_listening(world: &World, client: &Client) {
    client.terminal.wait_until("the plugin to serve the new session", |_| world.listeners(&client.session()) == 1);
    std::thread::sleep(std::time::Duration::from_millis(500));
    client.wait_until_idle();
}

/// A command that runs until [`open_gate`] is called, and says so with a file.
pub fn gate(world: &World, name: &str) -> Step {
    let [reached, open] = ["reached", "open"].map(|state| world.project.join(format!("{name}.{state}")));
    Step::bash(&format!("touch {reached:?}; until [ -e {open:?} ]; do sleep 0.05; done"))
}

/// Also waits until the transcript has caught up with the client.
#[track_caller]
pub fn wait_for_gate(world: &World, name: &str) {
    poll(|| world.project.join(format!("{name}.reached")).exists().then_some(())).expect("the gate is reached");
    let is_written = || {
        let files = walkdir::WalkDir::new(world.config.join("projects")).into_iter().flatten();
        let mut texts = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
        let is_call = |line: &str| line.contains(r#""role":"assistant""#) && line.contains(&format!("{name}.reached"));
        texts.any(|text| text.lines().any(is_call)).then_some(())
    };
    poll(is_written).expect("the call is in the transcript");
}

pub fn open_gate(world: &World, name: &str) {
    world.write(format!("{name}.open"), "");
}

/// One turn that reads the long log. Returns the session.
pub fn read_log(world: &World, client: &Client) -> String {
    assert!(client.say(&prompt("first", &[reading_the_log(world)])).contains(BULK));
    client.session()
}

pub fn reading_the_log(world: &World) -> Step {
    Step::read(&world.write("logs/server.log", format!("{BULK}\n").repeat(1900)))
}

pub fn reading_a_picture(world: &World) -> Step {
    let mut picture = resvg::tiny_skia::Pixmap::new(64, 64).unwrap();
    picture.fill(resvg::tiny_skia::Color::WHITE);
    Step::read(&world.write("picture.png", picture.encode_png().unwrap()))
}

/// Three turns: parallel calls under a nested CLAUDE.md, a message typed in mid-turn, and a bulky input.
pub fn work(world: &World) -> (Client<'_>, Arc<Request>) {
    world.write("CLAUDE.md", ROOT_RULE);
    world.write("logs/CLAUDE.md", NESTED_RULE);
    let client = world.client(&[]);
    let turn = client.start_turn(&prompt("first", &[Step::bash("echo small").and(reading_the_log(world))]));
    client.submit(TYPED);
    world.api.resume();
    client.finish_turn(turn);
    let file = json!({"file_path": world.project.join("out.txt"), "content": format!("{WRITTEN}\n").repeat(200)});
    world.api.queue([
        Step::call("Write", file).and(Step::bash("seq 6000")),
        Step::bash("seq 6001"),
        Step::say("Written."),
    ]);
    client.say("second");
    let last = client.say("third");
    assert_whole(&last);
    (client, last)
}

#[track_caller]
pub fn assert_whole(request: &Request) {
    assert!(request.contains(BULK) && request.contains(WRITTEN), "tool I/O is missing");
    assert_words_kept(request);
}

#[track_caller]
pub fn assert_evicted(request: &Request) {
    assert!(!request.contains(BULK) && !request.contains(WRITTEN), "tool I/O is still sent");
    assert_words_kept(request);
}

#[track_caller]
fn assert_words_kept(request: &Request) {
    let text = request.text();
    assert!(text.contains("first ;; CALL Bash"), "the first prompt is gone from:\n{text}");
    for words in ["Done with first.", "second", "Written.", "third", TYPED, ROOT_RULE, NESTED_RULE] {
        assert_eq!(text.lines().filter(|line| *line == words).count(), 1, "{words:?} must be there once in:\n{text}");
    }
}
