//! Getting evicted content back: by the model's own call, and images by an undo.

use serde_json::{Value, json};

use super::scene::{self, BULK};
use crate::rig::client::Client;
use crate::rig::content::list;
use crate::rig::request::Request;
use crate::rig::script::{Step, prompt};
use crate::rig::world::World;

/// Leaves a running client on the evicted session.
fn evict<'a>(world: &'a World, client: Client<'a>, route: &str) -> Client<'a> {
    let session = client.session();
    if route == "live" {
        world.act(&["evict", &session], route);
        return client;
    }
    client.quit();
    world.client(&["--resume", &world.act(&["evict", &session], route).session])
}

/// The id as the model reads it: the last word of the first stub.
fn stubbed_id(request: &Request) -> String {
    request.tool_results()[0].trim_end_matches(']').rsplit(' ').next().unwrap().to_owned()
}

fn images(request: &Request) -> Vec<Value> {
    let results = request.blocks("tool_result");
    let blocks = results.iter().flat_map(|result| list(&result["content"]));
    blocks.filter(|block| block["type"] == "image").map(|image| image["source"].clone()).collect()
}

fn show_picture(world: &World, client: &Client) -> Vec<Value> {
    let shown = images(&client.say(&prompt("look", &[scene::reading_a_picture(world)])));
    assert_eq!(shown.len(), 1);
    shown
}

#[test]
fn the_model_recalls_a_long_result_in_pages_with_no_permission_prompt() {
    for route in ["live", "copy"] {
        let world = scene::installed();
        let client = world.client(&[]);
        scene::read_log(&world, &client);
        let original = client.requests().last().unwrap().tool_results().remove(0);
        let client = evict(&world, client, route);
        let id = stubbed_id(&client.say("second"));

        world.api.queue((1..=4).map(|page| Step::ours("recall", json!({"id": id, "page": page}))));
        let results = client.say("third").tool_results();
        let pages: String = results[1..4].iter().map(|page| page.rsplit_once("\n[page ").unwrap().0).collect();
        assert!(pages.contains(BULK) && pages.trim_end() == original.trim_end(), "by {route}");
        assert!(results[1].contains("ask for page 2") && results[4].contains("there is no page 4"), "{}", results[4]);
    }
}

#[test]
fn the_model_recalls_an_image_as_an_image() {
    let world = scene::installed();
    let client = world.client(&[]);
    let shown = show_picture(&world, &client);
    world.act(&["evict", &client.session()], "live");
    let slim = client.say("second");
    assert!(images(&slim).is_empty());
    world.api.queue([Step::ours("recall", json!({"id": stubbed_id(&slim)}))]);
    assert_eq!(images(&client.say("third")), shown);
}

#[test]
fn undo_brings_an_image_back_into_a_running_client() {
    for route in ["live", "copy"] {
        let world = scene::installed();
        let client = world.client(&[]);
        let shown = show_picture(&world, &client);
        let client = evict(&world, client, route);
        assert!(images(&client.say("second")).is_empty());

        let undone = world.act(&["undo", &client.session()], "live");
        let whole = client.say("third");
        assert!(images(&whole) == shown && whole.contains("Done with second."), "after an eviction by {route}");
        assert_eq!(whole.session(), undone.session);
        world.act(&["evict", &undone.session], "live");
        assert!(images(&client.say("fourth")).is_empty());
        world.api.assert_no_model_call();
    }
}
