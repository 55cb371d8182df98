//! What a released version left on the disk, its transcripts included, means the same to this one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throughline_top::transcript::discover;
use throughline_top::transcript::synthetic::Script;

use crate::conversation::rewrite;
use crate::sandbox::{PROJECT, SESSION, START, Sandbox, file_body, script, work, write};

/// Only evicted, where [`SESSION`] is also compacted.
const EVICTED: &str = "bbbb2222";
/// Its transcript is gone.
const ARCHIVED: &str = "cccc3333";
const WORKTREE: &str = "/work/site/.claude/worktrees/fox";
/// Stands for the config folder, whose name is no part of the format.
const ROOT: &str = "/claude";

#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// In base64.
    store: String,
    transcripts: BTreeMap<PathBuf, String>,
    /// Commands, each with the JSON that the released version printed.
    answers: Vec<(Vec<String>, Value)>,
}

fn fixture(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/left-by-{version}.json.zst"))
}

fn rename_root(sandbox: &Sandbox, from: &str, to: &str) {
    let store = Connection::open(sandbox.data.join("store.db")).unwrap();
    for (table, column) in [("ledger", "root"), ("archives", "root"), ("files", "root"), ("files", "path")] {
        store.execute(&format!("UPDATE {table} SET {column} = replace({column}, ?1, ?2)"), [from, to]).unwrap();
    }
    store.execute_batch("VACUUM").unwrap();
}

fn after_upgrade() -> (Sandbox, Snapshot) {
    let json = zstd::decode_all(File::open(fixture("0.1.0")).unwrap()).unwrap();
    let (sandbox, snapshot) = (Sandbox::new(), serde_json::from_slice::<Snapshot>(&json).unwrap());
    write(&sandbox.data.join("store.db"), BASE64_STANDARD.decode(&snapshot.store).unwrap());
    rename_root(&sandbox, ROOT, sandbox.claude.to_str().unwrap());
    for (path, text) in &snapshot.transcripts {
        write(&sandbox.claude.join(path), text);
    }
    (sandbox, snapshot)
}

/// Later versions may add fields.
fn with_the_fields_of(old: &Value, new: &Value) -> Value {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().map(|(name, value)| (name.clone(), with_the_fields_of(value, &new[name]))).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).map(|(old, new)| with_the_fields_of(old, new)).collect()
        }
        _ => new.clone(),
    }
}

#[test]
fn recalls_facts_receipts_archives_and_totals_are_the_same() {
    let (sandbox, snapshot) = after_upgrade();
    assert!(snapshot.answers.len() > 30);
    for (args, old) in &snapshot.answers {
        let new = sandbox.json(&args.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(with_the_fields_of(old, &new), *old, "{args:?}");
    }
}

#[test]
fn its_stubs_and_notes_are_undone() {
    let (sandbox, _) = after_upgrade();
    let whole = rewrite(&sandbox, &["undo", EVICTED]).1.text();
    assert!((1..=6).all(|turn| whole.contains(&file_body(turn))));

    rewrite(&sandbox, &["undo", SESSION]);
    let whole = rewrite(&sandbox, &["undo", SESSION]).1.text();
    assert!((1..=12).all(|turn| whole.contains(&file_body(turn))));
}

#[test]
fn its_archive_comes_back_byte_for_byte() {
    let (sandbox, _) = after_upgrade();
    let restored = sandbox.json(&["archive", "--restore", ARCHIVED]);
    assert_eq!(restored["resume"], format!("cd {PROJECT} && claude --resume {ARCHIVED}"));
    let text = fs::read_to_string(sandbox.path_of(&script(ARCHIVED))).unwrap();
    assert_eq!(text, work(&mut script(ARCHIVED), 21..=23).take());
}

#[test]
fn what_it_got_wrong_is_put_right_and_nothing_counts_twice() {
    let (sandbox, _) = after_upgrade();
    assert_eq!(sandbox.json(&["facts", "--project", "/work/site"])[0]["text"], "The site is static");
    assert_eq!(sandbox.json(&["report", "--project", "/work/site"])["totals"]["requests"], 2);
    assert_eq!(sandbox.json(&["report", "--project", "/work/relay"])["totals"]["requests"], 6);
}

#[test]
fn processes_that_upgrade_at_once_all_succeed() {
    let (sandbox, _) = after_upgrade();
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(sandbox.json(&["facts", "--project", PROJECT])[0]["text"], "We use tabs"));
        }
    });
}

