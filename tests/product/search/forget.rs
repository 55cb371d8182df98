//! `forget` removes text from every file of ours, and nothing else.

use std::fs;

use serde_json::json;
use throughline_top::model::clock::DAY;
use throughline_top::transcript::synthetic::Script;
use walkdir::WalkDir;

use super::{OTHER_PROJECT, field, hits, in_other_project, printing, subagent};
use crate::conversation::rewrite;
use crate::handoff::hook;
use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, script, work, write};
use crate::terminal::Terminal;

const MARKER: &str = "zqmarker7731";

/// The files that hold the marker, and `blobs` if a compressed one does. The index may store a word
/// without its first letters.
fn holders(sandbox: &Sandbox) -> Vec<String> {
    let holds = |bytes: &[u8]| memchr::memmem::find(bytes, &MARKER.as_bytes()[2..]).is_some();
    let files = WalkDir::new(&sandbox.data).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    // Another process reads them: closing a database here would drop this one's locks on it.
    let files =
        files.filter(|file| holds(&std::process::Command::new("cat").arg(file.path()).output().unwrap().stdout));
    let mut names: Vec<String> = files.map(|file| file.file_name().to_string_lossy().into_owned()).collect();
    let store = rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap();
    let mut blobs = store.prepare("SELECT data FROM blobs").unwrap();
    let mut blobs = blobs.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    names.extend(blobs.any(|blob| holds(&zstd::decode_all(&*blob.unwrap()).unwrap())).then(|| "blobs".to_owned()));
    names.sort();
    names
}

fn marked_turn(script: &mut Script) -> &mut Script {
    script.title(MARKER).prompt(&format!("Rotate {MARKER}"));
    script.call("Read", json!({"file_path": format!("{MARKER}.txt")}), &format!("{MARKER}\n{}", file_body(99)));
    script.reply(&format!("Rotated {MARKER}."))
}

/// Runs all that reads the transcripts into the data folder.
fn use_everything(sandbox: &Sandbox) {
    for args in [&["sessions", "--all"][..], &["drains"], &["simulate"], &["search", "--all", "part"]] {
        sandbox.run(args);
    }
}

#[test]
fn afterwards_a_marker_is_in_no_file_under_the_data_folder_and_does_not_come_back() {
    for target in [&[SESSION][..], &["--project", PROJECT], &["--before", "2026-06-02"]] {
        let (sandbox, mut marked, mut other) = (Sandbox::new(), script(SESSION), in_other_project("cccc"));
        let path = sandbox.append(work(marked_turn(&mut marked), 2..=24));
        subagent(&sandbox, &marked, MARKER);
        other.time += 2 * DAY;
        sandbox.append(work(&mut other, 1..=2));
        // As a monitor does, this keeps the log from being folded into the store.
        let app = sandbox.app();
        let copy = rewrite(&sandbox, &["evict", SESSION]).0;
        rewrite(&sandbox, &["compact", &copy]);
        sandbox.run(&["archive", SESSION]);
        sandbox.run(&["archive", "cccc"]);
        let store = rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap();
        let fact = "INSERT INTO facts VALUES (NULL, ?1, ?2, 'model', ?3, 1, 0)";
        store.execute(fact, [PROJECT, MARKER, SESSION]).unwrap();
        store.execute("INSERT INTO summaries VALUES (1, 0, ?1, 1, 0, ?2, 1, 0.01)", [SESSION, MARKER]).unwrap();
        let answer = json!({"state": "done", "outcome": {"session": SESSION, "items": [{"label": MARKER}]}});
        write(&sandbox.data.join("live/1.answer"), answer.to_string());
        use_everything(&sandbox);
        let (id, transcript) = (hits(&sandbox, MARKER)[0]["id"].take(), fs::read(&path).unwrap());
        let totals = sandbox.json(&["report", "daily"])["totals"].take();
        for holder in ["1.answer", "blobs", "search.db", "store.db-wal"] {
            assert!(holders(&sandbox).iter().any(|name| name == holder), "{holder} holds it at first");
        }

        sandbox.run(&[&["forget", "--yes"], target].concat());
        assert_eq!(holders(&sandbox), [""; 0], "{target:?}");
        sandbox.append(marked.title(&format!("{MARKER} again")));
        use_everything(&sandbox);
        assert!(hits(&sandbox, MARKER).is_empty());
        assert!(sandbox.refusal(&["recall", id.as_str().unwrap()]).contains("no item has the id"));
        assert!(sandbox.refusal(&["export", &copy]).contains("no turns"));
        assert!(sandbox.refusal(&["archive", SESSION]).contains("would bring back"));
        assert_eq!(holders(&sandbox), [""; 0], "{target:?}, after further use");

        assert!(fs::read(&path).unwrap().starts_with(&transcript), "the client's file is untouched");
        assert_eq!(sandbox.json(&["report", "daily"])["totals"], totals);
        let ids: Vec<_> = app.store.listed_items("cccc").unwrap().iter().map(|item| item.id).collect();
        assert!(app.store.items(&ids).unwrap().iter().any(|item| item.block.text() == file_body(2)));
        assert_eq!(field(&hits(&sandbox, "LIMIT_2_5"), "session"), ["cccc"], "content that it shares stays");
    }
}

