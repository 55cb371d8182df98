//! Compaction, `/clear` and summary calls, with the real client.

mod clearing;
mod compacting;
mod summaries;

use std::ops::RangeInclusive;

use crate::rig::client::Client;
use crate::rig::request::Request;
use crate::rig::script::Step;
use crate::rig::world::World;

/// With the plugin, and no summary calls.
fn installed(world: World) -> World {
    world.configure("[memory]\nsummaries = \"local\"\n");
    world.run(&["install"]).ok();
    world
}

fn asked(turn: usize) -> String {
    format!("Prompt-{turn} {}please.", "check \"naïve\" paths, ".repeat(12))
}

fn answered(turn: usize) -> String {
    format!("Reply-{turn}:\n{}\ndone.", "- the `naïve` path  holds\n".repeat(62))
}

fn secret(turn: usize) -> String {
    format!("tool-output-of-turn-{turn}.")
}

/// Turns of about 2,500 tokens each, four fifths of them tool I/O.
fn work(world: &World, client: &Client, turns: RangeInclusive<usize>) -> std::sync::Arc<Request> {
    let take = |turn: usize| {
        let file = world.write(
            format!("part{turn}.txt"),
            format!("{}\n{}", secret(turn), format!("{}\n", "data ".repeat(20)).repeat(76)),
        );
        world.api.queue([Step::read(&file), Step::say(&answered(turn))]);
        client.say(&asked(turn))
    };
    turns.map(take).last().unwrap()
}

/// A stopped session with the same words, written without the client, which is far quicker.
fn past_session(world: &World, turns: usize) -> String {
    let mut script = world.script("claude-opus-4-7");
    for turn in 1..=turns {
        let input = serde_json::json!({"command": format!("cat part{turn}.txt")});
        script.prompt(&asked(turn)).call("Bash", input, &secret(turn).repeat(100)).reply(&answered(turn));
    }
    world.save(&mut script)
}

/// The turns whose prompt and reply the request holds to the character.
fn verbatim(request: &Request) -> Vec<usize> {
    let text = request.text();
    (1..=60).filter(|turn| text.contains(&asked(*turn)) && text.contains(&answered(*turn))).collect()
}

fn has_tool_output(request: &Request) -> bool {
    request.contains("tool-output-of-turn-")
}
