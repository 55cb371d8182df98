//! A binary or a store that fails: the conversation is unharmed, and the message names the cause.

use std::fs;
use std::path::PathBuf;

use super::relay::{Relay, replace_binary};
use super::scene::{self, BULK};
use crate::rig::client::Client;
use crate::rig::process::Output;
use crate::rig::world::World;

#[track_caller]
fn assert_harmless(world: &World, client: &Client, eviction: &Output, cause: &str) {
    assert!(eviction.code == Some(1) && eviction.stderr.contains(cause), "{eviction:?}");
    assert!(client.say("after the fault").contains(BULK));
    world.api.assert_no_model_call();
}

#[track_caller]
fn assert_recovers(world: &World, client: &Client) {
    world.act(&["evict", &client.session()], "live");
    assert!(!client.say("mended").contains(BULK));
}

/// A mount in the tests' own namespace.
struct Mount<'world>(&'world World, PathBuf);

impl<'world> Mount<'world> {
    fn new(world: &'world World, arguments: &str, target: PathBuf) -> Self {
        world.shell(&format!("mount {arguments} {target:?}"));
        Self(world, target)
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.0.shell(&format!("umount --lazy {:?}", self.1));
    }
}

#[test]
fn a_missing_or_mismatched_binary() {
    let world = scene::installed();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);
    fs::remove_file(world.bin.join("throughline-top")).unwrap();
    assert_harmless(&world, &client, &world.run(&["evict", &session]), "cannot be run");
    replace_binary(&world, "echo 'error: unrecognized subcommand' >&2; exit 2");
    assert_harmless(&world, &client, &world.run(&["evict", &session]), "does not match this plugin");

    let relay = Relay::new(&world);
    let (eviction, ()) = relay.evict_with(&session, "after agenda", || replace_binary(&world, "kill -KILL $$"));
    assert_harmless(&world, &client, &eviction, "does not match this plugin");
    Relay::new(&world);
    assert_recovers(&world, &client);
}

#[test]
fn a_newer_binary_upgrades_the_plugin() {
    let world = scene::installed();
    let protocol = world.plugin().join("hooks/protocol.ts");
    let current = fs::read_to_string(&protocol).unwrap();
    for older in [format!("{current}// older\n"), current.replace("PROTOCOL = ", "PROTOCOL = -")] {
        fs::write(&protocol, older).unwrap();
        world.headless("Hello", &[]);
        assert!(fs::read_to_string(&protocol).unwrap() == current);
    }
    let client = world.client(&[]);
    scene::read_log(&world, &client);
    assert_recovers(&world, &client);
}

#[test]
fn a_read_only_or_locked_store() {
    let world = scene::installed();
    let (relay, store) = (Relay::new(&world), world.data().join("store.db"));
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);

    let read_only = || Mount::new(&world, &format!("--bind -o ro {store:?}"), store.clone());
    let (eviction, mount) = relay.evict_with(&session, "before rewrite", read_only);
    assert_harmless(&world, &client, &eviction, "readonly database");
    drop(mount);

    let (eviction, lock) = relay.evict_with(&session, "before rewrite", || {
        let lock = rusqlite::Connection::open(&store).unwrap();
        lock.execute_batch("BEGIN IMMEDIATE").unwrap();
        lock
    });
    drop(lock);
    assert_harmless(&world, &client, &eviction, "locked");
    assert_recovers(&world, &client);
}

#[test]
fn a_full_disk() {
    let world = scene::without_plugin();
    fs::create_dir(world.data()).unwrap();
    let _disk = Mount::new(&world, "-t tmpfs -o size=4m tmpfs", world.data());
    world.run(&["install"]).ok();
    let (relay, filler) = (Relay::new(&world), world.data().join("filler"));
    let fill = || fs::write(&filler, vec![1; 4 << 20]).unwrap_err();
    let client = world.client(&[]);
    let session = scene::read_log(&world, &client);

    for point in ["before agenda", "before rewrite"] {
        let (eviction, _) = relay.evict_with(&session, point, fill);
        // Either the mailbox or the store is the first to be written.
        let cause = if eviction.stderr.contains("the store") { "disk is full" } else { "No space left" };
        assert_harmless(&world, &client, &eviction, cause);
        fs::remove_file(&filler).unwrap();
    }
    fill();
    assert_harmless(&world, &client, &world.run(&["evict", &session]), "disk");
    fs::remove_file(&filler).unwrap();
    assert_recovers(&world, &client);
}