#[test]
fn it_first_says_what_would_be_lost_and_needs_confirmation() {
    let (sandbox, _) = Sandbox::with_session(12);
    let copy = rewrite(&sandbox, &["evict", SESSION]).0;
    let preview = sandbox.json(&["forget", &copy, "--dry-run"]);
    assert_eq!((&preview["forgotten"], &preview["turns"]), (&json!(false), &json!(12)));
    assert!(preview["sessions"].as_array().unwrap().contains(&json!(SESSION)), "the original goes with its copy");
    let refused = sandbox.output(&["forget", SESSION]);
    assert!(String::from_utf8_lossy(&refused.stdout).contains("12 stored turns"));
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("add --yes"));

    for (answer, code, left) in [("\r", 1, 1), ("y\r", 0, 0)] {
        let terminal = Terminal::spawn(&sandbox.command(&["forget", SESSION]), 100, 20);
        assert!(terminal.wait_for("[y/N]").contains("could no longer be searched or recalled"));
        terminal.send(answer);
        assert_eq!(terminal.wait_for_exit(), code);
        assert_eq!(hits(&sandbox, "LIMIT_1_5").len(), left);
    }
}

#[test]
fn a_date_cuts_a_session_and_its_newer_turns_stay() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    marked_turn(&mut script).time += 2 * DAY;
    sandbox.append(work(&mut script, 2..=24));
    let copy = rewrite(&sandbox, &["compact", SESSION]).0;
    use_everything(&sandbox);
    assert_eq!(sandbox.run(&["forget", "--before", "2026-06-01"]), "Nothing is that old.\n");
    assert_eq!(sandbox.json(&["forget", "--before", "2026-06-02", "--yes"])["turns"], 1);
    use_everything(&sandbox);
    assert_eq!(holders(&sandbox), [""; 0]);
    assert!(sandbox.refusal(&["recall", &copy, "--turn", "1"]).contains("its turns are 2"));
    fs::remove_dir_all(&sandbox.claude).unwrap();
    assert_eq!(sandbox.run(&["recall", field(&hits(&sandbox, "LIMIT_2_5"), "id")[0]]), file_body(2));
}

#[test]
fn a_date_leaves_newer_records_to_be_undone_and_the_savers_as_they_were_set() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    marked_turn(&mut script).time += 2 * DAY;
    script.prompt("Write it down").call("Write", json!({"file_path": "notes.md", "content": file_body(77)}), "Written");
    sandbox.append(work(script.reply("Done."), 3..=8));
    sandbox.run(&["savers", "on", "cache", SESSION]);
    let copy = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]).0;
    sandbox.run(&["forget", "--before", "2026-06-02", "--yes"]);
    let app = sandbox.app();
    assert_eq!(app.store.settings::<bool>("cache_saver").unwrap().len(), 1);
    let undone = rewrite(&sandbox, &["undo", &copy]).0;
    let folder = sandbox.path_of(&script).with_file_name("");
    let text = |session: &str| fs::read_to_string(folder.join(format!("{session}.jsonl"))).unwrap();
    assert!(!text(&copy).contains("LIMIT_77_5") && text(&undone).contains("LIMIT_77_5"));
}

#[test]
fn an_heir_loses_what_it_inherited_and_keeps_its_own() {
    let sandbox = Sandbox::new();
    sandbox.append(marked_turn(&mut script(SESSION)));
    hook(&sandbox, 7, "SessionEnd", SESSION);
    assert!(hook(&sandbox, 7, "UserPromptSubmit", "heir").unwrap().contains(MARKER));
    let mut heir = script("heir");
    heir.time = throughline_top::model::clock::now();
    sandbox.append(printing(&mut heir, "kumquat"));
    sandbox.run(&["archive", "heir"]);
    fs::remove_dir_all(&sandbox.claude).unwrap();
    sandbox.run(&["forget", SESSION, "--yes"]);
    assert_eq!(holders(&sandbox), [""; 0]);
    assert!(sandbox.run(&["recall", "heir", "--turn", "2"]).contains("kumquat"));
}

#[test]
fn what_is_said_afterwards_is_found_even_with_a_date_in_the_future() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    sandbox.run(&["forget", "--before", "2999-01-01", "--yes"]);
    script.time = throughline_top::model::clock::now();
    sandbox.append(printing(&mut script, "kumquat"));
    assert_eq!([hits(&sandbox, "LIMIT_1_5").len(), hits(&sandbox, "kumquat").len()], [0, 1]);
}

#[test]
fn a_wrong_target_forgets_nothing() {
    let (sandbox, _) = Sandbox::with_session(1);
    sandbox.append(work(&mut script("aaaa2222"), 1..=1));
    for (target, cause) in [
        (&[][..], "required"),
        (&[""], "no session starts with"),
        (&["aaaa"], "matches 2 sessions"),
        (&["--project", OTHER_PROJECT], "nothing is known of a project"),
        (&["--before", "last week"], "is not a date"),
    ] {
        assert!(sandbox.refusal(&[&["forget", "--yes"], target].concat()).contains(cause), "{target:?}");
    }
    assert_eq!(hits(&sandbox, "LIMIT_1_5").len(), 2);
}
