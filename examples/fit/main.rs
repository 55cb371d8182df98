//! Fits the token estimator to real transcripts, and scores it on sessions that it was not fitted to.
//!
//! `cargo run --release --example fit -- CLAUDE_DIR [--write]`

mod regression;
mod samples;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use throughline_top::context::estimate::{Estimator, Features, Rates, Tokenizer};
use throughline_top::model::Kind;

use samples::{Corpus, Thread};

const FOLDS: usize = 5;
const LARGE_RESULT_BYTES: usize = 3_000;

#[derive(Parser)]
struct Args {
    /// A Claude Code config folder, which is only read
    corpus: PathBuf,
    /// Make the rates fitted to all of it the built-in ones
    #[arg(long)]
    write: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let corpus = Corpus::read(&args.corpus)?;
    let mut errors = [Vec::new(), Vec::new(), Vec::new()];
    for fold in 0..FOLDS {
        let (held_out, others): (Vec<&Thread>, _) =
            corpus.threads.iter().partition(|thread| thread.session % FOLDS == fold);
        let rates = Box::leak(Box::new(fit(&others)));
        held_out.iter().for_each(|thread| score(thread, rates, &mut errors));
    }
    ensure!(!errors[0].is_empty(), "this folder has no large tool results to score");
    println!("{} tool results above 3 KB, each predicted without its session. Median error:", errors[0].len());
    for (name, errors) in ["calibrated on the session so far", "general rates alone", "bytes / 4"].iter().zip(errors) {
        println!("  {:5.1}%  {name}", 100.0 * median(errors));
    }
    println!("{} requests, of which {} do not add up to their usage.", corpus.requests, corpus.mismatches);
    let (sessions, shares) = (corpus.unattributed.len(), corpus.unattributed);
    let mean = shares.iter().sum::<f64>() / sessions as f64;
    println!(
        "Unattributed share of growth in {sessions} sessions: median {:.1}%, mean {:.1}%.",
        100.0 * median(shares),
        100.0 * mean
    );
    if args.write {
        let [older, current] = fit(&corpus.threads.iter().collect::<Vec<_>>());
        let source = format!(
            "//! Written by `cargo run --release --example fit -- CLAUDE_DIR --write`.\n\nuse super::Rates;\n\n\
             pub static FITTED: [Rates; 2] = [{older:?}, {current:?}];\n"
        );
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/context/estimate/rates.rs"), source)?;
    }
    Ok(())
}

/// A model's name can mislead, so each thread goes to the tokenizer that fits it best, and all is fitted again.
fn fit(threads: &[&Thread]) -> [Rates; 2] {
    let fit = |is_current: &dyn Fn(&Thread) -> bool| {
        [false, true]
            .map(|current| regression::rates(threads.iter().copied().filter(|thread| is_current(thread) == current)))
    };
    let by_name = fit(&|thread| thread.named == Tokenizer::Current);
    fit(&|thread| {
        let [older, current] = by_name.each_ref().map(|rates| {
            let predict = |block| rates.text_tokens(&Features::of(block));
            let missed = thread
                .steps
                .iter()
                .map(|step| (step.blocks.iter().map(|block| predict(block)).sum::<f64>() - step.tokens).abs());
            missed.sum::<f64>()
        });
        current < older
    })
}

/// Predicts each result before the estimator has seen its step, as the product does.
fn score(thread: &Thread, rates: &'static [Rates; 2], errors: &mut [Vec<f64>; 3]) {
    let general = Estimator::with_rates(thread.named, rates);
    let mut calibrated = general;
    for step in thread.steps.iter().filter(|step| !step.is_output) {
        if let [result] = step.blocks.as_slice()
            && result.kind == Kind::ToolResult
            && result.text().len() > LARGE_RESULT_BYTES
        {
            let predictions = [calibrated.block(result), general.block(result), result.text().len() as u64 / 4];
            for (errors, predicted) in errors.iter_mut().zip(predictions) {
                errors.push((predicted as f64 / step.tokens - 1.0).abs());
            }
        }
        let guesses: Vec<_> = step.blocks.iter().map(|block| calibrated.guess(block)).collect();
        calibrated.calibrate(&guesses, step.tokens as u64);
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
