//! Runs a command to its end, with a time limit.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::Command;

use serde_json::Value;

use crate::terminal::poll;

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "the command failed: {self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("not JSON ({error}): {stdout}"))
    }
}

/// Uses files, not pipes, so that neither a full pipe nor a lingering grandchild can block it.
#[track_caller]
pub fn run(command: &mut Command, input: &str) -> Output {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input.as_bytes()).unwrap();
    stdin.rewind().unwrap();
    command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let finished = poll(|| child.try_wait().unwrap()).is_some();
    if !finished {
        child.kill().unwrap();
    }
    let code = child.wait().unwrap().code();
    let output = Output { code, stdout: contents(stdout), stderr: contents(stderr) };
    assert!(finished, "gave up waiting for {command:?}: {output:#?}");
    output
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
