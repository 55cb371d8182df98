//! Transcripts as crashes, editors and new clients leave them give the same figures as clean ones.

use proptest::prelude::*;
use serde_json::{Value, json};
use throughline_top::actions::{self, Action};
use throughline_top::memory::Strategy;

use crate::conversation::rewrite;
use crate::plans::seeded;
use crate::sandbox::{SESSION, Sandbox, file_body, script, work, write};

fn clean() -> String {
    work(&mut script(SESSION), 1..=8).take()
}

fn with(transcript: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    write(&sandbox.path_of(&script(SESSION)), transcript);
    sandbox
}

/// The clean transcript with `line` before its fourth turn.
fn with_line(line: impl AsRef<[u8]>) -> Vec<u8> {
    let clean = clean();
    let at = clean[..clean.find("Check part 4").unwrap()].rfind('\n').unwrap() + 1;
    [&clean.as_bytes()[..at], line.as_ref(), b"\n", &clean.as_bytes()[at..]].concat()
}

fn each_record(edit: impl Fn(&mut Value)) -> Vec<u8> {
    let edited = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        edit(&mut record);
        format!("{record}\n")
    };
    clean().lines().map(edited).collect::<String>().into_bytes()
}

fn figures(sandbox: &Sandbox) -> Value {
    let (session, plan) = (&sandbox.json(&["sessions", "--all"])[0], sandbox.json(&["evict", SESSION, "--dry-run"]));
    json!([session["context_tokens"], session["next_tokens"], session["turns"], plan["tokens_after"], plan["items"]])
}

