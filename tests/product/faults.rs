//! Killed processes, and stores that are full, locked, shared, damaged or newer.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use rusqlite::Connection;
use serde_json::json;
use throughline_top::actions::recall;
use throughline_top::index::ingest;

use crate::conversation::{Sent, rewrite};
use crate::handoff::{hook, start_hook};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work};

const TURNS: usize = 7;

/// The product under a shell's `ulimit`. A write past the file size limit fails as on a full disk.
pub fn under_limit(sandbox: &Sandbox, limit: &str, args: &[&str]) -> Command {
    let product = sandbox.command(args);
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().envs(product.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
        .args(["-c", &format!("trap '' XFSZ; ulimit {limit}; exec \"$@\""), "sh"])
        .arg(product.get_program())
        .args(product.get_args());
    shell
}

fn start(sandbox: &Sandbox, args: &[&str]) -> Child {
    sandbox.command(args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn database(sandbox: &Sandbox) -> Connection {
    Connection::open(sandbox.data.join("store.db")).unwrap()
}

/// Kills the process that `begin` starts at seeded moments spread over its whole run, until 45 kills have landed.
fn kill_often(prepare: impl Fn(&Sandbox), begin: impl Fn(&Sandbox) -> Child, check: impl Fn(&Sandbox)) {
    let (mut kills, mut lifetime) = (0, None);
    for attempt in 0.. {
        let (sandbox, script) = Sandbox::with_session(TURNS);
        let original = fs::read(sandbox.path_of(&script)).unwrap();
        prepare(&sandbox);
        let (mut child, started) = (begin(&sandbox), Instant::now());
        if let Some(lifetime) = lifetime {
            std::thread::sleep(std::time::Duration::mul_f64(lifetime, (f64::from(attempt) * 0.618_034).fract()));
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        lifetime.get_or_insert(started.elapsed());
        kills += u32::from(!status.success());
        assert_eq!(fs::read(sandbox.path_of(&script)).unwrap(), original);
        check(&sandbox);
        if kills == 45 {
            return;
        }
    }
}

/// Whichever conversation the work goes on in is whole, and all that it lacks can be recalled.
fn assert_nothing_lost(sandbox: &Sandbox) {
    let listed = sandbox.json(&["sessions", "--all"]);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["turns"]), (1, &json!(TURNS)));
    let id = listed[0]["id"].as_str().unwrap();
    if id == SESSION {
        return;
    }
    let (app, session) = (sandbox.app(), sandbox.session(id));
    for stub in session.conversation.items.iter().filter(|item| item.evicted) {
        assert_eq!(recall::item(&app, stub.id, None, None).unwrap().block.text(), file_body(stub.turn as usize));
    }
    let whole = |sent: &Sent| (1..=TURNS).all(|turn| sent.text().contains(&file_body(turn)));
    assert!(whole(&Sent::of(sandbox, id)) || whole(&rewrite(sandbox, &["undo", id]).1));
}

#[test]
fn a_killed_eviction_loses_nothing() {
    kill_often(|_| {}, |sandbox| start(sandbox, &["evict", SESSION]), assert_nothing_lost);
}

#[test]
fn a_killed_compaction_loses_nothing() {
    kill_often(|_| {}, |sandbox| start(sandbox, &["compact", SESSION]), assert_nothing_lost);
}

#[test]
fn a_killed_undo_loses_nothing() {
    let evict = |sandbox: &Sandbox| drop(sandbox.run(&["evict", SESSION]));
    kill_often(evict, |sandbox| start(sandbox, &["undo", SESSION]), assert_nothing_lost);
}

#[test]
fn a_killed_handoff_is_inherited_whole_or_still_armed() {
    let arm = |sandbox: &Sandbox| drop(sandbox.run(&["handoff", SESSION]));
    kill_often(
        arm,
        |sandbox| start_hook(sandbox, 7, "UserPromptSubmit", "heir"),
        |sandbox| {
            let inherited = sandbox.app().store.turns(&throughline_top::model::ContextId::main("heir")).unwrap().len();
            let still_armed = hook(sandbox, 7, "UserPromptSubmit", "heir").is_some();
            assert_eq!(inherited, if still_armed { 0 } else { TURNS });
            assert!(sandbox.run(&["recall", "heir", "--turn", "1"]).contains(&file_body(1)));
        },
    );
}

#[test]
fn a_killed_ingest_counts_every_request_once() {
    let more =
        |sandbox: &Sandbox| (0..5).for_each(|n| drop(sandbox.append(work(&mut script(&format!("s{n}")), 1..=2))));
    kill_often(
        more,
        |sandbox| start(sandbox, &["sessions"]),
        |sandbox| {
            let app = sandbox.app();
            ingest::refresh(&app, |_| std::ops::ControlFlow::Continue(())).unwrap();
            let requests: usize = app.store.ledger(None).unwrap().iter().map(|run| run.spent.charges.len()).sum();
            assert_eq!(requests, 2 * (TURNS + 5 * 2));
        },
    );
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_at_any_size_leaves_the_conversation_and_names_the_cause() {
    let mut failures = 0;
    for blocks in (0..600).step_by(40) {
        let (sandbox, _) = Sandbox::with_session(TURNS);
        let output = under_limit(&sandbox, &format!("-f {blocks}"), &["evict", SESSION]).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() || (message.contains("the store") || message.contains("the copy")),
            "{message}"
        );
        failures += u32::from(!output.status.success());
        assert_nothing_lost(&sandbox);
    }
    assert!(failures > 2);
}

#[test]
fn a_locked_store_is_named_and_never_holds_up_a_hook() {
    let (sandbox, mut script) = Sandbox::with_session(TURNS);
    sandbox.run(&["sessions"]);
    let other = database(&sandbox);
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let message = sandbox.refusal(&["evict", SESSION]);
    assert!(message.contains("cannot write to the store") && message.contains("locked"), "{message}");
    assert_eq!(fs::read_dir(sandbox.path_of(&script).parent().unwrap()).unwrap().count(), 1);
    sandbox.append(work(&mut script, 8..=8));
    for event in ["UserPromptSubmit", "Stop"] {
        assert_eq!(hook(&sandbox, 7, event, SESSION), None);
    }
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (sandbox, _) = Sandbox::with_session(1);
    sandbox.run(&["sessions"]);
    database(&sandbox).pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(sandbox.data.join("store.db")).unwrap();
    assert!(sandbox.refusal(&["sessions"]).contains("written by a newer throughline-top"));
    assert_eq!(fs::read(sandbox.data.join("store.db")).unwrap(), before);
}

/// Overwrites the first page of a table, and returns the damaged file.
fn damage(sandbox: &Sandbox, table: &str) -> Vec<u8> {
    let sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?1";
    let (page, size): (u32, u32) = database(sandbox).query_row(sql, [table], |row| row.try_into()).unwrap();
    let path = sandbox.data.join("store.db");
    let mut bytes = fs::read(&path).unwrap();
    bytes[((page - 1) * size) as usize..(page * size) as usize].fill(0xAB);
    fs::write(path, &bytes).unwrap();
    bytes
}

#[test]
fn a_damaged_index_is_rebuilt_and_damaged_memory_is_never_deleted() {
    let (sandbox, _) = Sandbox::with_session(TURNS);
    sandbox.run(&["evict", SESSION]);
    let listed = sandbox.json(&["sessions", "--all"]);
    for part in ["files", "files_by_session", "files_by_activity"] {
        damage(&sandbox, part);
        assert_eq!(sandbox.json(&["sessions", "--all"]), listed, "{part}");
    }

    let damaged = damage(&sandbox, "blobs");
    assert!(sandbox.refusal(&["undo", SESSION]).contains("malformed"));
    assert_eq!(fs::read(sandbox.data.join("store.db")).unwrap(), damaged);
}

#[cfg(unix)]
#[test]
fn recall_works_on_a_full_disk() {
    let (sandbox, mut script) = Sandbox::with_session(TURNS);
    let evicted = sandbox.json(&["evict", SESSION, "--keep=0"]);
    let result = evicted["items"].as_array().unwrap().iter().find(|item| item["kind"] == "tool_result").unwrap();
    // The index is behind, and cannot be brought up to date.
    sandbox.append(work(&mut script, 8..=8));
    for args in [&["recall", result["id"].as_str().unwrap()][..], &["recall", SESSION, "--turn", "1"]] {
        let output = under_limit(&sandbox, "-f 0", args).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(&file_body(1)), "{args:?}: {output:?}");
    }
}

#[test]
fn a_digest_from_another_version_or_a_damaged_one_is_read_again() {
    let (sandbox, _) = Sandbox::with_session(TURNS);
    let (listed, totals) = (sandbox.json(&["sessions"]), sandbox.json(&["report"])["totals"].clone());
    database(&sandbox).execute("UPDATE files SET reader = reader + 1", []).unwrap();
    assert_eq!(sandbox.json(&["sessions"]), listed);

    database(&sandbox).execute("UPDATE files SET digest = x'ff'", []).unwrap();
    assert_eq!(sandbox.json(&["inspect", SESSION])["turns"], TURNS);
    assert_eq!((sandbox.json(&["sessions"]), sandbox.json(&["report"])["totals"].clone()), (listed, totals));
}
