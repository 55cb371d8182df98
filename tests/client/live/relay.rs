//! A script between the plugin and the binary, which logs each call and can hold one up.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;

use crate::rig::process::Output;
use crate::rig::world::{World, product};
use crate::terminal::poll;

/// Puts a shell script in the place of the binary that the plugin runs.
pub fn replace_binary(world: &World, script: &str) {
    let draft = world.write(world.bin.join("draft"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&draft, Permissions::from_mode(0o755)).unwrap();
    fs::rename(draft, world.bin.join("throughline-top")).unwrap();
}

pub struct Relay<'world> {
    world: &'world World,
    folder: PathBuf,
}

impl<'world> Relay<'world> {
    pub fn new(world: &'world World) -> Self {
        let (folder, product) = (world.home.join("relay"), product());
        world.write(folder.join("log"), "");
        let script = format!(
            r#"case "$*" in *--wake*) exec {product:?} "$@" ;; esac
cd {folder:?}
input=$(cat)
call=$(printf %s "$input" | sed 's/.*"call":"\([a-z]*\)".*/\1/')
pass() {{ echo "$1" >> log; while [ -e "$1" ]; do sleep 0.02; done; }}
pass "before $call"
printf %s "$input" | {product:?} "$@"
pass "after $call""#
        );
        replace_binary(world, &script);
        Self { world, folder }
    }

    /// The points passed so far, such as `before rewrite` and `after rewrite`.
    pub fn log(&self) -> Vec<String> {
        fs::read_to_string(self.folder.join("log")).unwrap().lines().map(str::to_owned).collect()
    }

    /// Holds up at `point` the call that `start` causes, for as long as `meanwhile` runs.
    pub fn hold<S, T>(&self, point: &str, start: impl FnOnce() -> S, meanwhile: impl FnOnce() -> T) -> (S, T) {
        let (gate, passed) = (self.world.write(self.folder.join(point), ""), self.log().len());
        let started = start();
        poll(|| self.log()[passed..].iter().any(|passed| passed == point).then_some(())).expect(point);
        let result = meanwhile();
        fs::remove_file(gate).unwrap();
        (started, result)
    }

    /// Runs `evict`, and `meanwhile` when it has got as far as `point`.
    pub fn evict_with<T>(&self, session: &str, point: &str, meanwhile: impl FnOnce() -> T) -> (Output, T) {
        thread::scope(|scope| {
            let (eviction, fault) = self.hold(point, || scope.spawn(|| self.world.run(&["evict", session])), meanwhile);
            (eviction.join().unwrap(), fault)
        })
    }
}
