use serde_json::json;
use throughline_top::model::clock;

use super::Demo;
use crate::conversation::Sent;
use crate::headless::Headless;
use crate::sandbox::{SESSION, Sandbox, file_body, script};

fn open(sandbox: &Sandbox) -> Headless {
    Headless::new(&sandbox.app(), clock::now(), 100, 36)
}

/// Which of the first three turns' results the newest copy still sends.
fn sent(sandbox: &Sandbox) -> [bool; 3] {
    let text = Sent::of(sandbox, sandbox.json(&["sessions"])[0]["id"].as_str().unwrap()).text();
    [1, 2, 3].map(|turn| text.contains(&file_body(turn)))
}

#[test]
fn enter_goes_from_a_session_to_an_item_and_esc_comes_back() {
    let (sandbox, _) = Sandbox::with_session(3);
    let mut screen = open(&sandbox);
    screen.shows(&["api-server Check part 1", "/1M", "opus-4-7", "ended"]);
    screen.press("Enter").shows(&["request 6/6", "▶ 3"]);
    screen.press("k").shows(&["request 4/6", "▶ 2"]).press("←").shows(&["request 3/6", "▶ 2"]);
    screen.press("Enter Tab").shows(&["› turn 2", "tool I/O", "src/part2.rs"]);
    screen.press("j Enter j Enter").shows(&["pub const LIMIT_2_0", "line 1/100"]);
    screen.press("/").type_text("limit_2_77").press("Enter").shows(&["LIMIT_2_77"]).lacks("LIMIT_2_0:");
    screen.press("y o");
    assert_eq!(screen.sent[0], file_body(2), "y copies the content exactly");
    assert!(screen.sent[1].contains("LIMIT_2_99"), "o pages all of it");
    screen.press("Esc Esc Esc").shows(&["e evict", "Check part 1"]).lacks("›").press("q");
    assert_eq!(screen.sent[2], "quit");
}

#[test]
fn e_writes_a_copy_at_once_and_u_takes_it_back() {
    let (sandbox, _) = Sandbox::with_session(12);
    let mut screen = open(&sandbox);
    screen.shows(&["e frees ~"]).press("e").shows(&[
        "written to the copy",
        "cd /work/api-server && claude --resume",
        "Evicted ~",
    ]);
    assert!(screen.sent[0].contains("claude --resume"), "the command is copied");
    assert_eq!(screen.text().matches("  ended ").count(), 1, "the original and its copy are one line");
    assert_eq!(sent(&sandbox), [false; 3]);
    screen.shows(&["still in use"]).press("e").shows(&["Evicted 6 items"]).lacks("in use");
    screen.press("e").shows(&["Nothing to evict."]).press("u u").shows(&["Put back"]);
    assert_eq!(sent(&sandbox), [true; 3]);
}

#[test]
fn marked_turns_go_pinned_ones_stay_and_one_can_be_restored() {
    let (sandbox, _) = Sandbox::with_session(3);
    let mut screen = open(&sandbox);
    screen.press("Enter g Space").shows(&["marked · e frees ~"]).press("p").shows(&["Pinned"]);
    screen.press("Space Space e").shows(&["Evicted"]).lacks("marked");
    assert_eq!(sent(&sandbox), [false, true, false]);
    screen.press("g r").shows(&["Put back 1 item"]);
    assert_eq!(sent(&sandbox), [true, true, false]);
}

#[test]
fn e_on_a_finding_fixes_just_that() {
    let (sandbox, mut script) = Sandbox::with_session(3);
    sandbox.append(
        script.prompt("Again").call("Read", json!({"file_path": "src/part2.rs"}), &file_body(9)).reply("Same."),
    );
    let mut screen = open(&sandbox);
    screen.press("Enter Tab").shows(&["read again src/part2.rs", "Press e"]).press("e").shows(&["findings 0"]);
    assert_eq!(sent(&sandbox), [true, false, true]);
}

