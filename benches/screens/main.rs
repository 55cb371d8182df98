//! Times the interface: the real program in a terminal, then every key on every screen.
//!
//! `cargo bench --bench screens -- [CLAUDE_DIR]`

#[path = "../support/corpus.rs"]
mod corpus;
#[path = "../../tests/support/headless.rs"]
mod headless;
mod keys;
mod live;
mod long;
#[path = "../../tests/support/terminal.rs"]
mod terminal;
#[path = "../support/timing.rs"]
mod timing;

use std::time::Duration;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    corpus: corpus::Args,
    /// How long to watch the idle program, in seconds
    #[arg(long, default_value_t = 60)]
    idle: u64,
    /// Run only this part
    #[arg(long)]
    only: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Starting, idling and following 20 busy sessions, beside the history
    Live,
    /// Sessions of thousands of turns
    Long,
    /// Every key on every screen
    Keys,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let scratch = tempfile::tempdir()?;
    let (history, _) = args.corpus.prepare(scratch.path())?;
    println!("| Work | Figure |\n|---|--:|");
    let wants = |part| args.only.is_none_or(|only| only == part);
    if wants(Part::Live) {
        live::run(&history, &scratch.path().join("live"), Duration::from_secs(args.idle))?;
    }
    if wants(Part::Long) {
        long::run(&scratch.path().join("long"))?;
    }
    if wants(Part::Keys) {
        keys::run(&history, &scratch.path().join("keys"))?;
    }
    Ok(())
}

fn print(work: &str, figure: String) {
    println!("| {work} | {figure} |");
}
