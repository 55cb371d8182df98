//! Measures search on one corpus, and prints a Markdown table: the index's size, how fast it answers, and how
//! often it finds what was meant.

#[path = "../support/corpus.rs"]
mod corpus;
mod questions;
mod sample;
#[path = "../support/timing.rs"]
mod timing;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use throughline_top::actions::recall;
use throughline_top::app::{App, Paths, Setup};
use throughline_top::search::{self, Scope};
use throughline_top::transcript::discover;

use corpus::Shape;
use sample::Sample;
use timing::milliseconds;

/// As many as the command shows.
const HITS: usize = 20;

#[derive(Parser)]
struct Args {
    /// A Claude Code config folder, which is only read [default: a generated one]
    corpus: Option<PathBuf>,
    /// The history to generate
    #[arg(long, default_value = "usual", conflicts_with = "corpus")]
    shape: Shape,
    /// JSON lines of {"question", "session", "turn"} about the corpus; repeatable
    #[arg(long, value_name = "FILE", requires = "corpus")]
    questions: Vec<PathBuf>,
    /// Also search by meaning, with this folder or Hugging Face model
    #[cfg(feature = "semantic")]
    #[arg(long)]
    model: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let (args, home) = (Args::parse(), tempfile::tempdir()?);
    let corpus = args.corpus.clone().unwrap_or_else(|| home.path().join("corpus"));
    if args.corpus.is_none() {
        corpus::generate(&corpus, args.shape)?;
    }
    let corpus = corpus.canonicalize()?;
    let (data_dir, config_file) = (home.path().join("data"), home.path().join("config.toml"));
    let paths = Paths { claude_dirs: vec![corpus.clone()], client_default: corpus, data_dir, config_file };
    let app = App::open(Setup::load(paths)?)?;
    println!("| Measure | Result |\n|---|--:|");
    index(&app)?;
    let sample = Sample::of(&app)?;
    identifiers(&app, &sample)?;
    speed(&app, &sample, home.path())?;

    let rankings = [search::Ranking::Text].to_vec();
    #[cfg(feature = "semantic")]
    let rankings = match &args.model {
        Some(model) => embed(&app, model).map(|()| clap::ValueEnum::value_variants().to_vec())?,
        None => rankings,
    };
    args.questions.iter().try_for_each(|file| questions::measure(&app, file, &rankings))
}

fn row(measure: &str, result: impl std::fmt::Display) {
    println!("| {measure} | {result} |");
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed()))
}

/// Prints the median, the 95th percentile and the slowest.
fn times<T>(measure: &str, cases: &[T], mut work: impl FnMut(&T) -> Result<()>) -> Result<()> {
    let mut times = cases.iter().map(|case| Ok(timed(|| work(case))?.1)).collect::<Result<Vec<_>>>()?;
    ensure!(!times.is_empty(), "the corpus has nothing for \"{measure}\"");
    times.sort();
    let [median, slow, slowest] = [50, 95, 100].map(|share| milliseconds(times[(times.len() - 1) * share / 100]));
    row(&format!("{measure}: median, 95%, slowest of {}", times.len()), format!("{median}, {slow}, {slowest}"));
    Ok(())
}

fn index(app: &App) -> Result<()> {
    let files = discover(&app.paths.claude_dirs).files;
    let bytes = files.iter().map(|found| found.size).sum::<u64>() as f64;
    row("Transcripts", format!("{} files, {:.0} MB", files.len(), bytes / 1e6));
    let update = || timed(|| search::update(app, &Scope::Everything, |_| ControlFlow::Continue(())));
    row("Building the index", format!("{:.1} s", update()?.1.as_secs_f64()));
    row("Finding it up to date", milliseconds(update()?.1));
    let size = app.paths.data_dir.join("search.db").metadata()?.len() as f64;
    row("Size of the index", format!("{:.0} MB, {:.1}%", size / 1e6, 100.0 * size / bytes));
    Ok(())
}

fn identifiers(app: &App, sample: &Sample) -> Result<()> {
    let mut found = 0;
    for (identifier, session) in &sample.identifiers {
        if search::find(app, identifier, &Scope::Everything, 5)?.iter().any(|hit| hit.session == *session) {
            found += 1;
        } else {
            eprintln!("missed {identifier} in {session}");
        }
    }
    let result = match sample.identifiers.len() {
        0 => "the corpus has none".to_owned(),
        tried => format!("{found} of {tried}"),
    };
    row("A rare identifier's session is in the first five hits", result);
    Ok(())
}

fn speed(app: &App, sample: &Sample, home: &Path) -> Result<()> {
    let mut ids = Vec::new();
    for (kind, queries) in &sample.queries {
        times(&format!("Query, {kind}"), queries, |query| {
            ids.extend(search::find(app, query, &Scope::Everything, HITS)?.first().map(|hit| hit.id));
            Ok(())
        })?;
    }
    times("Recall", &ids, |id| recall::item(app, *id, None, None).map(drop))?;
    let command = |args: &[&str]| {
        let mut command = timing::product(home, &app.paths.client_default);
        timing::sample(command.arg("--data-dir").arg(&app.paths.data_dir).args(args)).map(drop)
    };
    times("The `search` command", &sample.queries[0].1, |query| command(&["search", "--all", "--", query]))?;
    times("The `recall` command", &ids, |id| command(&["recall", &id.to_string()]))
}

#[cfg(feature = "semantic")]
fn embed(app: &App, model: &str) -> Result<()> {
    use search::meaning;
    meaning::switch_on(app, Some(model), |_| ControlFlow::Continue(()))?;
    let seconds = timed(|| meaning::embed_all(app, |_| ControlFlow::Continue(())))?.1.as_secs_f64();
    row("Embedding", format!("{} texts, {seconds:.0} s", meaning::status(app)?.embedded));
    Ok(())
}
