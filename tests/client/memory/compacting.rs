//! `compact`, by every strategy and both routes.

use super::*;
use crate::rig::api::SideReply;

#[test]
fn fifty_turns_lose_nine_tenths_to_compact_and_to_clear() {
    let world = installed(World::new());
    let overhead = world.ask("Hi", &[]).composition().messages();
    let size = |request: &Request| request.composition().messages() - overhead;
    let client = world.client(&[]);
    let full = work(&world, &client, 1..=50);
    let tool_share = 100 * full.composition().tool_io() / size(&full);
    assert!(
        (120_000..135_000).contains(&size(&full)) && (78..=82).contains(&tool_share),
        "{} {tool_share}",
        size(&full)
    );

    let check = |what: &str, request: &Request, first: usize| {
        println!("{what}: {} of {} message tokens are left", size(request), size(&full));
        assert!(size(request) * 10 <= size(&full), "{what} leaves {}", size(request));
        assert_eq!(verbatim(request), (first..=50).collect::<Vec<_>>());
        assert!(!has_tool_output(request) && request.contains("1. Prompt-1 "));
    };
    world.act(&["compact", &client.session()], "live");
    check("compact", &client.say("Go on"), 31);
    client.clear();
    client.terminal.wait_for("carried over 51 turns");
    check("/clear", &client.say("Go on"), 32);
    world.api.assert_no_model_call();
}

#[test]
fn every_strategy_is_accepted_survives_resume_and_can_be_undone_by_both_routes() {
    let world = World::new();
    world.configure("[memory]\nturns = 2\nrelevant_tokens = 0\n");
    world.api.on_side_request(|_| SideReply::Text("A rolling summary.".into()));
    world.run(&["install"]).ok();
    for (strategy, kept, memory) in [
        ("layered", 7, "6. Prompt-6"),
        ("window", 7, "This is a record"),
        ("summary", 5, "A rolling summary."),
        ("hybrid", 7, "A rolling summary."),
    ] {
        for route in ["copy", "live"] {
            let original = past_session(&world, 8);
            let act = |id: &str, args: &[&str]| {
                let client = (route == "live").then(|| world.client(&["--resume", id]));
                let id = world.act(&[args, &[id]].concat(), route).session;
                if let Some(client) = client {
                    client.say("In place");
                    client.quit();
                }
                (world.ask("Resumed", &["--resume", &id]), id)
            };
            let (slim, id) = act(&original, &["compact", "--strategy", strategy]);
            assert_eq!(verbatim(&slim), (kept..=8).collect::<Vec<_>>(), "{strategy} by {route}");
            assert!(slim.contains(memory) && !has_tool_output(&slim), "{strategy} by {route}");
            let (whole, _) = act(&id, &["undo"]);
            assert_eq!(verbatim(&whole).len(), 8, "{strategy} by {route}");
            assert!((1..=8).all(|turn| whole.contains(&secret(turn))) && !whole.contains("<throughline-memory>"));
            assert!(whole.contains("Done with Resumed."), "the turns made since stay");
        }
    }
}

#[test]
fn compacting_a_running_session_again_and_again_loses_no_turn() {
    let world = installed(World::new());
    world.configure("[memory]\nturns = 2\nsummaries = \"local\"\n");
    let client = world.client(&[]);
    for round in 0..3 {
        work(&world, &client, round * 3 + 1..=round * 3 + 3);
        world.act(&["compact", &client.session()], "live");
    }
    world.api.queue([Step::ours("recall", serde_json::json!({"turn": "2"}))]);
    let last = client.say("Go on");
    assert_eq!(verbatim(&last), [2, 8, 9]);
    assert!(last.contains(&secret(2)) && (1..=7).all(|turn| last.contains(&format!("\n{turn}. Prompt-{turn} "))));
    for turn in 1..=9 {
        assert!(world.run(&["recall", &client.session(), "--turn", &turn.to_string()]).ok().contains(&secret(turn)));
    }
}
