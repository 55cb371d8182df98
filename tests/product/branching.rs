//! Changes to a conversation that the client then rewinds, forks or compacts.

use serde_json::{Value, json};

use crate::conversation::{Sent, append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work};

const FORK: &str = "ffff1111-0000-4000-8000-000000000002";

fn five_turns() -> Sandbox {
    let (sandbox, _) = Sandbox::with_session(5);
    sandbox.configure("[memory]\nturns = 3\n");
    sandbox
}

fn records(sandbox: &Sandbox, id: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(sandbox.path_of(&script(id))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The client forks a session by writing its rows under another id.
fn fork(sandbox: &Sandbox, id: &str) {
    let text = std::fs::read_to_string(sandbox.path_of(&script(id))).unwrap();
    std::fs::write(sandbox.path_of(&script(FORK)), text.replace(id, FORK)).unwrap();
}

/// The row that the prompt of a turn follows.
fn before_turn(sandbox: &Sandbox, id: &str, turn: usize) -> Option<String> {
    let prompt = format!("Check part {turn}");
    let found = records(sandbox, id).into_iter().find(|record| record["message"]["content"] == *prompt);
    found.unwrap()["parentUuid"].as_str().map(str::to_owned)
}

/// The turns whose file it holds, once for each time that it does.
fn files(sent: &Sent) -> Vec<usize> {
    let text = sent.text();
    (1..=9).flat_map(|turn| vec![turn; text.matches(&file_body(turn)).count()]).collect()
}

#[test]
fn a_fork_of_an_evicted_session_keeps_its_turns_and_each_side_undoes_its_own() {
    let sandbox = five_turns();
    let copy = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]).0;
    append_now(&sandbox, work(&mut resume(&sandbox, &copy), 6..=6));
    fork(&sandbox, &copy);
    append_now(&sandbox, work(&mut resume(&sandbox, FORK), 7..=7));
    append_now(&sandbox, work(&mut resume(&sandbox, &copy), 8..=8));

    let text = rewrite(&sandbox, &["compact", FORK]).1.text();
    assert!(text.contains("\n4. Check part 4 ") && text.contains("\nCheck part 5\n") && !text.contains("part 8"));
    assert!(sandbox.run(&["recall", FORK, "--turn", "2"]).contains(&file_body(2)));
    assert!(sandbox.run(&["export", FORK]).contains("Check part 1"));

    rewrite(&sandbox, &["undo", FORK]);
    assert_eq!(files(&rewrite(&sandbox, &["undo", FORK]).1), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(sandbox.json(&["undo", FORK])["route"], "none");
    assert_eq!(files(&rewrite(&sandbox, &["undo", SESSION]).1), [1, 2, 3, 4, 5, 6, 8]);
}

#[test]
fn a_fork_whose_origin_is_gone_loses_no_prompt_to_a_compaction() {
    let sandbox = five_turns();
    let copy = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]).0;
    fork(&sandbox, &copy);
    for gone in [SESSION, &copy] {
        std::fs::remove_file(sandbox.path_of(&script(gone))).unwrap();
    }
    append_now(&sandbox, work(&mut resume(&sandbox, FORK), 6..=9));
    assert!(rewrite(&sandbox, &["compact", FORK]).1.text().contains("\n1. Check part 6 "));
    let first = sandbox.run(&["recall", FORK, "--turn", "1"]);
    assert!((1..=6).all(|turn| first.contains(&format!("Check part {turn}\n"))));
}

#[test]
fn undoing_a_compaction_leaves_out_the_turns_rewound_since() {
    for (target, left) in [(5, vec![1, 2, 3, 4, 9]), (3, vec![1, 2, 9])] {
        let sandbox = five_turns();
        let copy = rewrite(&sandbox, &["compact", SESSION]).0;
        let mut script = resume(&sandbox, &copy);
        script.leaf = before_turn(&sandbox, &copy, target);
        append_now(&sandbox, work(&mut script, 9..=9));
        let sent = rewrite(&sandbox, &["undo", SESSION]).1;
        assert_eq!(files(&sent), left);
        assert!(!sent.text().contains("part 5"));
    }
}

#[test]
fn after_the_clients_own_compaction_ours_is_not_undone_and_no_summarised_turn_comes_back() {
    let sandbox = five_turns();
    let copy = rewrite(&sandbox, &["compact", SESSION]).0;
    let mut script = resume(&sandbox, &copy);
    append_now(&sandbox, work(&mut script, 6..=6).compact(false, "Six parts are fine."));
    append_now(&sandbox, work(&mut script, 7..=7));
    let outcome = sandbox.json(&["undo", SESSION]);
    assert!(outcome["route"] == "none" && outcome["note"].as_str().unwrap().contains("summarised"), "{outcome}");

    let text = rewrite(&sandbox, &["compact", SESSION]).1.text();
    assert!(text.contains("\n6. Check part 6 ") && !text.contains("\nCheck part 6\n"));
    let sent = rewrite(&sandbox, &["undo", SESSION]).1;
    assert_eq!((files(&sent), sent.text().matches("Six parts are fine.").count()), (vec![7], 1));
}

#[test]
fn a_rewind_to_before_a_boundary_leaves_all_that_followed_behind() {
    let (sandbox, mut script) = Sandbox::with_session(3);
    let before_second = before_turn(&sandbox, SESSION, 2);
    script.leaf = None;
    script.record(json!({"type": "system", "subtype": "compact_boundary"}));
    work(&mut script, 4..=4).leaf = before_second;
    sandbox.append(work(&mut script, 5..=5));
    let turns = &sandbox.session(SESSION).conversation.turns;
    assert_eq!(turns.iter().map(|turn| turn.rewound).collect::<Vec<_>>(), [false, true, true, true, false]);
    let text = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]).1.text();
    assert_eq!((1..=5).filter(|turn| text.contains(&format!("Check part {turn}"))).collect::<Vec<_>>(), [1, 5]);
}

#[test]
fn a_prompt_that_was_built_anew_is_known_again_after_a_command_of_the_same_turn() {
    const PLAN: &str = "<command-name>/plan</command-name>";
    let (sandbox, mut script) = Sandbox::with_session(1);
    work(script.prompt(PLAN), 2..=2).leaf = None;
    script.record(json!({"type": "system", "subtype": "compact_boundary"}));
    for prompt in ["Check part 1", PLAN, "Check part 2"] {
        script.time -= 2_000;
        script.prompt(prompt);
    }
    sandbox.append(&mut script);
    let conversation = sandbox.session(SESSION).conversation;
    let prompts = conversation.items.iter().filter(|item| item.block.kind.opens_turn());
    let known: Vec<_> = prompts.map(|item| (item.id, item.turn)).collect();
    assert_eq!(known[..3], known[3..]);
}

#[test]
fn a_rewind_to_just_after_a_second_change_in_place_keeps_the_turn_before_it() {
    const COMMAND: &str = "<command-name>/compact</command-name><command-args>throughline-top</command-args>";
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    for turn in 1..=2 {
        work(&mut script, turn..=turn).leaf = None;
        script.record(json!({"type": "system", "subtype": "compact_boundary"}));
        for prompt in [&format!("Check part {turn}"), COMMAND] {
            script.time -= 1_500;
            script.prompt(prompt);
        }
    }
    let after_change = script.leaf.clone();
    work(&mut script, 3..=3).leaf = after_change;
    sandbox.append(work(&mut script, 4..=4));
    let turns = &sandbox.session(SESSION).conversation.turns;
    assert_eq!(turns.iter().map(|turn| turn.rewound).collect::<Vec<_>>(), [false, false, true, false]);
}
