//! The calls that write lines and rolling summaries.

use super::*;
use crate::rig::api::SideReply;
use crate::rig::request::Kind;
use crate::rig::world::WITHOUT_MODS;

fn lines_are_written_lazily_and_once(world: &World) {
    world.run(&["install"]).ok();
    world.api.on_side_request(|_| {
        SideReply::Text("Checked the paths.\nFACT: check naïve paths\nFACT: obey the file".into())
    });
    let session = past_session(world, 19);
    let client = world.client(&["--resume", &session]);
    let facts = || world.run(&["facts", "--json"]).json();
    client.say("Turn twenty");
    let short = world.api.requests_of(Kind::Side).len();
    client.say("Turn twenty-one");
    client.terminal.wait_until("the first line", |_| facts()[0].is_object());
    client.say("Turn twenty-two");
    client.terminal.wait_until("the second line", |_| {
        let spent = world.run(&["memory", &session, "--json"]).json();
        spent["lines"].as_array().unwrap().iter().filter(|line| line["by_model"] == true).count() == 2
            && spent["summary_cost_usd"].as_f64() > Some(0.0)
    });
    client.quit();

    let calls = world.api.requests_of(Kind::Side);
    assert_eq!((short, calls.len()), (0, 2));
    for (turn, call) in (1..).zip(&calls) {
        assert!(call.model().contains("haiku") && call.contains(&asked(turn)) && !has_tool_output(call));
    }
    let facts = facts();
    assert_eq!((&facts[0]["text"], &facts[0]["turn"]), (&"check naïve paths".into(), &1.into()));
    assert!(facts[1].is_null(), "a fact must be in the user's words");
    assert_eq!(world.run(&["sessions", "--all", "--json"]).json().as_array().unwrap().len(), 1);

    let copy = world.run(&["compact", &session, "--json"]).json();
    let resumed = world.ask("Go on", &["--resume", copy["session"].as_str().unwrap()]);
    assert!(
        resumed.contains("1. Checked the paths.\n2. Checked the paths.\n") && resumed.contains("- check naïve paths")
    );
}

#[test]
fn the_mod_writes_lines_lazily_and_once() {
    lines_are_written_lazily_and_once(&World::new());
}

#[test]
fn hooks_write_lines_lazily_and_once() {
    lines_are_written_lazily_and_once(&World::with_client(WITHOUT_MODS));
}

#[test]
fn compacting_does_not_wait_for_a_line_that_never_comes() {
    let world = World::new();
    world.run(&["install"]).ok();
    world.api.on_side_request(|_| SideReply::Hang);
    let client = world.client(&["--resume", &past_session(&world, 22)]);
    client.say("Go on");
    client.terminal.wait_until("a summary call", |_| !world.api.requests_of(Kind::Side).is_empty());
    world.act(&["compact", &client.session()], "live");
    assert!(client.say("Go on").contains("3. Prompt-3 "));
}

#[test]
fn a_long_rolling_summary_is_shortened_and_a_failure_falls_back_to_window() {
    let world = World::new();
    let compact = || world.run(&["compact", &past_session(&world, 24), "--strategy", "summary", "--json"]).json();
    let resumed = |outcome: &serde_json::Value| world.ask("Go on", &["--resume", outcome["session"].as_str().unwrap()]);
    world.api.on_side_request(|call| {
        SideReply::Text(if call.contains("Shorten") { "In short.".into() } else { "At length. ".repeat(900) })
    });
    let request = resumed(&compact());
    assert!(request.contains("# Summary up to turn 12\nIn short.\n") && !request.contains("At length."));

    world.api.on_side_request(|_| SideReply::Fail(400));
    let outcome = compact();
    assert!(outcome["note"].as_str().unwrap().contains("fell back to the window strategy"), "{outcome}");
    assert_eq!(verbatim(&resumed(&outcome)), (5..=24).collect::<Vec<_>>());
}
