//! Sharing an exact total among items, to the token.

use super::estimate::{Estimator, Guess};

/// In proportion to `weights`, or evenly if all are zero.
pub(super) fn by_weight(total: u64, weights: &[f64]) -> Vec<u64> {
    let all: f64 = weights.iter().sum();
    let (mut so_far, mut given) = (0.0, 0);
    let share = |(index, weight): (usize, &f64)| {
        so_far += if all > 0.0 { weight / all } else { 1.0 / weights.len() as f64 };
        let due = if index + 1 == weights.len() { total } else { ((total as f64 * so_far).round() as u64).min(total) };
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().enumerate().map(share).collect()
}

/// Text is estimated far better than what the transcript does not show, so the latter takes up the
/// difference first.
pub(super) fn by_guess(total: u64, guesses: &[Guess], estimator: &Estimator) -> Vec<u64> {
    let seen: f64 = guesses.iter().map(|guess| estimator.seen(guess)).sum();
    let unseen: f64 = guesses.iter().map(|guess| guess.unseen).sum();
    let most = if guesses.iter().any(|guess| guess.unbounded) { f64::INFINITY } else { unseen * 4.0 };
    let for_unseen = (total as f64 - seen).clamp(unseen / 4.0, most).min(total as f64);
    let scale = |share: f64, whole: f64| if whole > 0.0 { share / whole } else { 0.0 };
    let (seen_scale, unseen_scale) = (scale(total as f64 - for_unseen, seen), scale(for_unseen, unseen));
    let weight = |guess: &Guess| estimator.seen(guess) * seen_scale + guess.unseen * unseen_scale;
    by_weight(total, &guesses.iter().map(weight).collect::<Vec<_>>())
}
