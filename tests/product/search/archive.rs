//! `archive`, and writing an archive back.

use std::fs;

use serde_json::json;

use super::{field, hits, printing, subagent};
use crate::sandbox::{SESSION, Sandbox, file_body, work, write};

fn sql(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap()
}

#[test]
fn an_archive_outlives_the_clean_up_and_is_written_back_byte_for_byte() {
    let (sandbox, mut script) = Sandbox::with_session(3);
    // Longer than one part.
    let main = sandbox.append(script.title(&"long ".repeat(1_000_000)));
    let spilled = main.with_extension("").join("tool-results/large.txt");
    write(&spilled, [0, 159, 146, 150]);
    let paths = [subagent(&sandbox, &script, "kumquat"), spilled, main];
    let contents = || paths.each_ref().map(|path| fs::read(path).unwrap());
    let (original, totals) = (contents(), sandbox.json(&["report", "daily"])["totals"].take());
    let archive = sandbox.json(&["archive", "aaaa"]);
    assert_eq!((&archive["files"], &archive["bytes"]), (&json!(3), &json!(original.concat().len())));

    fs::remove_dir_all(&sandbox.claude).unwrap();
    assert_eq!(sandbox.json(&["archive"]), json!([archive]));
    assert_eq!(field(&hits(&sandbox, "kumquat"), "session"), [SESSION]);
    assert!(sandbox.run(&["recall", "aaaa", "--turn", "2"]).contains(&file_body(2)));

    let restored = sandbox.json(&["archive", "aaaa", "--restore"]);
    assert_eq!(restored["resume"], format!("cd /work/api-server && claude --resume {SESSION}"));
    assert!(contents() == original);
    #[cfg(unix)]
    assert!(paths.iter().all(|path| super::is_private(path) && super::is_private(path.parent().unwrap())));
    assert_eq!(sandbox.json(&["report", "daily"])["totals"], totals, "nothing is counted twice");
    assert_eq!(hits(&sandbox, "LIMIT_2_5").len(), 1);
}

#[test]
fn writing_back_never_replaces_a_file() {
    let (sandbox, mut script) = Sandbox::with_session(1);
    let agent = subagent(&sandbox, &script, "kumquat");
    sandbox.run(&["archive", SESSION]);
    let main = sandbox.append(printing(&mut script, "newer"));
    assert!(sandbox.refusal(&["archive", SESSION, "--restore"]).contains("the client still has this session"));
    assert!(fs::read_to_string(&main).unwrap().contains("newer"));

    fs::remove_file(&main).unwrap();
    write(&agent, "changed");
    assert_eq!(sandbox.json(&["archive", SESSION, "--restore"])["files"], json!([main]));
    assert_eq!(fs::read_to_string(agent).unwrap(), "changed");
}

#[test]
fn archiving_again_adds_what_is_new_and_never_loses_what_was_kept() {
    let (sandbox, mut script) = Sandbox::with_session(2);
    sandbox.run(&["archive", SESSION]);
    let path = sandbox.append(work(&mut script, 3..=3));
    sandbox.run(&["archive", SESSION]);
    let unused =
        "SELECT count(*) FROM blobs WHERE hash NOT IN (SELECT blob FROM items UNION SELECT blob FROM archives)";
    assert_eq!(sql(&sandbox).query_row(unused, [], |row| row.get::<_, u32>(0)).unwrap(), 0);

    let whole = fs::read_to_string(&path).unwrap();
    write(&path, whole.lines().next().unwrap());
    assert!(sandbox.refusal(&["archive", SESSION]).contains("it has shrunk"));
    fs::remove_file(&path).unwrap();
    sandbox.run(&["archive", SESSION, "--restore"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), whole);
}

#[test]
fn a_damaged_archive_is_refused_and_writes_no_transcript() {
    for damage in
        ["UPDATE blobs SET data = x'00'", "DELETE FROM blobs", "UPDATE archives SET path = 'projects/../../x'"]
    {
        let (sandbox, script) = Sandbox::with_session(1);
        sandbox.run(&["archive", SESSION]);
        fs::remove_dir_all(&sandbox.claude).unwrap();
        sql(&sandbox).execute(damage, []).unwrap();
        assert!(sandbox.refusal(&["archive", SESSION, "--restore"]).contains("the archive is damaged"), "{damage}");
        assert!(!sandbox.path_of(&script).exists() && !sandbox.home().join("x").exists());
    }
}

#[test]
fn an_unknown_session_gets_one_sentence() {
    let (sandbox, _) = Sandbox::with_session(1);
    assert!(sandbox.run(&["archive"]).starts_with("No archives"));
    assert!(sandbox.refusal(&["archive", "../x"]).contains("no session starts with"));
    assert!(sandbox.refusal(&["archive", SESSION, "--restore"]).contains("no archived session starts with"));
}
