//! What a query finds, and in what order.

use serde_json::json;

use super::{OTHER_PROJECT, field, hits, hits_in, in_other_project, printing, subagent};
use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{PROJECT, SESSION, Sandbox, script};

/// One turn for each output.
fn with_outputs(outputs: &[&str]) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    for output in outputs {
        sandbox.append(printing(&mut script, output));
    }
    sandbox
}

fn snippets(sandbox: &Sandbox, query: &str) -> Vec<String> {
    field(&hits(sandbox, query), "snippet").into_iter().map(str::to_owned).collect()
}

#[test]
fn identifiers_paths_and_punctuation_are_found_as_typed() {
    let cases = [
        ("max_retry_count", "let max_retry_count = 3", "max retry count"),
        ("src/auth/token.rs:42", "at src/auth/token.rs:42:7", "src/auth.rs token 42"),
        ("Vec<Option<u8>>", "expected Vec<Option<u8>>", "Option<Vec<u8>>"),
        ("--no-verify", "git push --no-verify", "no verify step"),
        ("10.0.0.7:5432", "ECONNRESET 10.0.0.7:5432", "10.0.7.0:5432"),
        (r"C:\Users\me", r"cannot open C:\Users\me\a.txt", "C Users me"),
        ("!==", "left !== right", "left == right"),
    ];
    let sandbox = with_outputs(&cases.iter().flat_map(|(_, found, near)| [*found, *near]).collect::<Vec<_>>());
    for (query, found, _) in cases {
        assert_eq!(snippets(&sandbox, query)[0], found, "{query}");
    }
    assert_eq!(snippets(&sandbox, "src/auth/token.rs:42").len(), 1, "the same words in another order are no path");
}

#[test]
fn a_part_of_a_name_another_case_and_an_unfinished_word_are_found() {
    let sandbox = with_outputs(&["fn parseHTTPHeader()", "ÉCOLE"]);
    for query in ["header", "parse_http_header", "PARSEHTTPHEADER", "parseHT"] {
        assert_eq!(snippets(&sandbox, query), ["fn parseHTTPHeader()"], "{query}");
    }
    assert_eq!(snippets(&sandbox, "école"), ["ÉCOLE"]);
}

#[test]
fn korean_japanese_and_chinese_are_found_inside_unspaced_text() {
    let outputs = ["데이터베이스연결오류가 발생했습니다", "サーバーへの接続に失敗しました", "无法读取配置文件"];
    let sandbox = with_outputs(&outputs);
    for (query, output) in [("오류", 0), ("接続", 1), ("サーバー", 1), ("配置文件", 2), ("读", 2)] {
        let hit = &hits(&sandbox, query)[0];
        let edge = |name: &str| hit["highlights"][0][name].as_u64().unwrap() as usize;
        assert_eq!(hit["snippet"], outputs[output]);
        assert_eq!(&outputs[output][edge("start")..edge("end")], query);
    }
    assert!(hits(&sandbox, "続接").is_empty());
}

#[test]
fn no_query_is_syntax_for_fts5_or_sql() {
    let queries = [
        "alpha NOT beta",
        "NEAR(alpha beta)",
        "text:alpha",
        "\"alpha",
        "alpha*",
        "^alpha",
        "{scope}",
        "*",
        "'); DROP TABLE words; --",
        "%",
    ];
    let sandbox = with_outputs(&[&queries[..], &["alpha", "beta"]].concat());
    for query in queries {
        assert_eq!(snippets(&sandbox, query)[0], query);
    }
    assert!(sandbox.refusal(&["search", " "]).contains("the query is empty"));
    assert!(sandbox.refusal(&["search", &"a".repeat(1_001)]).contains("at most 1000 characters"));
}

#[test]
fn a_question_finds_the_turn_that_has_most_of_its_words() {
    let (sandbox, mut script) = Sandbox::with_session(3);
    sandbox.append(script.prompt("The upload keeps retrying").reply("I dropped the retry queue: it hid failures."));
    let hit = &hits(&sandbox, "why did we drop the queue for retries?")[0];
    assert_eq!((&hit["kind"], &hit["turn"], &hit["session"]), (&json!("reply"), &json!(4), &json!(SESSION)));
}

