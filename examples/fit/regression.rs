//! Non-negative least absolute deviations, by reweighted coordinate descent.

use throughline_top::context::estimate::{Features, PAIRS, Rates, TEXT_FEATURES};
use throughline_top::model::Kind;

use crate::samples::{Step, Thread};

const ROUNDS: usize = 12;
const SWEEPS: usize = 300;

pub fn rates<'a>(threads: impl Iterator<Item = &'a Thread> + Clone) -> Rates {
    let counts = |step: &Step| {
        let mut counts = vec![0.0; TEXT_FEATURES];
        for block in &step.blocks {
            counts.iter_mut().zip(Features::of(block).0).for_each(|(sum, count)| *sum += f64::from(count));
        }
        (counts, step.tokens)
    };
    let usual: Vec<f64> = (0..TEXT_FEATURES).map(|feature| if feature < PAIRS { 0.4 } else { 20.0 }).collect();
    let text = solve(&threads.clone().flat_map(|thread| &thread.steps).map(counts).collect::<Vec<_>>(), &usual);
    let text = std::array::from_fn(|feature| (text[feature] * 1000.0).round() as u32);
    let rates = Rates { text, signature: 0, empty_signature_bytes: 0 };

    let hidden = |step: &Step| {
        let (thinking, visible): (Vec<_>, Vec<_>) = step.blocks.iter().partition(|block| block.kind == Kind::Thinking);
        let shown: f64 = visible.iter().map(|block| rates.text_tokens(&Features::of(block))).sum();
        (vec![f64::from(thinking[0].content.signature_bytes), -1.0], (step.tokens - shown).max(0.0))
    };
    let line = solve(&threads.flat_map(|thread| &thread.thoughts).map(hidden).collect::<Vec<_>>(), &[0.27, 0.0]);
    Rates { signature: (line[0] * 1000.0).round() as u32, empty_signature_bytes: (line[1] / line[0]) as u32, ..rates }
}

/// Errors count by their share of a sample, and a feature that is hardly seen stays near its `usual` rate.
fn solve(samples: &[(Vec<f64>, f64)], usual: &[f64]) -> Vec<f64> {
    let (mut rates, size) = (usual.to_vec(), usual.len());
    let dot = |first: &[f64], second: &[f64]| first.iter().zip(second).map(|(a, b)| a * b).sum::<f64>();
    for _ in 0..ROUNDS {
        let (mut gram, mut moments) = (vec![vec![0.0; size]; size], vec![0.0; size]);
        for (counts, tokens) in samples {
            let scale = tokens + 300.0;
            let weight = 1.0 / (scale * (dot(counts, &rates) - tokens).abs().max(0.01 * scale));
            for (row, count) in counts.iter().enumerate().filter(|(_, count)| **count != 0.0) {
                gram[row].iter_mut().zip(counts).for_each(|(cell, other)| *cell += weight * count * other);
                moments[row] += weight * count * tokens;
            }
        }
        for row in (0..size).cycle().take(SWEEPS * size) {
            let pull = if usual[row] > 0.0 { 0.02 / usual[row].powi(2) } else { 1e-9 };
            let slope = moments[row] - dot(&gram[row], &rates) + pull * (usual[row] - rates[row]);
            rates[row] = (rates[row] + slope / (gram[row][row] + pull)).max(0.0);
        }
    }
    rates
}
