//! The measurements in docs/plugin.md. They print figures, and assert only that each step worked.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::rig::client::Client;
use crate::rig::process;
use crate::rig::world::{World, path_from_env};

const LONG_SESSION_REQUESTS: usize = 100;

fn spread(mut values: Vec<f64>) -> String {
    values.sort_by(f64::total_cmp);
    let count = values.len();
    let median = (values[(count - 1) / 2] + values[count / 2]) / 2.0;
    format!("median {median:.1}, from {:.1} to {:.1}, n = {count}", values[0], values[count - 1])
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// Each with a flag for the model of its last response: the client sends thinking only to the model that wrote it.
fn long_sessions(folder: &Path) -> Vec<(PathBuf, String)> {
    let files = walkdir::WalkDir::new(folder.join("projects")).min_depth(2).max_depth(2).sort_by_file_name();
    let long = |path: PathBuf| {
        let text = fs::read_to_string(&path).ok()?;
        let records = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let messages = records.filter(|record| record["isSidechain"] != true).map(|record| record["message"].clone());
        let responses: Vec<Value> =
            messages.filter(|message| message["usage"].is_object() && message["model"] != "<synthetic>").collect();
        let requests: HashSet<&Value> = responses.iter().map(|response| &response["id"]).collect();
        let model = format!("--model={}[1m]", responses.last()?["model"].as_str()?);
        (requests.len() >= LONG_SESSION_REQUESTS).then_some((path, model))
    };
    files.into_iter().filter_map(|file| long(file.unwrap().into_path())).collect()
}

fn world_with(transcript: &Path) -> (World, &str) {
    let mut world = quiet_world(false);
    world.set_env("DISABLE_AUTO_COMPACT", "1");
    world.api.set_window(u64::MAX);
    let session = transcript.file_stem().unwrap().to_str().unwrap();
    world.write(world.transcript(session), fs::read(transcript).unwrap());
    (world, session)
}

/// `measure` gets an action, a session and the flag for its model. It returns the message tokens sent before the
/// action and after it.
fn print_shares(measure: impl Fn(&World, &str, &str, &str) -> (u64, u64)) {
    let folder = path_from_env("THROUGHLINE_TRANSCRIPTS").expect("THROUGHLINE_TRANSCRIPTS names a config folder");
    let mut sessions = long_sessions(&folder);
    sessions.retain(|(path, model)| {
        let (world, session) = world_with(path);
        process::run(&mut world.client_command(&["-p", "--resume", session, model]), "Go on");
        let refusal = world.api.requests().pop().unwrap().refusal.clone();
        refusal.inspect(|why| println!("{session} is left out, because it is refused as it is: {why}")).is_none()
    });
    for action in ["evict", "compact"] {
        let share = |(path, model): &(PathBuf, String)| {
            let (world, session) = world_with(path);
            let (before, after) = measure(&world, action, session, model);
            println!("{action} {session}: {before} -> {after}");
            100.0 - 100.0 * after as f64 / before as f64
        };
        println!("{action}, percent removed: {}", spread(sessions.iter().map(share).collect()));
    }
}

#[test]
#[ignore = "a measurement"]
fn share_removed_by_a_copy() {
    print_shares(|world, action, session, model| {
        let sent = |session: &str| world.ask("Go on", &["--resume", session, model]).composition().messages();
        let copy = world.act(&[action, session], "copy").session;
        (sent(session), sent(&copy))
    });
}

#[test]
#[ignore = "a measurement"]
fn share_removed_in_place() {
    print_shares(|world, action, session, model| {
        world.run(&["install"]).ok();
        let client = world.client(&["--resume", session, model]);
        let before = client.say("Go on").composition().messages();
        let session = world.act(&[action, session], "live").session;
        let slim = client.say("Go on");
        client.quit();
        let resumed = world.ask("Go on", &["--resume", &session, model]);
        assert!(resumed.blocks("tool_use") == slim.blocks("tool_use"), "a resume sends other calls");
        println!("on resume: {}", resumed.composition().messages());
        (before, slim.composition().messages())
    });
}

/// A client on a session of `tokens`, each turn of which has two calls.
fn resumed(world: &World, tokens: u64) -> Client<'_> {
    let mut script = world.script("claude-opus-4-7");
    while script.context < tokens {
        script.prompt("Check the next part.");
        for _ in 0..2 {
            let output: String = (0..60).map(|_| format!("{}\n", uuid::Uuid::new_v4())).collect();
            script.calls(100, &[("Bash", json!({"command": "cat ids"}), output.into())]);
        }
        script.reply("That part is fine.");
    }
    // The mock's own, lower count would look as if the client had dropped results.
    world.api.fix_usage(Some(json!({"input_tokens": script.context, "output_tokens": 1})));
    let client = world.client(&["--resume", &world.save(&mut script), "--model=claude-opus-4-7"]);
    client.say("Go on");
    client
}

fn quiet_world(has_mod: bool) -> World {
    let world = World::new();
    world.configure("[memory]\nsummaries = \"local\"\n");
    if has_mod {
        world.run(&["install"]).ok();
    }
    world
}

#[test]
#[ignore = "a measurement"]
fn time_to_evict() {
    for tokens in [50_000, 600_000] {
        let time = |_| {
            let world = quiet_world(true);
            let client = resumed(&world, tokens);
            sleep(Duration::from_secs(2));
            let started = Instant::now();
            world.act(&["evict", &client.session()], "live");
            millis(started.elapsed())
        };
        println!("evict at {tokens} tokens, ms: {}", spread((0..7).map(time).collect()));
    }
}

#[test]
#[ignore = "a measurement"]
fn time_that_the_mod_costs() {
    let worlds = [false, true].map(quiet_world);
    let clients = worlds.each_ref().map(|world| resumed(world, 50_000));
    let wait = |client: &Client| {
        let (before, pressed) = (client.requests().len(), client.submit("Go on"));
        let wait = client.finish_turn(before).received - pressed;
        sleep(Duration::from_millis(300));
        millis(wait)
    };
    let (without, with) = (0..50).map(|_| (wait(&clients[0]), wait(&clients[1]))).unzip();
    println!("Enter to request, ms\n  without the mod: {}\n  with it: {}", spread(without), spread(with));

    const IDLE: Duration = Duration::from_secs(30);
    sleep(IDLE / 3);
    let before = clients.each_ref().map(processor_time);
    sleep(IDLE);
    let [without, with] = [0, 1].map(|index| (processor_time(&clients[index]) - before[index]).div_duration_f64(IDLE));
    println!("idle client, percent of a core: {:.1} without the mod, {:.1} with it", 100.0 * without, 100.0 * with);
}

fn processor_time(client: &Client) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", client.terminal.pid())).unwrap();
    let user_and_system = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(2);
    Duration::from_millis(10 * user_and_system.map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
}
