//! Misses: found in a replay, and counted in a live session.

use serde_json::{Value, json};
use throughline_top::actions::{Action, autopilot, eviction};
use throughline_top::session;

use super::{assert_same, dollars};
use crate::conversation::{append_now, resume, rewrite};
use crate::sandbox::{SESSION, Sandbox, file_body, script, work};

fn read(part: usize) -> Value {
    json!({"file_path": format!("src/part{part}.rs")})
}

#[test]
fn the_replay_charges_an_edit_that_quotes_evicted_lines_and_no_other() {
    let simulate = |quoted: &str| {
        let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
        let edit = json!({"file_path": "src/other.rs", "old_string": quoted, "new_string": ""});
        sandbox.append(work(&mut script, 1..=60).prompt("Change it").call("Edit", edit, "ok").reply("Done"));
        // This keeps a trace that has no needs, which the simulation must not make do with.
        sandbox.run(&["drains"]);
        sandbox.json(&["simulate"])
    };
    let (blind, informed) = (simulate(&file_body(1)), simulate(&file_body(60)));
    assert_eq!((&blind["misses"], &informed["misses"]), (&json!(1), &json!(0)));
    assert_same(dollars(&informed["simulated_with_recalls_usd"]), dollars(&informed["simulated_usd"]));
    let charged = dollars(&blind["simulated_with_recalls_usd"]) - dollars(&blind["simulated_usd"]);
    assert!(charged > 2_000.0 * 10.0 / 1e6, "a request, and writing 2,000 tokens, came to {charged}");
}

#[test]
fn reading_again_what_left_is_on_the_receipt_and_pins_it() {
    let (sandbox, _) = Sandbox::with_session(20);
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
    let mut script = resume(&sandbox, &copy);
    script.prompt("Go on").call("Read", read(1), &file_body(1)).call("Read", read(77), &file_body(77)).reply("Done");
    append_now(&sandbox, work(&mut script, 21..=40));

    let misses = &sandbox.json(&["receipts", &copy])[0]["misses"];
    assert_eq!((misses.as_array().unwrap().len(), &misses[0]["label"]), (1, &json!("Read src/part1.rs")));
    let saving = &sandbox.json(&["autopilot"])["saving"];
    assert!(saving["misses"] == 1 && dollars(&saving["recalls_usd"]) > 0.02, "{saving}");
    assert_same(dollars(&misses[0]["cost_usd"]), dollars(&saving["recalls_usd"]));
    assert!(sandbox.run(&["receipts", &copy]).contains("read again"));
    let text = rewrite(&sandbox, &["evict", &copy]).1.text();
    assert!(text.contains(&file_body(1)) && !text.contains(&file_body(77)));
}

#[test]
fn running_a_command_again_is_a_miss_unless_a_file_has_changed() {
    let misses = |edits: bool| {
        let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
        let command = json!({"command": "make report"});
        sandbox.append(work(script.prompt("Go").call("Bash", command.clone(), &file_body(0)).reply("Done"), 1..=9));
        let (copy, _) = rewrite(&sandbox, &["evict", SESSION]);
        let mut script = resume(&sandbox, &copy);
        script.prompt("Again");
        if edits {
            script.call("Edit", read(1), "ok");
        }
        append_now(&sandbox, script.call("Bash", command, &file_body(0)).reply("Done"));
        sandbox.json(&["receipts", &copy])[0]["misses"].as_array().unwrap().len()
    };
    assert_eq!((misses(false), misses(true)), (1, 0));
}

#[test]
fn the_autopilot_stops_where_misses_cost_more_than_it_saves_and_says_so_once() {
    let (sandbox, mut first) = (Sandbox::new(), script(SESSION));
    first.time = throughline_top::model::clock::now() - 60_000;
    sandbox.append(work(&mut first, 1..=5));
    let (copy, _) = rewrite(&sandbox, &["evict", SESSION, "--keep", "0"]);
    let mut script = resume(&sandbox, &copy);
    script.prompt("Go on");
    (1..=5).for_each(|part| _ = script.call("Read", read(part), &file_body(part)));
    sandbox.append(work(script.reply("Done"), 6..=40));
    sandbox.run(&["autopilot", "on"]);
    let app = sandbox.app();
    let check = || autopilot::check(&app, &session::find(&app, &copy).unwrap(), false).unwrap();
    let (first, second) = (check(), check());
    assert!(first.action.is_none() && first.notice.as_ref().unwrap().contains("for 5 misses"), "{first:?}");
    assert_eq!(second, autopilot::Check::default());
    assert!(sandbox.run(&["autopilot"]).contains(&format!("It has stopped in {}", &copy[..8])));
}

#[test]
fn a_second_eviction_by_hand_takes_the_working_set_too() {
    let (sandbox, _) = Sandbox::with_session(12);
    let next = || eviction::next(&sandbox.app(), &sandbox.session(SESSION)).unwrap();
    assert_eq!(next(), Action::evict());
    rewrite(&sandbox, &["evict", SESSION]);
    assert_eq!(next(), Action::Evict { keep: Some(0) });
}
