//! The twin test: two real clients play one seeded random script, and we act on only one of them.
//!
//! - [`script`]: what the user does and what we do, drawn from a seed.
//! - [`side`], [`user`], [`changes`]: one client in its world, the user's moves in it, and ours.
//! - [`sent`], [`compare`]: what a request holds, and what must be true of the two.
//! - [`prediction`]: the predicted size of a request, against the measured one.
//!
//! `THROUGHLINE_TWIN_SEEDS=1..40` and `THROUGHLINE_TWIN_STEPS=50` make a longer run.

mod changes;
mod compare;
mod prediction;
mod script;
mod sent;
mod side;
mod user;

use std::ops::RangeInclusive;

use changes::Changes;
use script::{Change, Move, Script, Step};
use side::{Route, Side};

const STEPS: usize = 30;

#[test]
#[ignore = "knows one client's screens and wording, so .ci/run plays it once, by name"]
fn a_session_switched_to_copies_sends_what_its_twin_sends() {
    seeds(1..=3).for_each(|seed| play(Route::Switch, seed));
}

#[test]
#[ignore = "knows one client's screens and wording, so .ci/run plays it once, by name"]
fn a_session_changed_in_place_sends_what_its_twin_sends() {
    seeds(4..=6).for_each(|seed| play(Route::InPlace, seed));
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn seeds(usual: RangeInclusive<u64>) -> RangeInclusive<u64> {
    let Some(seeds) = setting("THROUGHLINE_TWIN_SEEDS") else { return usual };
    let (first, last) = seeds.split_once("..").unwrap_or((&seeds, &seeds));
    let seed = |text: &str| text.parse().expect("THROUGHLINE_TWIN_SEEDS is a number, or a range such as 1..40");
    seed(first)..=seed(last)
}

fn play(route: Route, seed: u64) {
    let steps = setting("THROUGHLINE_TWIN_STEPS").map_or(STEPS, |steps| steps.parse().expect("a number of steps"));
    let (twins_world, our_world) = (side::world(None), side::world(Some(route)));
    let (mut twin, mut ours) = both(|| Side::start(&twins_world), || Side::start(&our_world));
    let mut changes = Changes::new(route);
    for (number, step) in Script::new(seed).of_length(steps).into_iter().enumerate() {
        println!("{route:?}, seed {seed}, step {number}: {step:?}");
        let (action, change) = match step {
            Step::User(action) => (action, None),
            Step::During(action, change) => (action, Some(change)),
            Step::Ours(change) => {
                changes.make(change, &ours);
                continue;
            }
        };
        let meanwhile = |side: &Side| change.into_iter().for_each(|change| changes.make(change, side));
        let mut requests = both(|| twin.play(&action, number, |_| {}), || ours.play(&action, number, meanwhile));
        changes.follow(&action, &ours);
        // The client says its listings again only with a prompt or a result, and a report is neither.
        if matches!(action, Move::Subagent { .. }) && matches!(change, Some(Change::Compact | Change::Undo)) {
            let ask = |side: &mut Side| side.play(&Move::Ask, number + steps, |_| {});
            requests = both(|| ask(&mut twin), || ask(&mut ours));
        }
        if let (Some(untouched), Some(changed)) = requests {
            let faults = compare::faults(&twin.sent(&untouched), &ours.sent(&changed), &ours, changes.is_whole);
            report(faults.into_iter().chain(compare::lost_pins(&ours.sent(&changed), &ours, &changes.pinned)));
        }
        if matches!(action, Move::Subagent { .. }) {
            let (untouched, changed) = (twin.sent_by_subagent(), ours.sent_by_subagent());
            let is_whole = change != Some(Change::EvictSubagent);
            assert_eq!(changed.notes.is_empty(), is_whole, "only the eviction from a subagent leaves pointers in it");
            report(compare::faults(&untouched, &changed, &ours, is_whole));
        }
    }
    twins_world.api.assert_no_refusal();
    our_world.api.assert_no_refusal();
    println!("{route:?}, seed {seed}: passed, with {} changes made", changes.made);
}

#[track_caller]
fn report(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().map(|fault| fault.chars().take(240).collect()).collect();
    assert!(
        faults.is_empty(),
        "the requests differ in {} ways:\n{}",
        faults.len(),
        faults[..faults.len().min(25)].join("\n")
    );
}

fn both<T: Send>(first: impl FnOnce() -> T + Send, second: impl FnOnce() -> T) -> (T, T) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().expect("the untouched twin failed"), second)
    })
}
