//! The three savers: their switches, their decisions, and what they report.

use serde_json::{Value, json};
use throughline_top::actions::savers::{cache, tools};
use throughline_top::model::clock::MINUTE;
use throughline_top::model::{Lifetime, Usage};
use throughline_top::policy::Renewal;
use throughline_top::session;

use super::{assert_same, dollars};
use crate::sandbox::{SESSION, Sandbox, script, work};

const NEW_SESSION: &str = "bbbb2222-0000-4000-8000-000000000002";

fn saver(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.json(&["savers"]).as_array().unwrap().iter().find(|row| row["saver"] == name).unwrap().clone()
}

/// A user who only reads, and comes back to a cold cache after each turn.
fn pausing_for(minutes: i64) -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    let long = "Runs a workflow. ".repeat(600);
    script.shape("You are an agent.", &[("Read", "Reads."), ("ToolSearch", "Loads."), ("Workflow", &long)]);
    for turn in 1..=12 {
        (script.time, script.cached) = (script.time + minutes * MINUTE, 0);
        work(&mut script, turn..=turn);
    }
    sandbox.append(&mut script);
    sandbox
}

#[test]
fn each_is_off_until_chosen_and_the_autopilot_is_eviction_alone() {
    let sandbox = pausing_for(70);
    let on = || ["eviction", "tools", "cache"].map(|name| saver(&sandbox, name)["on"] == true);
    assert_eq!(on(), [false; 3]);
    sandbox.run(&["autopilot", "on"]);
    assert_eq!(on(), [true, false, false]);
    let app = sandbox.app();
    assert_eq!((tools::kept(&app, NEW_SESSION).unwrap(), cache::lifetime(&app, NEW_SESSION).unwrap()), (None, None));

    let cautions = String::from_utf8(sandbox.output(&["savers", "on", "cache"]).stderr).unwrap();
    assert!(cautions.contains("while you are away") && cautions.contains("is not published"), "{cautions}");
    assert_eq!(on(), [true, false, true]);
    assert!(sandbox.refusal(&["savers", "on"]).contains("name the saver"));
}

#[test]
fn tools_are_deferred_once_at_a_sessions_start_and_the_saving_is_what_was_simulated() {
    let sandbox = pausing_for(70);
    sandbox.run(&["savers", "on", "tools"]);
    let would_have_saved = dollars(&saver(&sandbox, "tools")["would_have_saved_usd"]);
    let app = sandbox.app();
    assert_eq!(tools::kept(&app, SESSION).unwrap(), None, "a conversation that has begun keeps its cache");
    let kept = tools::kept(&app, NEW_SESSION).unwrap().unwrap();
    assert!(kept.iter().any(|tool| tool == "Bash") && kept.iter().all(|tool| tool != "Workflow"));
    sandbox.run(&["savers", "off", "tools"]);
    assert_eq!(tools::kept(&app, NEW_SESSION).unwrap(), Some(kept));

    let mut lean = script(NEW_SESSION);
    lean.shape("You are an agent.", &[("Read", "Reads."), ("ToolSearch", "Loads.")]);
    for turn in 1..=12 {
        lean.cached = 0;
        work(&mut lean, turn..=turn);
    }
    sandbox.append(&mut lean);
    let has_saved = dollars(&saver(&sandbox, "tools")["has_saved_usd"]);
    assert!(has_saved > 0.3 && (has_saved / would_have_saved - 1.0).abs() < 0.02, "{has_saved} and {would_have_saved}");
}

#[test]
fn a_cache_is_renewed_through_the_users_usual_pause_and_the_renewal_is_in_the_ledger() {
    let sandbox = pausing_for(70);
    assert!(dollars(&saver(&sandbox, "cache")["would_have_saved_usd"]) > 1.0);
    sandbox.run(&["savers", "on", "cache"]);
    let app = sandbox.app();
    assert_eq!(cache::lifetime(&app, NEW_SESSION).unwrap(), Some(Lifetime::OneHour));

    let indexed = session::find(&app, SESSION).unwrap();
    let renewal = |now| cache::renewal(&app, &indexed, now).unwrap();
    let Renewal::NotBefore(due) = renewal(indexed.digest.last_request.unwrap()) else { panic!("it is not yet due") };
    assert_eq!(renewal(due), Renewal::Now);
    let cost = || dollars(&sandbox.json(&["report"])["totals"]["cost_usd"]);
    let before = cost();
    cache::record_renewal(&app, &indexed, Usage { read: 100_000, ..Usage::default() }, due).unwrap();
    assert_same(cost() - before, 0.05);
    assert_same(dollars(&saver(&sandbox, "cache")["has_saved_usd"]), -0.05);
    assert_eq!(renewal(due + 58 * MINUTE), Renewal::GiveUp, "this user never comes back later than that");
}

#[test]
fn renewing_stops_at_the_first_miss() {
    let sandbox = pausing_for(150);
    sandbox.run(&["savers", "on", "cache"]);
    let app = sandbox.app();
    let indexed = session::find(&app, SESSION).unwrap();
    let due = indexed.digest.last_request.unwrap() + 58 * MINUTE;
    assert_eq!(cache::renewal(&app, &indexed, due).unwrap(), Renewal::Now);
    cache::record_renewal(&app, &indexed, Usage { write_1h: 30_000, ..Usage::default() }, due).unwrap();
    assert_eq!(cache::renewal(&app, &indexed, due + 58 * MINUTE).unwrap(), Renewal::GiveUp);
}

#[test]
fn the_savers_together_save_more_than_any_and_less_than_their_sum() {
    let savers = &pausing_for(70).json(&["simulate"])["savers"];
    let each = ["eviction_usd", "lean_tools_usd", "cache_usd"].map(|name| dollars(&savers[name]));
    let together = dollars(&savers["together_usd"]);
    assert!(each.iter().all(|saved| 0.0 < *saved && *saved < together) && together < each.iter().sum(), "{savers}");
}

#[test]
fn a_long_turn_of_reads_does_not_stay_in_the_working_set() {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    script.prompt("Read it all");
    for part in 0..250 {
        script.call("Read", json!({"file_path": format!("{part}.txt")}), &"data ".repeat(800));
    }
    sandbox.append(script.reply("Done."));
    let simulation = sandbox.json(&["simulate"]);
    let share_left = dollars(&simulation["simulated_with_recalls_usd"]) / dollars(&simulation["actual_usd"]);
    assert!(share_left < 0.7, "{share_left}");
}
