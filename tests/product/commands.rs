//! What all commands share: refusals, the config file, help and inert output.

use std::process::Stdio;

use crate::sandbox::{SESSION, Sandbox, script, work, write};

#[test]
fn a_wrong_session_id_gets_one_clear_sentence() {
    let (sandbox, _) = Sandbox::with_session(1);
    sandbox.append(work(&mut script("aaaa2222"), 1..=1));
    for (id, cause) in [
        ("zz", "no session starts with \"zz\""),
        ("aaaa", "matches 2 sessions"),
        ("../x", "no session"),
        ("", "no session"),
    ] {
        for command in ["evict", "compact", "undo", "handoff"] {
            let message = sandbox.refusal(&[command, id]);
            assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
        }
    }
}

#[test]
fn a_config_error_names_the_file_the_line_and_the_cause() {
    let sandbox = Sandbox::new();
    for (toml, cause) in [
        ("[memory]\nturn = 3\n", "line 2: unknown field `turn`"),
        ("window = true\n", "line 1: invalid type"),
        ("\n\n[memory]\nstrategy = \"best\"\n", "line 4: unknown variant `best`"),
    ] {
        sandbox.configure(toml);
        let message = sandbox.refusal(&["sessions"]);
        assert!(
            message.contains("config.toml") && message.contains(cause) && message.lines().count() == 1,
            "{message}"
        );
    }
    sandbox.configure("\u{feff}[memory]\r\nturns = 3\r\n");
    assert_eq!(sandbox.app().config.memory.turns, 3);
}

#[test]
fn a_data_folder_that_cannot_be_made_is_named() {
    let sandbox = Sandbox::new();
    write(&sandbox.data, "a file");
    let message = sandbox.refusal(&["sessions"]);
    assert!(message.contains("cannot open the store") && message.lines().count() == 1, "{message}");
}

#[test]
fn escape_sequences_in_a_transcript_are_never_printed() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.project = "/work/\x1b]0;owned\x07".to_owned();
    sandbox.append(work(script.title("\x1b[2Jwiped"), 1..=12));
    for args in [&["sessions"][..], &["handoff", SESSION], &["evict", SESSION]] {
        assert!(!sandbox.run(args).contains(['\x1b', '\x07']), "{args:?}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::new().command(&["man"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let sandbox = Sandbox::new();
    for args in [&["completions", "bash"][..], &["completions", "zsh"], &["completions", "fish"], &["man"]] {
        assert!(sandbox.run(args).contains("evict"), "{args:?}");
    }
}
