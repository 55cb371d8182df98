//! Measures what eviction does to real work, on a Claude Code config folder, and prints Markdown tables:
//! blind edits against tokens freed, and the saving net of misses.

mod blind;
mod fit;
mod savings;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use throughline_top::actions::spending;
use throughline_top::app::{App, Paths, Setup};
use throughline_top::index::ingest;
use throughline_top::policy::WorkingSet;
use throughline_top::spend::Filter;

#[derive(Parser)]
struct Args {
    /// A Claude Code config folder, which is only read
    folder: Option<PathBuf>,
    /// Fit the working set to these sessions, and score each with weights that were fitted without it
    #[arg(long)]
    fit: bool,
    /// The model whose prices give the second figure
    #[arg(long, default_value = "claude-opus-5-6")]
    prices: String,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The working set that each session is scored with.
pub struct Scoring(HashMap<String, WorkingSet>);

impl Scoring {
    pub fn of(&self, session: &str) -> WorkingSet {
        self.0.get(session).copied().unwrap_or(WorkingSet::FITTED)
    }
}

fn main() -> Result<()> {
    let (args, home) = (Args::parse(), tempfile::tempdir()?);
    let Some(folder) = args.folder else {
        println!("This benchmark needs real sessions: cargo bench --bench working_set -- ~/.claude");
        return Ok(());
    };
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    let (data_dir, config_file) = (home.path().join("data"), home.path().join("config.toml"));
    let paths = Paths { claude_dirs: vec![folder.clone()], client_default: folder, data_dir, config_file };
    let app = App::open(Setup::load(paths)?)?;
    ingest::refresh(&app, |_| ControlFlow::Continue(()))?;
    let (ledger, filter) = (spending::ledger(&app)?, Filter::default());
    let mut history = spending::history(&app, &ledger, &filter, |_| ControlFlow::Continue(()))?;
    ensure!(!history.is_empty(), "there is no session in that folder");

    let scoring = Scoring(if args.fit { fit::held_out(&history) } else { HashMap::new() });
    blind::report(&app.store.recent_sessions(&app.paths.claude_dirs, usize::MAX)?, &scoring)?;
    savings::report(&app, &mut history, &scoring, &args.prices)
}
