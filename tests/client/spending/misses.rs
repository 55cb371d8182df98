//! A model that copies one of our markers, and one that goes back for what left.

use serde_json::json;

use crate::live::scene::{BULK, ROUTES, installed_with, read_log, reading_the_log, receipts};
use crate::rig::script::Step;

#[test]
fn a_call_that_copies_a_stub_is_stopped_and_one_that_searches_for_it_is_not() {
    let world = installed_with("in_place");
    let client = world.client(&[]);
    world.run(&["evict", &read_log(&world, &client)]).ok();
    let stub = client.say("second").tool_results().pop().unwrap();
    assert!(stub.starts_with("[evicted Read result: lines 1-"), "{stub}");

    let copy = world.project.join("copy.log");
    world.api.queue([
        Step::call("Write", json!({"file_path": copy, "content": format!("Copy of the log:\n{stub}\n")})),
        Step::bash(&format!("grep -cF '{stub}' logs/server.log; echo searched")),
        Step::say("Done."),
    ]);
    let results = client.say("Copy the log").tool_results();
    let [.., stopped, searched] = results.as_slice() else { panic!("{results:?}") };
    assert!(!copy.exists() && stopped.contains("use the recall tool with the id"), "{stopped}");
    assert!(searched.contains("searched"), "{searched}");
    world.api.assert_no_refusal();
}

#[test]
fn reading_again_what_left_brings_it_back_as_a_miss_with_its_cost() {
    for route in ROUTES {
        let world = installed_with(route);
        let client = world.client(&[]);
        let log = reading_the_log(&world);
        world.api.queue([log.clone(), Step::say("Read.")]);
        client.say("first");
        world.run(&["evict", &client.session()]).ok();
        world.api.queue([log, Step::say("Read again.")]);
        assert!(client.say("second").contains(BULK), "{route}: the client must not answer that the model has the file");

        client
            .terminal
            .wait_until("the miss", |_| receipts(&world, &client.session())[0]["misses"][0]["cost_usd"].is_number());
        let miss = &receipts(&world, &client.session())[0]["misses"][0];
        assert!(miss["kind"] == "reread" && miss["cost_usd"].as_f64() > Some(0.01), "{route}: {miss}");
        assert_eq!(world.run(&["autopilot", "--json"]).json()["saving"]["misses"], 1);
        world.run(&["evict", &client.session()]);
        assert!(client.say("third").contains(BULK), "{route}: what was missed stays");
    }
}