#[test]
fn the_picker_previews_each_strategy_and_compacts_with_one() {
    let (sandbox, _) = Sandbox::with_session(24);
    let mut screen = open(&sandbox);
    assert_eq!(screen.press("C").shows(&["layered", "window", "summary", "hybrid"]).text().matches("→ ~").count(), 4);
    screen.press("j Enter").shows(&["Compacted"]).lacks("hybrid");
    assert_eq!(sent(&sandbox), [false; 3]);
    screen.press("m Tab Tab Tab").shows(&["old turns 4", "recent 20", "sessions 2", "Check part 1"]);
}

#[test]
fn facts_are_added_edited_and_deleted() {
    let (sandbox, _) = Sandbox::with_session(1);
    let facts =
        || sandbox.app().store.facts("/work/api-server").unwrap().into_iter().map(|fact| fact.text).collect::<Vec<_>>();
    let mut screen = open(&sandbox);
    screen.press("m n").type_text("We use tabs").press("Enter").shows(&["facts 1"]);
    screen.press("Enter").type_text(", quite").press("Enter");
    assert_eq!(facts(), ["We use tabs, quite"]);
    screen.press("d").shows(&["facts 0"]);
    assert!(facts().is_empty());
    screen.press("u").shows(&["facts 1"]).press("u").shows(&["No fact has been deleted"]);
}

#[test]
fn the_window_autopilot_and_handoff_are_set_from_the_list() {
    let (sandbox, _) = Sandbox::with_session(1);
    let mut screen = open(&sandbox);
    screen.press("w").type_text("1k").press("Enter").shows(&["has already held"]);
    screen.press("w").type_text("200k").press("Enter").shows(&["/200k", "set by you"]);
    screen.press("H").shows(&["hand-off armed"]).press("H").lacks("hand-off armed").press("a");
    assert_eq!(sandbox.json(&["autopilot", "status", SESSION])["on"], true);
}

#[test]
fn a_hit_and_a_drain_each_lead_to_their_turn() {
    let (sandbox, _) = Sandbox::with_session(3);
    let mut screen = open(&sandbox);
    screen
        .press("/")
        .type_text("LIMIT_2_50")
        .shows(&["turn 2 · tool result"])
        .press("Enter")
        .shows(&["› turn 2", "▶ Read src/part2.rs"]);
    screen.press("Enter").shows(&["LIMIT_2_0"]).press("Esc Esc Esc D").shows(&["Nothing priced was spent"]);
    screen
        .press("Tab Tab")
        .click("File reads")
        .click("File reads")
        .click("src/part1.rs")
        .press("Enter")
        .shows(&["› turn 1"]);
}

#[test]
fn the_list_is_filtered_and_sorted_and_takes_clicks() {
    let demo = Demo::new();
    let mut screen = demo.screen(100, 36);
    screen.press("f").type_text("DOCS blog").shows(&["migrate the blog"]).lacks("flaky").press("Esc").shows(&["flaky"]);
    screen.press("s g").shows(&["FULL↓", "▶ docs-site migrate the blog", "!!"]);
    screen.click("round invoices").shows(&["▶ billing"]).click("round invoices").shows(&["› billing"]);
    screen.click("findings").shows(&["MCP server never called tracker"]).click("help").shows(&["› keys"]);
}

#[test]
fn a_subagent_has_its_own_bar_and_is_evicted_only_while_it_runs() {
    let demo = Demo::new();
    let mut screen = demo.screen(100, 36);
    screen.press("Enter Tab Tab").shows(&["subagents 3", "/200k"]).press("Enter").shows(&["› Explore", "haiku-4-5"]);
    screen.press("e").shows(&["only while it runs"]);
}

#[test]
fn escape_sequences_are_shown_and_wide_characters_keep_their_columns() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.project = "/work/設計\x1b[2J".to_owned();
    script
        .prompt(&"接続が切れる🙂".repeat(20))
        .call("Bash", json!({"command": "ls"}), &"\x1b]0;owned\x07\x1b[31mred\n".repeat(400))
        .reply("Done");
    sandbox.append(&mut script);
    let mut screen = open(&sandbox);
    assert!(screen.text().lines().nth(4).unwrap().contains("  ended"), "{}", screen.text());
    screen.press("Enter Enter /").type_text("owned").press("Enter Enter").shows(&["␛]0;owned␇␛[31mred"]);
    assert!(!screen.text().contains(['\x1b', '\x07']));
}
