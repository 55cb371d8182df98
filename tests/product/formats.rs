//! A store of every format that was ever released opens whole.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, write};

fn fixture(format: u32) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/store-{format}.db.zst"))
}

fn present_format(sandbox: &Sandbox) -> u32 {
    sandbox.run(&["sessions"]);
    let store = rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap();
    store.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

#[test]
fn what_was_stored_in_each_format_is_all_there() {
    for format in 1..present_format(&Sandbox::new()) {
        let sandbox = Sandbox::new();
        write(&sandbox.data.join("store.db"), zstd::decode_all(fs::File::open(fixture(format)).unwrap()).unwrap());
        let store = sandbox.app().store;
        let receipts = store.all_receipts().unwrap();
        let evicted = store.items(&receipts[0].items).unwrap();
        assert!(evicted.iter().any(|item| item.block.text() == file_body(1)));
        assert_eq!(store.items(&receipts[1].snapshot).unwrap().len(), receipts[1].snapshot.len());
        assert_eq!(store.lineage(&receipts[1].context.session).unwrap().sessions().last().unwrap(), SESSION);
        assert!(sandbox.run(&["recall", &receipts[1].context.session, "--turn", "3"]).contains(&file_body(3)));
        assert_eq!((store.facts(PROJECT).unwrap()[0].text.as_str(), store.pins().unwrap().len()), ("We use tabs", 1));
        assert_eq!(store.ledger(Some(SESSION)).unwrap()[0].spent.charges.len(), 24);
        assert_eq!(sandbox.json(&["autopilot", "status", &receipts[1].context.session])["on"], json!(true));
        assert!(sandbox.run(&["export", SESSION]).contains("Part 12 is fine."));
    }
}

#[test]
#[ignore = "run once for each new format, to write its fixture"]
fn write_the_fixture_of_the_present_format() {
    let (sandbox, _) = Sandbox::with_session(12);
    let planned = sandbox.json(&["evict", SESSION, "--keep=0", "--dry-run"]);
    let newest = planned["items"].as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
    sandbox.configure("[memory]\nturns = 2");
    for args in [
        &["pin", SESSION, newest][..],
        &["archive", SESSION],
        &["autopilot", "on", SESSION],
        &["facts", "add", "We use tabs", "--project", PROJECT],
        &["evict", SESSION],
        &["compact", SESSION],
    ] {
        sandbox.run(args);
    }
    let path = fixture(present_format(&sandbox));
    let store = rusqlite::Connection::open(sandbox.data.join("store.db")).unwrap();
    // The scratch folder's name is no part of the format.
    store
        .execute_batch(
            "DELETE FROM files; UPDATE ledger SET root = '/claude'; UPDATE archives SET root = '/claude'; VACUUM",
        )
        .unwrap();
    drop(store);
    assert!(!path.exists(), "a released format's fixture is never rewritten");
    write(&path, zstd::encode_all(fs::File::open(sandbox.data.join("store.db")).unwrap(), 19).unwrap());
}
