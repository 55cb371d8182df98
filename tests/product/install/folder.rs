//! What is put into the client's folder, wherever that is.

use std::os::unix::fs::symlink;

use super::*;

fn with_client(sandbox: &Sandbox, version: &str) {
    let client = sandbox.home().join("bin/claude");
    write(&client, format!("#!/bin/sh\necho '{version} (Claude Code)'\n"));
    fs::set_permissions(client, Permissions::from_mode(0o755)).unwrap();
}

fn call_bridge(sandbox: &Sandbox, call: &Value) -> Value {
    let source = fs::read_to_string(sandbox.claude.join(PLUGIN).join("hooks/installed.ts")).unwrap();
    let installed: Value =
        serde_json::from_str(source.split_once('=').unwrap().1.trim_end_matches([';', '\n'])).unwrap();
    let words: Vec<&str> = installed["bridge"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    serde_json::from_slice(&run_as_client(sandbox, &words, call).stdout).unwrap()
}

fn start() -> Value {
    json!({"protocol": 2, "session": "one", "cwd": "/", "call": "start"})
}

#[test]
fn uninstall_leaves_the_folder_as_it_was_and_says_where_the_memory_is() {
    for existing in [None, Some("CLAUDE.md"), Some("skills/mine/SKILL.md"), Some("settings.json")] {
        for flags in [&[][..], &["--hooks"], &["--statusline"], &["--hooks", "--statusline"]] {
            let sandbox = Sandbox::new();
            existing.inspect(|file| write(&sandbox.claude.join(file), "{}"));
            let before = snapshot(&sandbox.claude);
            let install = [&["install"], flags].concat();
            assert!(sandbox.run(&install).contains("Haiku"), "it says that summary calls are made");
            let once = snapshot(&sandbox.claude);
            sandbox.run(&install);
            assert!(once != before && once == snapshot(&sandbox.claude), "installing twice changes nothing");
            assert!(sandbox.run(&["uninstall"]).contains(sandbox.data.to_str().unwrap()));
            assert_eq!(snapshot(&sandbox.claude), before, "{existing:?} {flags:?}");
            assert!(sandbox.run(&["uninstall"]).starts_with("Nothing is installed"));
        }
    }
}

#[test]
fn the_clients_version_chooses_between_hooks_and_the_mod() {
    let sandbox = Sandbox::new();
    let has = |file: &str| sandbox.claude.join(file).exists();
    let (module, servers) = (format!("{PLUGIN}/hooks/register.ts"), format!("{PLUGIN}/.mcp.json"));
    with_client(&sandbox, "2.1.286");
    assert_eq!(sandbox.json(&["install"])["integration"], "hooks");
    assert!(has("settings.json") && has(&servers) && !has(&module));
    with_client(&sandbox, "2.1.287");
    assert_eq!(sandbox.json(&["install"])["integration"], "mod");
    assert!(!has("settings.json") && !has(&servers) && has(&module), "the two are never active together");
}

#[test]
fn paths_may_hold_spaces_quotes_and_any_script() {
    let mut sandbox = Sandbox::new();
    let odd = sandbox.home().canonicalize().unwrap().join("it's \"내 폴더\" $HOME `id` \\n");
    (sandbox.claude, sandbox.data) = (odd.join("claude"), odd.join("données"));
    sandbox.run(&["install"]);
    fs::remove_dir_all(&sandbox.data).unwrap();
    assert_eq!(call_bridge(&sandbox, &start())["reply"]["tools"][0]["name"], "recall");
    assert!(sandbox.data.join("live").is_dir());

    sandbox.run(&["install", "--hooks"]);
    let settings = read_settings(&sandbox);
    let hook = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let ran =
        run_as_client(&sandbox, &["/bin/sh", "-c", hook], &json!({"hook_event_name": "Stop", "session_id": "one"}));
    assert!(ran.status.success() && sandbox.data.join("store.db").is_file(), "{ran:?}");
    let failed = run_as_client(&sandbox, &["/bin/sh", "-c", hook], &json!("no event"));
    assert_eq!(failed.status.code(), Some(1), "code 2 would block the user's prompt");
}

#[test]
fn links_stay_links() {
    let sandbox = Sandbox::new();
    let dotfiles = sandbox.home().join("dotfiles");
    write(&dotfiles.join("shared.json"), "{ \"model\": \"opus\" }\n");
    fs::create_dir_all(dotfiles.join("claude")).unwrap();
    fs::create_dir_all(dotfiles.join("skills")).unwrap();
    symlink(dotfiles.join("claude"), &sandbox.claude).unwrap();
    symlink("../shared.json", sandbox.claude.join("settings.json")).unwrap();
    symlink("../skills", sandbox.claude.join("skills")).unwrap();
    let before = snapshot(&dotfiles);
    sandbox.run(&["install", "--hooks"]);
    assert!(sandbox.claude.join("settings.json").is_symlink() && read_settings(&sandbox)["hooks"].is_object());
    assert!(dotfiles.join("skills/throughline-top").is_dir());
    sandbox.run(&["uninstall"]);
    assert!(sandbox.claude.is_symlink());
    assert_eq!(snapshot(&dotfiles), before);
}

#[test]
fn a_folder_of_the_same_name_that_is_not_ours_is_left_alone() {
    let sandbox = Sandbox::new();
    write(&sandbox.claude.join(PLUGIN).join("SKILL.md"), "mine");
    let before = snapshot(&sandbox.claude);
    assert!(sandbox.refusal(&["install"]).contains("was not made by throughline-top"));
    sandbox.run(&["uninstall"]);
    assert_eq!(snapshot(&sandbox.claude), before);
}

#[test]
fn the_bridge_upgrades_an_older_plugin_and_refuses_a_session_id_that_is_a_path() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]);
    let current = snapshot(&sandbox.claude);
    write(&sandbox.claude.join(PLUGIN).join("hooks/register.ts"), "// older");
    assert!(call_bridge(&sandbox, &json!({"protocol": 0}))["error"].as_str().unwrap().contains("restart it"));
    assert_eq!(snapshot(&sandbox.claude), current);

    let mut call = start();
    call["session"] = "../one".into();
    assert_eq!(call_bridge(&sandbox, &call)["error"], "the plugin named no valid session");
}
