//! `install` and `uninstall`, and the commands that they give the client to run.

mod folder;
mod settings;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, write};

const PLUGIN: &str = "skills/throughline-top";

/// Every entry under `root`, with its mode and its bytes or target.
fn snapshot(root: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let describe = |entry: walkdir::DirEntry| {
        let content = match fs::read_link(entry.path()) {
            Ok(target) => target.display().to_string(),
            Err(_) => fs::read(entry.path()).unwrap_or_default().escape_ascii().to_string(),
        };
        (entry.path().to_owned(), (entry.path().symlink_metadata().unwrap().permissions().mode(), content))
    };
    walkdir::WalkDir::new(root).into_iter().flatten().map(describe).collect()
}

/// Runs a command as the client would: from another folder, and with another environment.
fn run_as_client(sandbox: &Sandbox, words: &[&str], input: &Value) -> Output {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env_clear().env("HOME", sandbox.home()).current_dir("/");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn read_settings(sandbox: &Sandbox) -> Value {
    let text = fs::read_to_string(sandbox.claude.join("settings.json")).unwrap();
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    parsed.unwrap().value.unwrap().into()
}
