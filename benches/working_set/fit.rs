//! Fits the working set's logistic model: will a call's content be needed within the next few requests?

use std::collections::HashMap;

use rayon::prelude::*;
use throughline_top::policy::WorkingSet;
use throughline_top::policy::working_set::{FEATURES, Features, features};
use throughline_top::replay::{Account, Shadow, Trace, Traces};

use crate::blind::HORIZON;

const FOLDS: usize = 4;
const REQUESTS_BETWEEN_SAMPLES: usize = 3;
/// An identifier can be guessed or found again more easily than the lines that an edit quotes.
const IDENTIFIER_WORTH: f64 = 0.05;
/// A call that this many edits quote counts as certain to be needed.
const MOST_EDITS: f64 = 4.0;
/// Keeps a weight near zero unless the samples say otherwise.
const RIDGE: f64 = 3.0;
const NEWTON_STEPS: usize = 12;
const SWEEPS: usize = 2_000;

type Sample = (Features, f64);

/// Prints the weights for all sessions, and returns for each session those fitted without its fold.
pub fn held_out(history: &[(Account, Traces)]) -> HashMap<String, WorkingSet> {
    let mut sessions: Vec<(&str, Vec<Sample>)> = history
        .iter()
        .map(|(account, traces)| (account.session, traces.main.iter().flat_map(samples).collect()))
        .collect();
    // Dealt out by size, so that each fold gets its share of the long ones.
    sessions.sort_by_key(|(_, samples)| std::cmp::Reverse(samples.len()));
    let without = |fold: usize| {
        let others = sessions.iter().enumerate().filter(|(rank, _)| rank % FOLDS != fold);
        fit(&others.flat_map(|(_, (_, samples))| samples).collect::<Vec<_>>())
    };
    let fitted: Vec<WorkingSet> = (0..=FOLDS).into_par_iter().map(without).collect();
    println!("Weights, fitted to all sessions: {:.2?}\n", fitted[FOLDS].weights);
    sessions.iter().enumerate().map(|(rank, (session, _))| ((*session).to_owned(), fitted[rank % FOLDS])).collect()
}

fn samples(trace: &Trace) -> Vec<Sample> {
    let (mut shadow, mut samples) = (Shadow::new(trace), Vec::new());
    while let Some(request) = shadow.advance() {
        let was_idle = shadow.follows_lapse();
        if request % REQUESTS_BETWEEN_SAMPLES != 0 && !was_idle {
            continue;
        }
        let mut worth: HashMap<usize, f64> = HashMap::new();
        for needed in shadow.needed_within(HORIZON) {
            *worth.entry(needed.item).or_default() += needed.quoted.map_or(IDENTIFIER_WORTH, f64::from);
        }
        shadow.ask(was_idle, &[], |situation, items| {
            for exchange in situation.exchanges().iter().filter(|exchange| !exchange.result.is_unread) {
                let [call, result] = exchange.places.map(|place| worth.get(&items[place]).copied().unwrap_or(0.0));
                samples.push((
                    features(situation, exchange, situation.is_mid_turn()),
                    ((call + result) / MOST_EDITS).min(1.0),
                ));
            }
        });
    }
    samples
}

/// Newton's method, each step solved by coordinate descent.
fn fit(samples: &[&Sample]) -> WorkingSet {
    let mut set = WorkingSet { weights: [0.0; FEATURES], ..WorkingSet::FITTED };
    for _ in 0..NEWTON_STEPS {
        let mut slope = set.weights.map(|weight| -RIDGE * weight);
        let mut curvature = [[0.0; FEATURES]; FEATURES];
        for (features, needed) in samples {
            let chance = set.chance(features);
            for (row, feature) in features.iter().enumerate().filter(|(_, feature)| **feature != 0.0) {
                slope[row] += (needed - chance) * feature;
                let scale = chance * (1.0 - chance) * feature;
                curvature[row].iter_mut().zip(features).for_each(|(cell, other)| *cell += scale * other);
            }
        }
        let mut step = [0.0; FEATURES];
        for row in (0..FEATURES).cycle().take(SWEEPS * FEATURES) {
            let taken: f64 = curvature[row].iter().zip(step).map(|(cell, step)| cell * step).sum();
            step[row] += (slope[row] - taken - RIDGE * step[row]) / (curvature[row][row] + RIDGE);
        }
        set.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
    }
    set
}
