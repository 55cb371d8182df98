//! The size that a change predicts for the next request, against the size that it has.

use super::changes::Changes;
use super::script::{Call, Move};
use super::side::{self, Route, Side};

const CHANGES: [&str; 10] =
    ["evict", "evict", "compact", "undo", "evict", "undo", "compact", "evict", "compact", "undo"];

fn stays_within_five_percent(route: Route) {
    let world = side::world(Some(route));
    let (mut side, mut changes) = (Side::start(&world), Changes::new(route));
    let work = Move::Work(vec![vec![Call::Read, Call::Run], vec![Call::ReadUnderRules, Call::Write], vec![Call::Read]]);
    let mut worst = 0.0_f64;
    for (round, command) in CHANGES.into_iter().cycle().take(20).enumerate() {
        side.play(&work, round * 2, |_| {});
        let outcome = changes.apply(&side, command, (command == "evict").then_some("--keep=0"));
        assert_eq!(changes.made, round + 1, "{command} found nothing to do");
        let measured = side.play(&Move::Ask, round * 2 + 1, |_| {}).unwrap().composition().total() as f64;
        let predicted = outcome["tokens_after"].as_f64().unwrap();
        let error = (predicted - measured).abs() / measured;
        println!("  predicted {predicted}, measured {measured}");
        assert!(error <= 0.05, "change {round}, {command}: predicted {predicted}, measured {measured}");
        worst = worst.max(error);
    }
    println!("{route:?}: the worst of 20 predictions is off by {:.1}%", worst * 100.0);
}

#[test]
#[ignore = "written for one client version, and run with the twin test"]
fn twenty_switches_in_a_row_are_each_predicted_within_five_percent() {
    stays_within_five_percent(Route::Switch);
}

#[test]
#[ignore = "written for one client version, and run with the twin test"]
fn twenty_changes_in_place_in_a_row_are_each_predicted_within_five_percent() {
    stays_within_five_percent(Route::InPlace);
}
