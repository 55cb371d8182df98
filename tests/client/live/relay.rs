//! A script between the mod and the binary, which logs each call and can hold one up.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;

use crate::rig::process::Output;
use crate::rig::world::{World, product};
use crate::terminal::poll;

/// Puts a shell script in the place of the binary that the mod runs.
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
            r#"cd {folder:?}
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

    /// Runs `evict`, and `meanwhile` when it has got as far as `point`.
    pub fn evict_with<T>(&self, session: &str, point: &str, meanwhile: impl FnOnce() -> T) -> (Output, T) {
        let (gate, passed) = (self.world.write(self.folder.join(point), ""), self.log().len());
        thread::scope(|scope| {
            let eviction = scope.spawn(|| self.world.run(&["evict", session]));
            poll(|| self.log()[passed..].iter().any(|passed| passed == point).then_some(())).expect(point);
            let fault = meanwhile();
            fs::remove_file(gate).unwrap();
            (eviction.join().unwrap(), fault)
        })
    }
}
