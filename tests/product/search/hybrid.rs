//! The `hybrid` strategy brings back the old turns that bear on the current task.

use crate::conversation::rewrite;
use crate::sandbox::{PROJECT, SESSION, Sandbox, script, work};

const DECISION: &str = "Webhook signatures use HMAC, and the webhook secret rotates monthly.";

/// What is sent after compacting a session whose second turn made `DECISION`.
fn compacted(task: &str, relevant_tokens: u32) -> String {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    sandbox.configure(format!("[memory]\nturns = 1\nrelevant_tokens = {relevant_tokens}\n"));
    script.prompt("Pick a colour for the banner").reply("The banner is teal, as in the brand guide.");
    script.prompt("How do we verify a webhook signature?").reply(DECISION);
    sandbox.append(work(&mut script, 3..=12).prompt(task).reply("Looking."));
    sandbox.run(&["facts", "add", "We deploy with Nix", "--project", PROJECT]);
    rewrite(&sandbox, &["compact", SESSION, "--strategy", "hybrid"]).1.text()
}

#[test]
fn the_relevant_old_turn_comes_back_verbatim_beside_the_recent_ones_and_the_facts() {
    let text = compacted("The webhook signature check fails", 4_000);
    assert!(text.contains(&format!("[assistant]\n{DECISION}")) && !text.contains("[assistant]\nThe banner"), "{text}");
    assert!(text.contains("The webhook signature check fails") && text.contains("We deploy with Nix"));
    assert!(!text.contains("LIMIT_"), "no tool output");
}

#[test]
fn another_task_brings_back_another_turn() {
    let text = compacted("Make the banner colour darker", 4_000);
    assert!(text.contains("[assistant]\nThe banner is teal") && !text.contains(DECISION), "{text}");
}

#[test]
fn a_turn_that_does_not_fit_the_budget_stays_out() {
    assert!(!compacted("The webhook signature check fails", 10).contains(DECISION));
}
