//! Eviction in a running client, and by a copy.

use super::scene::{self, BULK, WRITTEN, act, assert_evicted};

#[test]
fn first() {
    let world = scene::installed();
    let client = world.client(&[]);
    scene::work(&world, &client);
    let session = client.session();
    let t = std::time::Instant::now();
    act(&world, &["evict", &session, "--keep=0"], "live");
    println!("{:?}", t.elapsed());
    let next = client.say("fourth");
    assert_evicted(&next);
    assert!(!next.contains(WRITTEN));
    act(&world, &["undo", &session], "live");
    assert!(client.say("fifth").contains(BULK));
    act(&world, &["compact", &session], "live");
    assert_evicted(&client.say("sixth"));
    act(&world, &["undo", &session], "live");
    assert!(client.say("seventh").contains(BULK));
    act(&world, &["evict", &session, "--keep=0"], "live");
    client.quit();
    assert_evicted(&world.ask("again", &["--resume", &session]));
    world.api.assert_no_model_call();
}
