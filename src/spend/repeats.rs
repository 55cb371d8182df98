//! Counting a response once, though forks, resumed sessions and imports repeat it.

use std::collections::HashMap;

use rayon::slice::ParallelSliceMut;

use super::LedgerRun;
use crate::model::{Charge, Millis};

/// Where a charge stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    key: u64,
    run: u32,
    position: u32,
}

impl Place {
    fn run(self, runs: &[LedgerRun]) -> &LedgerRun {
        &runs[self.run as usize]
    }

    fn charge(self, runs: &[LedgerRun]) -> &Charge {
        &self.run(runs).spent.charges[self.position as usize]
    }
}

/// Leaves each response in one run, with the best that all its copies say of it.
pub(super) fn remove(runs: &mut Vec<LedgerRun>) {
    let places = places_by_key(runs);
    let keys = || places.chunk_by(|a, b| a.key == b.key);
    if keys().all(|copies| copies.len() == 1) {
        return;
    }
    let seniority = seniority(runs, keys());
    let mut repeats: Vec<Vec<u32>> = vec![Vec::new(); runs.len()];
    for copies in keys().filter(|copies| copies.len() > 1) {
        let mut unclaimed = copies.to_vec();
        while let Some(owner) = likeliest_maker(runs, &seniority, &unclaimed) {
            let mut whole = *owner.charge(runs);
            for copy in unclaimed.extract_if(.., |copy| is_same_response(runs, owner, *copy)) {
                whole.merge(copy.charge(runs));
                if copy != owner {
                    repeats[copy.run as usize].push(copy.position);
                }
            }
            runs[owner.run as usize].spent.charges[owner.position as usize] = whole;
        }
    }
    for (run, mut positions) in runs.iter_mut().zip(repeats).filter(|(_, positions)| !positions.is_empty()) {
        positions.sort_unstable();
        let numbered = (0..).zip(&run.spent.charges);
        let kept = numbered.filter(|(position, _)| positions.binary_search(position).is_err());
        run.spent.charges = kept.map(|(_, charge)| *charge).collect();
    }
    runs.retain(|run| !run.spent.charges.is_empty());
}

fn places_by_key(runs: &[LedgerRun]) -> Vec<Place> {
    let mut places = Vec::with_capacity(runs.iter().map(|run| run.spent.charges.len()).sum());
    for (index, run) in (0..).zip(runs) {
        let charges = (0..).zip(&run.spent.charges);
        places.extend(charges.map(|(position, charge)| Place { key: charge.key, run: index, position }));
    }
    places.par_sort_unstable();
    places
}

/// What was read here comes before what was imported. The names only settle ties.
fn likeliest_maker(runs: &[LedgerRun], seniority: &[Option<Millis>], copies: &[Place]) -> Option<Place> {
    copies.iter().copied().min_by_key(|place| {
        let LedgerRun { session, agent, project, machine, spent } = place.run(runs);
        let age = (place.charge(runs).time, spent.subagent, seniority[place.run as usize]);
        (!machine.is_empty(), age, agent.is_none(), session, project, machine, &spent.model)
    })
}

/// A relay may start every session with the same id. Finished responses to different requests are not one.
fn is_same_response(runs: &[LedgerRun], one: Place, other: Place) -> bool {
    let measured_context = |place: Place| {
        let charge = place.charge(runs);
        Some(charge.usage.context()).filter(|context| charge.output_final && *context > 0)
    };
    let contexts = measured_context(one).zip(measured_context(other));
    one.run(runs).session == other.run(runs).session || contexts.is_none_or(|(one, other)| one == other)
}

/// For each run, when its session first made a response that no other session holds. A fork repeats its
/// original's responses with their times, so only what came after tells the two apart. An original that
/// was left at the fork has nothing of its own, and comes first.
fn seniority<'a>(runs: &[LedgerRun], keys: impl Iterator<Item = &'a [Place]>) -> Vec<Option<Millis>> {
    let mut numbers = HashMap::new();
    let sessions: Vec<usize> =
        runs.iter().enumerate().map(|(index, run)| *numbers.entry(&run.session).or_insert(index)).collect();
    let mut first_own: Vec<Option<Millis>> = vec![None; runs.len()];
    for copies in keys {
        let session = sessions[copies[0].run as usize];
        if copies.iter().all(|copy| sessions[copy.run as usize] == session) {
            let times = copies.iter().map(|copy| copy.charge(runs).time);
            first_own[session] = times.chain(first_own[session]).min();
        }
    }
    sessions.iter().map(|session| first_own[*session]).collect()
}