#[test]
fn every_kind_of_hit_is_recalled_by_its_id() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.prompt("kumquat asked").call("Bash", json!({"command": "kumquat called"}), "kumquat printed");
    sandbox.append(script.reply("kumquat answered").compact(false, "kumquat summarised"));
    subagent(&sandbox, &script, "kumquat delegated");
    sandbox.run(&["facts", "add", "kumquat noted", "--project", PROJECT]);
    let found = hits(&sandbox, "kumquat");
    let mut kinds = field(&found, "kind");
    kinds.sort_unstable();
    assert_eq!(kinds, ["fact", "prompt", "reply", "summary", "tool_input", "tool_result", "tool_result"]);
    for (id, snippet) in field(&found, "id").into_iter().zip(field(&found, "snippet")) {
        assert!(sandbox.run(&["recall", id]).contains(snippet), "{snippet}");
    }
}

#[test]
fn a_scope_is_a_session_with_its_chain_a_project_or_everything() {
    let (sandbox, mut first) = Sandbox::with_session(12);
    sandbox.append(printing(&mut first, "kumquat original"));
    let copy = rewrite(&sandbox, &["evict", SESSION]).0;
    append_now(&sandbox, printing(&mut resume(&sandbox, &copy), "kumquat copy"));
    sandbox.append(printing(&mut script("bbbb"), "kumquat neighbour"));
    sandbox.append(printing(&mut in_other_project("cccc"), "kumquat stranger"));
    let found = |scope: &[&str]| {
        let hits = hits_in(&sandbox, scope, "kumquat");
        let mut words: Vec<&str> = field(&hits, "snippet").iter().map(|text| &text["kumquat ".len()..]).collect();
        words.sort_unstable();
        words.join(" ")
    };
    assert_eq!(found(&["--session", &copy]), "copy original");
    assert_eq!(found(&["--session", SESSION]), "copy original");
    assert_eq!(found(&["--project", PROJECT]), "copy neighbour original");
    assert_eq!(found(&["--project", OTHER_PROJECT]), "stranger");
    assert_eq!(found(&["--all"]), "copy neighbour original stranger");
    assert_eq!(found(&[]), found(&["--all"]), "outside any project");
}

#[test]
fn a_session_that_repeats_a_name_does_not_crowd_out_another() {
    let sandbox = with_outputs(&["kumquat kumquat"; 8]);
    sandbox.append(printing(&mut script("bbbb"), &format!("kumquat {}", "filler ".repeat(20))));
    assert!(field(&hits(&sandbox, "kumquat"), "session")[..5].contains(&"bbbb"));
}

#[test]
fn a_hit_never_prints_an_escape_sequence() {
    let sandbox = with_outputs(&["\x1b[31mkumquat\x1b[0m \x1b]0;owned\x07 \u{202e}"]);
    let printed = sandbox.run(&["search", "kumquat"]);
    assert!(printed.contains("kumquat") && !printed.contains(['\x1b', '\x07', '\u{202e}']), "{printed:?}");
}

#[test]
fn a_question_finds_what_was_said_before_tool_output_and_a_kind_narrows_it() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.title("Queue work");
    for run in 0..6 {
        let log = format!("run {run}: drop retry queue\nretry queue: drop item\nqueue retry, drop\n");
        script
            .prompt(&format!("Go on {run}"))
            .call("Bash", json!({"command": "make"}), &log)
            .reply(&format!("Ran {run}"));
    }
    sandbox.append(
        script.prompt("And now?").reply("The retry queue had to go, because it hid the real failures from us."),
    );
    let search =
        |more: &[&str]| sandbox.json(&[&["search", "why did we drop the retry queue", "--all"], more].concat());
    let hits = search(&[]);
    assert_eq!((&hits[0]["kind"], &hits[0]["title"]), (&json!("reply"), &json!("Queue work")));
    assert_eq!(hits[1]["kind"], "tool_result");
    assert_eq!(search(&["--kind", "said"]).as_array().unwrap().len(), 1);
    assert_eq!(search(&["--kind", "results"]).as_array().unwrap().len(), 6);
    assert!(search(&["--kind", "prompts"]).as_array().unwrap().is_empty());
}
