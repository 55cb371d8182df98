//! The index follows the transcripts and the store.

use std::fs;
use std::ops::ControlFlow;
use std::process::Stdio;

use throughline_top::search::{self, Scope};

use super::{field, hits, printing};
use crate::conversation::rewrite;
use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, script, write};

#[test]
fn only_a_search_builds_the_index() {
    let (sandbox, _) = Sandbox::with_session(12);
    for args in [&["sessions"][..], &["report", "daily"], &["evict", SESSION]] {
        sandbox.run(args);
    }
    assert!(!sandbox.data.join("search.db").exists());
    assert_eq!(hits(&sandbox, "LIMIT_2_5").len(), 1);
    #[cfg(unix)]
    assert!(super::is_private(&sandbox.data.join("search.db")));
}

#[test]
fn an_update_reads_only_the_new_bytes_and_numbers_their_turns() {
    let (sandbox, mut script) = Sandbox::with_session(3);
    let app = sandbox.app();
    let bytes_indexed = || {
        sandbox.run(&["sessions"]);
        let mut bytes = 0;
        let note = |progress: throughline_top::index::ingest::Progress| {
            bytes = progress.done_bytes;
            ControlFlow::Continue(())
        };
        search::update(&app, &Scope::Everything, note).unwrap();
        bytes
    };
    let size = || sandbox.path_of(&crate::sandbox::script(SESSION)).metadata().unwrap().len();
    let first = size();
    assert_eq!([bytes_indexed(), bytes_indexed()], [first, 0]);
    sandbox.append(printing(&mut script, "kumquat"));
    assert_eq!(bytes_indexed(), size() - first);
    assert_eq!(hits(&sandbox, "kumquat")[0]["turn"], 4);
    assert_eq!(hits(&sandbox, "LIMIT_3_5").len(), 1);
}

#[test]
fn a_replaced_transcript_is_read_again() {
    let (sandbox, _) = Sandbox::with_session(2);
    assert_eq!(hits(&sandbox, "LIMIT_1_5").len(), 1);
    let mut other = script(SESSION);
    write(&sandbox.path_of(&other), printing(&mut other, "kumquat").take());
    assert_eq!([hits(&sandbox, "LIMIT_1_5").len(), hits(&sandbox, "kumquat").len()], [0, 1]);
}

#[test]
fn the_index_of_a_transcript_goes_with_it_and_evicted_content_stays() {
    let (sandbox, _) = Sandbox::with_session(12);
    sandbox.append(printing(&mut script("bbbb"), "kumquat"));
    rewrite(&sandbox, &["evict", SESSION]);
    assert_eq!([hits(&sandbox, "LIMIT_1_5").len(), hits(&sandbox, "kumquat").len()], [1, 1]);

    fs::remove_dir_all(&sandbox.claude).unwrap();
    let evicted = hits(&sandbox, "LIMIT_1_5");
    assert_eq!(field(&evicted, "session"), [SESSION]);
    assert_eq!(sandbox.run(&["recall", field(&evicted, "id")[0]]), file_body(1));
    let index = rusqlite::Connection::open(sandbox.data.join("search.db")).unwrap();
    let left: u32 = index.query_row("SELECT count(*) FROM words('kumquat')", [], |row| row.get(0)).unwrap();
    assert_eq!(left, 0);
}

#[test]
fn an_edited_or_deleted_fact_is_followed() {
    let sandbox = Sandbox::new();
    let facts = |args: &[&str]| sandbox.run(&[&["facts", "--project", PROJECT], args].concat());
    facts(&["add", "We deploy with Nix"]);
    assert_eq!(hits(&sandbox, "nix").len(), 1);
    facts(&["edit", "1", "We deploy with Guix"]);
    assert_eq!(field(&hits(&sandbox, "deploy"), "snippet"), ["We deploy with Guix"]);
    facts(&["delete", "1"]);
    assert!(hits(&sandbox, "deploy").is_empty());
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let (sandbox, _) = Sandbox::with_session(5);
    let (path, expected) = (sandbox.data.join("search.db"), hits(&sandbox, "LIMIT_2_5"));
    let sound = fs::read(&path).unwrap();
    let overwritten = [&sound[..4096], &vec![0xAA; sound.len() - 4096]].concat();
    for damaged in [b"not a database".repeat(500), overwritten, sound[..sound.len() / 2].to_vec(), Vec::new()] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(hits(&sandbox, "LIMIT_2_5"), expected);
    }
}

#[test]
fn searches_that_start_together_index_each_text_once() {
    let (sandbox, _) = Sandbox::with_session(20);
    let start = |_| sandbox.command(&["search", "LIMIT_2_5"]).stdout(Stdio::null()).spawn().unwrap();
    for mut search in [(); 4].map(start) {
        assert!(search.wait().unwrap().success());
    }
    let index = rusqlite::Connection::open(sandbox.data.join("search.db")).unwrap();
    let documents: u32 = index.query_row("SELECT count(*) FROM documents", [], |row| row.get(0)).unwrap();
    assert_eq!(documents, 20 * 4, "a prompt, a call, a result and a reply for each turn");
}
