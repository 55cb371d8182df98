//! `doctor`

use serde_json::Value;

use crate::sandbox::{Sandbox, write};

/// Whether it succeeded, and what it has to say about `name`.
fn check(sandbox: &Sandbox, name: &str) -> (bool, String) {
    let output = sandbox.output(&["doctor", "--json"]);
    let checks: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(checks.iter().all(|check| (check["verdict"] == "ok") == check["fix"].is_null()), "each problem has a fix");
    let check = checks.iter().find(|check| check["name"] == name).unwrap();
    (output.status.success(), format!("{}: {}", check["verdict"].as_str().unwrap(), check["found"].as_str().unwrap()))
}

#[track_caller]
fn assert_says(sandbox: &Sandbox, name: &str, succeeds: bool, start: &str) {
    let (succeeded, said) = check(sandbox, name);
    assert!(succeeded == succeeds && said.starts_with(start), "{succeeded} {said}");
}

#[test]
fn a_working_set_up_passes_and_a_damaged_plugin_does_not() {
    let (sandbox, _) = Sandbox::with_session(1);
    assert_says(&sandbox, "transcripts", true, "ok: 1 file");
    assert_says(&sandbox, "watcher", true, "ok");
    assert_says(&sandbox, "plugin", true, "note: not installed");
    sandbox.run(&["install"]);
    assert_says(&sandbox, "plugin", true, "ok: installed");
    write(&sandbox.claude.join("skills/throughline-top/hooks/register.ts"), "");
    assert_says(&sandbox, "plugin", false, "problem: the plugin's files");
}

#[test]
fn each_problem_is_named_and_hides_no_other() {
    let sandbox = Sandbox::new();
    sandbox.configure("windw = 1");
    write(&sandbox.data.join("store.db"), "this is no database, whatever its name says");
    assert_says(&sandbox, "config", false, "problem");
    assert_says(&sandbox, "folder", false, "problem: there is no");
    assert_says(&sandbox, "store", false, "problem: cannot open the store");
    assert_says(&sandbox, "client", false, "note: `claude` is not on PATH");
}

#[cfg(unix)]
#[test]
fn a_data_folder_that_install_makes_behind_a_symlink_is_no_problem() {
    let (mut sandbox, _) = Sandbox::with_session(1);
    std::fs::create_dir(sandbox.home().join("disk")).unwrap();
    std::os::unix::fs::symlink("disk", sandbox.home().join("share")).unwrap();
    sandbox.data = sandbox.home().join("share/throughline-top");
    sandbox.run(&["install"]);
    sandbox.run(&["sessions"]);
    let checks = sandbox.json(&["doctor"]);
    let plugin = checks.as_array().unwrap().iter().find(|check| check["name"] == "plugin").unwrap();
    assert_eq!(plugin["verdict"], "ok", "{plugin}");
}