#[cfg(unix)]
#[test]
fn the_plugin_survives_a_package_manager_moving_the_program_behind_its_link() {
    for (started_as, is_on_path) in [("bin/throughline-top", false), ("cellar/1/throughline-top", true)] {
        let sandbox = Sandbox::new();
        let link = sandbox.home().join("bin/throughline-top");
        let point_at = |version: &str| {
            let program = sandbox.home().join("cellar").join(version).join("throughline-top");
            fs::create_dir_all(link.with_file_name("")).unwrap();
            std::os::unix::fs::symlink(program, &link).unwrap();
        };
        let cellar = sandbox.home().join("cellar");
        fs::create_dir_all(cellar.join("1")).unwrap();
        // In a process of its own: another test's child could inherit the open file, which then cannot be run.
        let mut copy = Command::new("cp");
        assert!(copy.arg(env!("CARGO_BIN_EXE_throughline-top")).arg(cellar.join("1")).status().unwrap().success());
        point_at("1");
        let run = |program: &Path, command: &str| {
            let mut run = like(&sandbox.command(&[command]), program);
            if !is_on_path {
                run.env_remove("PATH");
            }
            run.output().unwrap()
        };
        assert!(run(&sandbox.home().join(started_as), "install").status.success());

        fs::rename(cellar.join("1"), cellar.join("2")).unwrap();
        fs::remove_file(&link).unwrap();
        point_at("2");
        let installed = fs::read_to_string(sandbox.claude.join("skills/throughline-top/hooks/installed.ts")).unwrap();
        assert!(installed.contains(link.to_str().unwrap()) && !installed.contains("cellar"), "{installed}");
        let doctor = run(&link, "doctor");
        assert!(doctor.status.success(), "{doctor:?}");
    }
}

/// Another program, with the same arguments and environment.
fn like(command: &Command, program: &Path) -> Command {
    let mut other = Command::new(program);
    other.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    other.args(command.get_args());
    other
}

fn write_history(sandbox: &Sandbox) {
    sandbox.append(work(&mut script(SESSION), 1..=12));
    sandbox.append(work(&mut script(EVICTED), 1..=6));
    sandbox.append(work(&mut script(ARCHIVED), 21..=23));
    let mut subagent = script(SESSION);
    subagent.sidechain = true;
    let folder = sandbox.path_of(&subagent).with_extension("");
    write(&folder.join("subagents/agent-a1.jsonl"), work(&mut subagent, 31..=32).take());
    sandbox.append(work(&mut Script::new("dddd4444", WORKTREE, "claude-opus-4-7", START), 1..=1));
    let mut relayed = Script::new("eeee5555", "/work/relay", "claude-opus-4-7", START);
    work(&mut relayed, 1..=3);
    write(
        &sandbox.path_of(&relayed),
        crate::gateways::with_messages(&mut relayed, |message| message["id"] = json!("1")),
    );
}

#[test]
#[ignore = "run once for each release, with THROUGHLINE_BINARY naming its binary"]
fn write_the_fixture_of_a_release() {
    let sandbox = Sandbox::new();
    let released = |args: &[&str]| {
        let program = PathBuf::from(std::env::var_os("THROUGHLINE_BINARY").unwrap());
        let output = like(&sandbox.command(args), &program).output().unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let ask = |args: &[&str]| serde_json::from_str::<Value>(&released(&[args, &["--json"]].concat())).unwrap();
    let ids = |outcome: Value| -> Vec<String> {
        outcome["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()).collect()
    };

    write_history(&sandbox);
    sandbox.configure("[memory]\nturns = 2");
    ask(&["report"]);
    ask(&["pin", SESSION, ids(ask(&["evict", SESSION, "--keep=0", "--dry-run"])).last().unwrap()]);
    ask(&["archive", ARCHIVED]);
    fs::remove_file(sandbox.path_of(&script(ARCHIVED))).unwrap();
    ask(&["facts", "add", "We use tabs", "--project", PROJECT]);
    ask(&["facts", "add", "The site is static", "--project", WORKTREE]);
    ask(&["autopilot", "on", SESSION]);
    let evicted = [ids(ask(&["evict", SESSION])), ids(ask(&["evict", EVICTED, "--keep=0"]))].concat();
    ask(&["compact", SESSION]);

    let mut questions = vec![
        vec!["facts", "--project", PROJECT],
        vec!["receipts", SESSION],
        vec!["receipts", EVICTED],
        vec!["recall", SESSION, "--turn", "1-12"],
        vec!["recall", ARCHIVED, "--turn", "2"],
        vec!["archive"],
    ];
    questions.extend(["daily", "session", "project", "model"].map(|by| vec!["report", by, "--project", PROJECT]));
    questions.extend(evicted.iter().map(|id| vec!["recall", id]));
    let answer = |args: Vec<&str>| {
        let mut answer = ask(&args);
        // These tell of the time and the place in which they were asked.
        for archive in answer.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            archive.remove("root");
        }
        if let Some(report) = answer.as_object_mut() {
            report.retain(|name, _| !["pace", "quota", "notes"].contains(&name.as_str()));
        }
        (args.into_iter().map(str::to_owned).collect(), answer)
    };
    let answers = questions.into_iter().map(answer).collect();

    rename_root(&sandbox, sandbox.claude.to_str().unwrap(), ROOT);
    let transcript =
        |path: PathBuf| (path.strip_prefix(&sandbox.claude).unwrap().to_owned(), fs::read_to_string(&path).unwrap());
    let files = discover(std::slice::from_ref(&sandbox.claude)).files;
    let snapshot = Snapshot {
        store: BASE64_STANDARD.encode(fs::read(sandbox.data.join("store.db")).unwrap()),
        transcripts: files.into_iter().map(|found| transcript(found.file.path)).collect(),
        answers,
    };
    let path = fixture(released(&["--version"]).split_whitespace().last().unwrap());
    assert!(!path.exists(), "a release's fixture is never rewritten");
    write(&path, zstd::bulk::compress(&serde_json::to_vec(&snapshot).unwrap(), 19).unwrap());
}