#[test]
fn damage_changes_no_other_figure_and_does_not_prevent_eviction() {
    let spaced = |line: &str| {
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(line).unwrap()).unwrap().replace('\n', " ") + "\n"
    };
    let response = clean().lines().find(|line| line.contains("Part 1 is fine")).unwrap().to_owned();
    let torn = &response[..response.find(" is fine").unwrap()];
    let cases: Vec<(&str, Vec<u8>, u8)> = vec![
        ("a byte order mark", format!("\u{feff}{}", clean()).into(), 0),
        ("CRLF", clean().replace('\n', "\r\n").into(), 0),
        ("blank lines", clean().replace('\n', "\n\n  \n").into(), 0),
        ("no final newline", clean().trim_end().into(), 0),
        ("spaced JSON", clean().lines().map(spaced).collect::<String>().into(), 0),
        ("NUL runs", clean().replace('\n', "\n\0\0\0\0").into(), 0),
        ("a torn last line", (clean() + torn).into(), 0),
        ("a torn line", with_line(torn), 1),
        ("a torn line that the next joined", with_line(torn.replace("msg_", "msg_torn") + &response), 1),
        ("no JSON", with_line(b"\xff\xfe what"), 1),
        ("a list", with_line("[1, 2]"), 1),
        ("invalid UTF-8", with_line(b"{\"type\":\"note\",\"text\":\"\xff\xc3\"}"), 0),
        ("a lone surrogate", clean().replace("2.1.358", "2.1.358\\ud83d").into(), 0),
        ("an unknown record", with_line(r#"{"type":"hologram","uuid":"h","parentUuid":"h","usage":[]}"#), 0),
        ("wrong types", with_line(r#"{"type":"assistant","uuid":7,"message":{"usage":"many","content":4}}"#), 0),
        ("wrong types in every record", each_record(|record| record["isMeta"] = json!({"a": [1]})), 0),
        ("parent cycles", each_record(|record| record["parentUuid"] = record["uuid"].clone()), 0),
        ("deep nesting", with_line(format!("{{\"data\":{}1{}}}", "[".repeat(100_000), "]".repeat(100_000))), 0),
        ("a 50 MB line", with_line(json!({"type": "progress", "data": "x".repeat(50 << 20)}).to_string()), 0),
    ];
    let expected = figures(&with(clean()));
    for (name, transcript, bad_lines) in cases {
        let sandbox = with(transcript);
        assert_eq!(figures(&sandbox), expected, "{name}");
        let warning = String::from_utf8(sandbox.output(&["sessions"]).stderr).unwrap();
        assert_eq!(warning, if bad_lines > 0 { "throughline-top: skipped 1 unreadable line\n" } else { "" }, "{name}");
        let text = rewrite(&sandbox, &["evict", SESSION]).1.text();
        assert!(!text.contains(&file_body(1)) && text.contains("Check part 4"), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_line_past_the_limit_is_skipped_and_counted_under_a_memory_cap() {
    use std::io::{Seek, SeekFrom, Write};

    use throughline_top::transcript::MAX_LINE_BYTES;
    let sandbox = with("{\"type\":\"user\",\"text\":\"");
    let mut file = std::fs::OpenOptions::new().write(true).open(sandbox.path_of(&script(SESSION))).unwrap();
    file.seek(SeekFrom::Start(6 * MAX_LINE_BYTES as u64)).unwrap();
    write!(file, "\"}}\n{}", clean()).unwrap();
    let mut capped =
        crate::faults::under_limit(&sandbox, &format!("-d {}", 3 * MAX_LINE_BYTES / 1024), &["evict", SESSION]);
    let output = capped.env("RAYON_NUM_THREADS", "2").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "throughline-top: skipped 1 unreadable line\n");
    assert!(String::from_utf8_lossy(&output.stdout).starts_with("Evicted"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_input_nested_past_the_limit_is_evicted_and_recalled_as_text_under_a_memory_cap() {
    let deep = format!("{}1{}", "[".repeat(1_000_000), "]".repeat(1_000_000));
    let sandbox = with(clean().replacen("\"src/part1.rs\"", &deep, 1));
    let mut capped = crate::faults::under_limit(&sandbox, "-d 200000", &["evict", SESSION, "--keep=0", "--json"]);
    let output = capped.env("RAYON_NUM_THREADS", "2").output().unwrap();
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
    let input = outcome["items"].as_array().unwrap().iter().find(|item| item["kind"] == "tool_input").unwrap();
    assert!(sandbox.run(&["recall", input["id"].as_str().unwrap()]) == format!("{{\"file_path\":{deep}}}"));
    assert!(
        crate::conversation::Sent::of(&sandbox, outcome["session"].as_str().unwrap()).text().contains("Check part 4")
    );
}

/// Every value of a record, by its JSON pointer.
fn pointers(value: &Value, path: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(name, child)| pointers(child, format!("{path}/{name}")))
        .chain([path.clone()])
        .collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_mutation_of_a_transcript_breaks_the_reader_or_the_planners(edits in prop::collection::vec(any::<[u16; 3]>(), 1..25)) {
        let mut script = script(SESSION);
        work(&mut script, 1..=2).interject("Wait").claude_md("CLAUDE.md", "Rules").compact(true, "So far");
        let mut records: Vec<Value> = work(&mut script, 3..=4).take().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for [line, field, choice] in edits.into_iter().map(|edit| edit.map(usize::from)) {
            let (line, other) = (line % records.len(), choice % records.len());
            let paths = pointers(&records[line], String::new());
            let path = &paths[field % paths.len()];
            let borrowed = records[other].pointer(path).cloned().unwrap_or_default();
            let odd = [json!(0), json!(-1), json!(u32::MAX), json!(1e300), json!(""), json!([]), json!({}), json!("9999-12-31T23:59:59Z")];
            match choice % 12 {
                8 => records.swap(line, other),
                9 => records.insert(other, records[line].clone()),
                kind => *records[line].pointer_mut(path).unwrap() = odd.get(kind).cloned().unwrap_or(borrowed),
            }
        }
        let sandbox = with(records.iter().map(|record| format!("{record}\n")).collect::<String>());
        sandbox.configure("[memory]\nturns = 1\n");
        let (app, session) = (sandbox.app(), sandbox.session(SESSION));
        for request in &session.conversation.requests {
            prop_assert_eq!(request.composition.total(), request.context());
        }
        for action in [Action::Evict { keep: Some(0) }, Action::Compact(Strategy::Layered)] {
            if let Err(error) = actions::run(&app, &session, &action) {
                prop_assert!(error.to_string().starts_with("the conversation was left as it is"), "{error:#}");
            }
        }
    }
}
