//! What the long sessions would have cost under each policy, net of misses.

use anyhow::{Context, Result};
use rayon::prelude::*;
use throughline_top::app::App;
use throughline_top::replay::{Account, Eviction, Habits, Keeping, LONG_SESSION, Misses, Replayed, Scenario, Traces};
use throughline_top::spend::Tariff;

use crate::Scoring;

#[derive(Clone, Copy)]
enum Kept {
    /// As version 0.1 did.
    NewestBetweenTurns,
    Newest,
    WorkingSet,
    Clairvoyant,
}

/// Each row's name, what its evictions keep, and whether the cache saver is on.
const ROWS: [(&str, Option<Kept>, bool); 7] = [
    ("The newest 10K, between turns only", Some(Kept::NewestBetweenTurns), false),
    ("The newest 10K", Some(Kept::Newest), false),
    ("**The working set**", Some(Kept::WorkingSet), false),
    ("Clairvoyant", Some(Kept::Clairvoyant), false),
    ("The cache saver alone", None, true),
    ("Clairvoyant, with the cache saver", Some(Kept::Clairvoyant), true),
    ("**The working set, with the cache saver**", Some(Kept::WorkingSet), true),
];

pub fn report(app: &App, history: &mut Vec<(Account, Traces)>, scoring: &Scoring, model: &str) -> Result<()> {
    let tariff = Tariff::of(&app.models, model).with_context(|| format!("{model} has no price"))?;
    let budget_usd = app.config.cache.budget_usd;
    let as_billed = replay(history, scoring, budget_usd);
    history.iter_mut().for_each(|(account, _)| account.reprice(tariff));
    let repriced = replay(history, scoring, budget_usd);

    println!(
        "| Saved on the long sessions | As billed | At {model}'s prices | Evictions | Misses |\n|---|--:|--:|--:|--:|"
    );
    println!("| Cost | ${:.2} | ${:.2} | | |", as_billed.0, repriced.0);
    for (row, (name, ..)) in ROWS.iter().enumerate() {
        let [first, second] = [&as_billed, &repriced].map(|(cost, rows)| 100.0 * rows[row].saved_usd / cost);
        let Replayed { evictions, misses, .. } = as_billed.1[row];
        println!("| {name} | {first:.1}% | {second:.1}% | {evictions} | {misses} |");
    }
    println!("\n| What is left of the cost, with both savers | As billed | At {model}'s prices |\n|---|--:|--:|");
    let left = |(_, rows): &(f64, Vec<Replayed>)| serde_json::to_value(rows[ROWS.len() - 1].remaining);
    let (first, second) = (left(&as_billed)?, left(&repriced)?);
    for (name, usd) in first.as_object().into_iter().flatten() {
        let percent = |usd: &serde_json::Value, cost: f64| 100.0 * usd.as_f64().unwrap_or(0.0) / cost;
        println!(
            "| {} | {:.1}% | {:.1}% |",
            name.replace('_', " "),
            percent(usd, as_billed.0),
            percent(&second[name], repriced.0)
        );
    }
    Ok(())
}

/// The real cost, and the replay of each row.
fn replay(history: &[(Account, Traces)], scoring: &Scoring, budget_usd: f64) -> (f64, Vec<Replayed>) {
    let habits = Habits::of(history, budget_usd);
    let long: Vec<_> = history.iter().filter(|(_, traces)| traces.requests() >= LONG_SESSION).collect();
    let replay_row = |(_, kept, saves_cache): &(&str, Option<Kept>, bool)| {
        let mut sum = Replayed::default();
        for (account, traces) in &long {
            let working_set = scoring.of(account.session);
            let eviction = kept.map(|kept| Eviction {
                keeping: match kept {
                    Kept::NewestBetweenTurns | Kept::Newest => Keeping::Newest(10_000),
                    Kept::WorkingSet => Keeping::WorkingSet(&working_set),
                    Kept::Clairvoyant => Keeping::Clairvoyant,
                },
                misses: Misses::Found,
                only_between_turns: matches!(kept, Kept::NewestBetweenTurns),
            });
            sum += Scenario {
                eviction,
                cache: habits.cache_plan(kept.is_some()).filter(|_| *saves_cache),
                lean_tools: None,
            }
            .replay(account, traces);
        }
        sum
    };
    (long.iter().map(|(account, _)| account.cost_usd()).sum(), ROWS.par_iter().map(replay_row).collect())
}
