//! Editing the user's `settings.json`.

use super::*;

const INSTALL: [&str; 3] = ["install", "--hooks", "--statusline"];

fn with_settings(text: impl AsRef<[u8]>) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let path = sandbox.claude.join("settings.json");
    write(&path, text);
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    (sandbox, path)
}

#[test]
fn any_shape_of_file_gains_our_entries_and_gets_its_bytes_back() {
    for text in [
        "",
        " \n",
        "\u{feff}",
        "{}",
        "{ }\n",
        "{\n}\n",
        "\u{feff}{\r\n\t\"model\": \"opus\"\r\n}\r\n",
        "// mine\n{ // first\n  \"env\": {\"名\": \"\\u00e9\", \"big\": 1e400}, /* last */\n}",
        "{\n  // nothing yet\n}\n",
        "{/* nothing yet */}",
        r#"{"hooks":{}}"#,
        r#"{"hooks":{"Stop":[]},"model":"opus"}"#,
        r#"{"hooks":{"Stop":[1]},"hooks":{"SessionEnd":[ ]}}"#,
        "{\"hooks\": {\"Stop\": [ // mine\n{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]},\n]}}",
    ] {
        let (sandbox, path) = with_settings(text);
        let before = snapshot(&sandbox.claude);
        sandbox.run(&INSTALL);
        sandbox.run(&INSTALL);
        let (settings, edited) = (read_settings(&sandbox), fs::read_to_string(path).unwrap());
        for event in ["SessionEnd", "UserPromptSubmit", "Stop"] {
            assert_eq!(settings["hooks"][event].to_string().matches(" hook --client").count(), 1, "{edited}");
        }
        assert_eq!(settings["statusLine"]["type"], "command");
        let mut rest = edited.chars();
        assert!(text.chars().all(|kept| rest.any(|found| found == kept)), "text is only added: {edited}");
        assert!(!text.contains('\r') || !edited.replace("\r\n", "").contains('\n'), "line ends are mixed: {edited}");
        sandbox.run(&["uninstall"]);
        assert_eq!(snapshot(&sandbox.claude), before);
    }
}

#[test]
fn a_file_that_cannot_be_edited_safely_stops_the_install_with_nothing_changed() {
    for (text, cause) in [
        (&b"{\"model\": "[..], "line 1"),
        (b"[]", "no JSON object"),
        (b"{\"hooks\": []}", "\"hooks\" is not an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "\"hooks.Stop\" is not a list"),
        (b"{\"name\": \"\xe9\"}", "UTF-8"),
        (b"{\"statusLine\": {\"type\": \"command\", \"command\": \"mine statusline\"}}", "a status line of yours"),
    ] {
        let (sandbox, _) = with_settings(text);
        let before = snapshot(&sandbox.claude);
        let refusal = sandbox.refusal(&INSTALL);
        assert!(refusal.contains("settings.json") && refusal.contains(cause), "{refusal}");
        assert_eq!(snapshot(&sandbox.claude), before);
        assert_eq!(sandbox.json(&["install"])["settings"], Value::Null, "the plugin alone needs no settings");
    }
}

#[test]
fn a_read_only_file_stops_the_install_with_nothing_changed() {
    let (sandbox, path) = with_settings("{}");
    fs::set_permissions(path, Permissions::from_mode(0o444)).unwrap();
    let before = snapshot(&sandbox.claude);
    assert!(sandbox.refusal(&INSTALL).contains("read-only"));
    assert_eq!(snapshot(&sandbox.claude), before);
}

#[test]
fn what_the_user_changes_after_the_install_survives_the_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.run(&INSTALL);
    let mut settings = read_settings(&sandbox);
    let mine = json!({"hooks": [{"type": "command", "command": "say done"}]});
    settings["hooks"]["Stop"].as_array_mut().unwrap().insert(0, mine.clone());
    settings["statusLine"]["command"] = "my-line".into();
    write(&sandbox.claude.join("settings.json"), format!("{settings:#}"));
    sandbox.run(&["install", "--hooks"]);
    sandbox.run(&["uninstall"]);
    let expected = json!({"hooks": {"Stop": [mine]}, "statusLine": {"type": "command", "command": "my-line"}});
    assert_eq!(read_settings(&sandbox), expected);
}
