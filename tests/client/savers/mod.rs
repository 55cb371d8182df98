//! Lean tools and the cache saver, in the real client.

use serde_json::json;
use throughline_top::model::clock::MINUTE;

use crate::rig::content::{field, list};
use crate::rig::request::Request;
use crate::rig::script::Step;
use crate::rig::world::World;

const MODEL: &str = "claude-opus-5-6";

/// A user who only reads, edits, runs commands and starts subagents, with a pause of `minutes` before every tenth turn.
fn with_history(world: &World, minutes: i64) {
    for _ in 0..5 {
        let mut script = world.script(MODEL);
        for turn in 0..30 {
            script.time += if turn % 10 == 9 { minutes * MINUTE } else { 0 };
            script.prompt("Go on.");
            for tool in ["Read", "Edit", "Bash", "Agent"] {
                script.call(tool, json!({"file_path": "a"}), &"a line of output\n".repeat(100));
            }
            script.reply("Done.");
        }
        world.save(&mut script);
    }
    world.configure("[memory]\nsummaries = \"local\"\n");
    world.run(&["install"]).ok();
}

fn loaded_tools(request: &Request) -> Vec<String> {
    let loaded = list(&request.body["tools"]).iter().filter(|tool| tool["defer_loading"] != true);
    loaded.map(|tool| field(tool, "name").to_owned()).collect()
}

#[test]
fn lean_tools_shrinks_every_request_and_a_deferred_tool_still_works() {
    let mut world = World::new();
    world.set_env("ENABLE_TOOL_SEARCH", "true");
    with_history(&world, 0);
    let usual = world.client(&[]).say("Hello");
    world.run(&["savers", "on", "tools"]).ok();
    let client = world.client(&[]);
    let lean = client.say("Hello");
    let saved = usual.usage.context() - lean.usage.context();
    println!("{saved} of {} tokens saved; loaded: {:?}", usual.usage.context(), loaded_tools(&lean));
    assert!(saved > 4_000 && loaded_tools(&lean).contains(&"Bash".to_owned()));
    assert!(
        loaded_tools(&usual).contains(&"ListAgents".to_owned())
            && !loaded_tools(&lean).contains(&"ListAgents".to_owned())
    );

    world.run(&["savers", "off", "tools"]).ok();
    world
        .api
        .queue([Step::call("ToolSearch", json!({"query": "select:ListAgents"})), Step::call("ListAgents", json!({}))]);
    let last = client.say("Who is there?");
    assert!(last.blocks("tool_result").iter().all(|result| result["is_error"] != true), "{:?}", last.tool_results());
    let session = client.session();
    client.quit();
    let resumed = world.client(&["--resume", &session]).say("Again");
    assert!(
        loaded_tools(&last) == loaded_tools(&lean) && loaded_tools(&resumed) == loaded_tools(&lean),
        "it is decided once"
    );
}

#[test]
fn without_tool_search_nothing_is_deferred() {
    let mut world = World::new();
    world.set_env("ENABLE_TOOL_SEARCH", "false");
    with_history(&world, 0);
    let usual = world.client(&[]).say("Hello");
    world.run(&["savers", "on", "tools"]).ok();
    assert_eq!(loaded_tools(&world.client(&[]).say("Hello")), loaded_tools(&usual));
}

#[test]
fn the_lifetime_follows_the_users_pauses_unless_they_have_set_one() {
    for (minutes, own, lasts_1h) in [(0, None, false), (55, None, true), (55, Some("5m"), false)] {
        let mut world = World::new();
        own.into_iter().for_each(|own| world.set_env("CLAUDE_CODE_PROMPT_CACHE_TTL", own));
        with_history(&world, minutes);
        world.configure("[cache]\nbudget_usd = 0\n");
        world.run(&["savers", "on", "cache"]).ok();
        assert_eq!(world.client(&[]).say("Hello").usage.cache_write_1h > 0, lasts_1h, "{minutes} minutes, {own:?}");
    }
}

#[test]
#[ignore = "waits out a five-minute cache twice"]
fn a_cache_is_renewed_before_it_lapses_and_not_after_a_miss() {
    let world = World::new();
    with_history(&world, 12);
    world.run(&["savers", "on", "cache"]).ok();
    let client = world.client(&[]);
    world.api.queue([Step::read(&world.write("log", "a line of the log\n".repeat(1900)))]);
    let last = client.say("Hello");
    let (made, requests) =
        (client.requests().len(), || world.run(&["report", "--json"]).json()["totals"]["requests"].as_u64().unwrap());
    let before = requests();
    let renewal = |number: usize| {
        let patience = std::time::Duration::from_secs(300);
        crate::terminal::poll_for(patience, || client.requests().get(made + number).cloned())
    };
    let first = renewal(0).expect("a renewal within the cache's life");
    println!("renewed after {:?}: {:?}", first.received - last.received, first.usage);
    assert!(first.usage.cache_read + 100 > last.usage.context());
    world.api.expire_cache();
    assert_eq!(renewal(1).expect("a second renewal").usage.cache_read, 0);
    assert!(renewal(2).is_none(), "a miss ends the renewals");
    assert_eq!(requests(), before + 2, "renewals are in the ledger");
    assert!(!client.say("Back").contains("keeps the cache warm"));
}
