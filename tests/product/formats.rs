//! A store of every format that was ever released opens whole.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{PROJECT, SESSION, Sandbox, file_body, write};

fn fixture(format: u32) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/store-{format}.db.zst"))
}

const RELEASED_FORMATS: [u32; 1] = [1];

#[test]
fn what_was_stored_in_each_format_is_all_there() {
    for format in RELEASED_FORMATS {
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
