//! The measurements in docs/plugin.md. They print figures, and assert only that each step worked.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::scene::ROUTES;
use crate::rig::client::Client;
use crate::rig::process;
use crate::rig::script::Step;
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
fn share_removed_in_a_running_client() {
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

fn quiet_world(has_plugin: bool) -> World {
    let world = World::new();
    world.configure("[memory]\nsummaries = \"local\"\n");
    if has_plugin {
        world.run(&["install"]).ok();
    }
    world
}

#[test]
#[ignore = "a measurement"]
fn time_to_evict() {
    for (route, tokens) in ROUTES.into_iter().flat_map(|route| [(route, 50_000), (route, 600_000)]) {
        let time = |_| {
            let mut world = quiet_world(true);
            world.configure(&format!("route = \"{route}\"\n[memory]\nsummaries = \"local\"\n"));
            let log = world.home.join("log");
            world.set_env("THROUGHLINE_LOG", &log);
            let client = resumed(&world, tokens);
            sleep(Duration::from_secs(1));
            let started = Instant::now();
            world.act(&["evict", &client.session()], "live");
            (millis(started.elapsed()), time_in_rewrite(&log))
        };
        let (whole, ours) = (0..5).map(time).unzip();
        println!("{route} at {tokens} tokens, ms\n  in all: {}\n  our part: {}", spread(whole), spread(ours));
    }
}

/// Reading the transcript, planning, storing, and making the copy or the rows.
fn time_in_rewrite(log: &Path) -> f64 {
    let log = fs::read_to_string(log).unwrap();
    let call = log.lines().find(|line| line.contains("call=\"rewrite\"")).unwrap();
    call.rsplit_once("micros=").unwrap().1.parse::<f64>().unwrap() / 1000.0
}

#[test]
#[ignore = "a measurement"]
fn time_that_the_plugin_costs() {
    let worlds = [false, true].map(quiet_world);
    worlds[1].run(&["autopilot", "on"]).ok();
    let clients = worlds.each_ref().map(|world| resumed(world, 50_000));
    let waits = |index: usize| {
        let (world, client) = (&worlds[index], &clients[index]);
        world.api.queue([Step::read(&world.write(uuid::Uuid::new_v4().to_string(), "a line"))]);
        let (before, pressed) = (client.requests().len(), client.submit("Go on"));
        let second = client.finish_turn(before).received;
        let first = client.requests()[before].received;
        sleep(Duration::from_millis(400));
        [millis(first - pressed), millis(second - first)]
    };
    let (without, with): (Vec<_>, Vec<_>) = (0..40).map(|_| (waits(0), waits(1))).unzip();
    for (place, what) in ["Enter to the first request", "one request to the next"].into_iter().enumerate() {
        let [without, with] = [&without, &with].map(|waits| spread(waits.iter().map(|wait| wait[place]).collect()));
        println!("{what}, ms\n  without the plugin: {without}\n  with it: {with}");
    }

    const IDLE: Duration = Duration::from_secs(40);
    sleep(IDLE / 2);
    let before = clients.each_ref().map(processor_time);
    sleep(IDLE);
    let [without, with] = [0, 1].map(|index| (processor_time(&clients[index]) - before[index]).div_duration_f64(IDLE));
    println!("idle client, percent of a core: {:.2} without the plugin, {:.2} with it", 100.0 * without, 100.0 * with);
}

#[test]
#[ignore = "a measurement"]
fn growth_on_disk() {
    let size = |world: &World| {
        let files = walkdir::WalkDir::new(world.config.join("projects")).into_iter().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() as f64 / 1e6
    };
    for route in [None, Some("switch"), Some("in_place")] {
        let world = quiet_world(route.is_some());
        world.configure(&format!("route = \"{}\"\n[memory]\nsummaries = \"local\"\n", route.unwrap_or("switch")));
        let client = world.client(&[]);
        for turn in 0..100 {
            world.api.queue([Step::bash(&format!("seq {turn}00000 {turn}01200"))]);
            client.say("Go on");
            if route.is_some() {
                world.act(&["evict", &client.session(), "--keep=0"], "live");
            }
        }
        println!("100 turns, each evicted by {route:?}: {:.1} MB", size(&world));
    }
}

/// With its children.
fn processor_time(client: &Client) -> Duration {
    let ticks = |process: fs::DirEntry| {
        let stat = fs::read_to_string(process.path().join("stat")).ok()?;
        let fields: Vec<&str> = stat.rsplit(')').next()?.split_whitespace().collect();
        let pid = client.terminal.pid().to_string();
        let is_its = process.file_name() == pid.as_str() || fields[1] == pid;
        is_its.then(|| fields[11..13].iter().map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>())
    };
    Duration::from_millis(10 * fs::read_dir("/proc").unwrap().flatten().filter_map(ticks).sum::<u64>())
}
