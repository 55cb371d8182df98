//! Search, the model's tools, and what is kept.

mod archive;
mod export;
mod forget;
mod hybrid;
mod mcp;
mod text;
mod upkeep;

use std::path::PathBuf;

use serde_json::{Value, json};
use throughline_top::transcript::synthetic::Script;

use crate::sandbox::{Sandbox, script, write};

const OTHER_PROJECT: &str = "/work/docs-site";

fn in_other_project(session: &str) -> Script {
    let mut script = script(session);
    script.project = OTHER_PROJECT.to_owned();
    script
}

/// Adds a turn in which a command prints `output`.
fn printing<'a>(script: &'a mut Script, output: &str) -> &'a mut Script {
    script.prompt("Run it").call("Bash", json!({"command": "make"}), output).reply("Done.")
}

/// Writes a subagent of `parent` in which a command prints `output`.
fn subagent(sandbox: &Sandbox, parent: &Script, output: &str) -> PathBuf {
    let mut agent = script(&parent.session);
    agent.sidechain = true;
    let path = sandbox.path_of(parent).with_extension("").join("subagents/agent-a1.jsonl");
    write(&path, printing(&mut agent, output).take());
    path
}

fn hits_in(sandbox: &Sandbox, scope: &[&str], query: &str) -> Vec<Value> {
    serde_json::from_str(&sandbox.run(&[&["search", "--json"], scope, &["--", query]].concat())).unwrap()
}

fn hits(sandbox: &Sandbox, query: &str) -> Vec<Value> {
    hits_in(sandbox, &["--all"], query)
}

fn field<'a>(hits: &'a [Value], name: &str) -> Vec<&'a str> {
    hits.iter().map(|hit| hit[name].as_str().unwrap()).collect()
}

#[cfg(unix)]
fn is_private(path: &std::path::Path) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o077 == 0
}
