//! Six real clients in tmux, one of which needs the user.

use std::fs;

use serde_json::{Value, json};
use throughline_top::model::clock;

use crate::rig::process;
use crate::rig::script::Step;
use crate::rig::world::World;
use crate::terminal::{Terminal, poll};

fn tmux(world: &World, arguments: &[&str]) -> String {
    let socket = world.home.join("tmux");
    process::run(world.command("tmux", &["-u", "-S", socket.to_str().unwrap()]).args(arguments), "").ok()
}

fn type_into(world: &World, pane: &str, text: &str) {
    let shows = |text: &str| {
        poll(|| tmux(world, &["capture-pane", "-pJ", "-t", pane]).contains(text).then_some(())).expect(text)
    };
    shows("❯");
    tmux(world, &["send-keys", "-t", pane, "-l", text]);
    shows(&text[text.len() - 6..]);
    tmux(world, &["send-keys", "-t", pane, "Enter"]);
}

/// When the client says that it began to wait.
fn waiting_since(world: &World) -> i64 {
    let files =
        fs::read_dir(world.config.join("sessions")).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    let mut records = files.filter_map(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    records.find(|record| record["status"] == "waiting").unwrap()["statusUpdatedAt"].as_i64().unwrap()
}

#[test]
fn the_one_that_waits_is_marked_and_the_jump_key_lands_on_it() {
    let world = World::new();
    let socket = world.home.join("tmux");
    let attach = ["-u", "-S", socket.to_str().unwrap(), "new-session", "-s", "top", "throughline-top"];
    let terminal = Terminal::spawn(&world.command("tmux", &attach), 120, 40);
    terminal.wait_for("No sessions yet");
    let start = |number: usize| {
        let place = if number == 0 { ["new-session", "-s", "work"] } else { ["new-window", "-t", "work"] };
        let rest = ["-d", "-P", "-F", "#{pane_id}", "claude --permission-mode default; true"];
        let pane = tmux(&world, &[&place[..], &rest].concat()).trim().to_owned();
        type_into(&world, &pane, &format!("Task number {number}"));
        terminal.wait_for(&format!("○ {} idle", number + 1));
        pane
    };
    let panes: Vec<String> = (0..6).map(start).collect();

    let question = json!({"questions": [{"question": "Which port?", "header": "Port", "multiSelect": false,
        "options": [{"label": "80", "description": "Plain"}, {"label": "443", "description": "Secure"}]}]});
    for (pane, step, what_for) in [
        (&panes[3], Step::bash("rm -rf build"), "permission for Bash rm -rf build"),
        (&panes[1], Step::call("AskUserQuestion", question), "an answer: Which port?"),
        (&panes[4], Step::bash("rm -rf cache"), "permission for Bash rm -rf cache"),
    ] {
        world.api.queue([step]);
        type_into(&world, pane, "Tidy it all up");
        terminal.wait_for("◆ waiting");
        println!("marked after {} ms", clock::now() - waiting_since(&world));
        terminal.wait_for(what_for);
        terminal.send("J");
        let shown = || tmux(&world, &["list-clients", "-F", "#{pane_id}"]);
        poll(|| (shown().trim() == pane).then_some(())).expect("the user's tmux shows that pane");
        tmux(&world, &["send-keys", "-t", pane, "Escape", ";", "switch-client", "-t", "top"]);
        terminal.wait_for("○ 6 idle");
    }
    tmux(&world, &["kill-server"]);
}
