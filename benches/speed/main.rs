//! Times every command beside `cat` and ccusage, in one run on one corpus, and prints a Markdown table.

#[path = "../support/corpus.rs"]
mod corpus;
mod peer;
#[path = "../support/timing.rs"]
mod timing;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use serde_json::json;
use throughline_top::transcript::Found;

use timing::{Sample, median, milliseconds, product, sample};

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    corpus: corpus::Args,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 5)]
    runs: usize,
}

struct Bench {
    corpus: PathBuf,
    scratch: PathBuf,
    runs: usize,
    peer: Duration,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let scratch = tempfile::tempdir()?;
    let (corpus, largest) = args.corpus.prepare(scratch.path())?;
    println!("| Work | Time | Peak memory | ccusage's time ÷ this |\n|---|--:|--:|--:|");

    let ccusage = peer::ccusage()?;
    let cat = median(args.runs, || sample(&mut peer::cat(&corpus)))?;
    let peer = median(args.runs, || sample(timing::command(&ccusage, scratch.path(), &corpus).args(peer::ARGS)))?;
    let bench = Bench { corpus, scratch: scratch.path().to_owned(), runs: args.runs, peer: peer.time };
    bench.print("`cat`", cat);
    bench.print(&format!("ccusage {}", peer::VERSION), peer);
    bench.whole_history()?;
    bench.one_session(&largest)
}

impl Bench {
    fn print(&self, work: &str, sample: Sample) {
        let ratio = self.peer.div_duration_f64(sample.time);
        println!("| {work} | {} | {} MiB | {ratio:.1} |", milliseconds(sample.time), sample.peak_bytes >> 20);
    }

    fn home(&self) -> PathBuf {
        self.scratch.join("home")
    }

    fn empty(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        Ok(fs::remove_dir_all(folder).and_then(|()| fs::create_dir(folder))?)
    }

    fn time(&self, work: &str, args: &[&str], before: impl Fn() -> Result<()>) -> Result<()> {
        let run = || before().and_then(|()| sample(product(&self.home(), &self.corpus).args(args)));
        median(self.runs, run).map(|sample| self.print(work, sample))
    }

    fn whole_history(&self) -> Result<()> {
        for args in [&["report", "daily"][..], &["drains"], &["simulate"], &["advise", "--since", "2000-01-01"]] {
            let name = args.join(" ");
            self.time(&format!("`{name}`, empty store"), args, || self.empty(&self.home()))?;
            self.time(&format!("`{name}` again"), args, || Ok(()))?;
        }
        for args in [&["sessions"][..], &["sessions", "--all"], &["report", "session"], &["doctor"]] {
            self.time(&format!("`{}`", args.join(" ")), args, || Ok(()))?;
        }
        Ok(())
    }

    /// The commands that work on a single session, on the largest.
    fn one_session(&self, largest: &Found) -> Result<()> {
        let id = largest.file.session.as_deref().unwrap_or_default();
        let size = format!("{:.1} MB session", largest.size as f64 / 1e6);
        self.time(&format!("`inspect`, {size}"), &["inspect", id], || Ok(()))?;
        self.time(&format!("`recall --turn`, {size}"), &["recall", id, "--turn", "1"], || Ok(()))?;
        self.time(&format!("`export`, {size}"), &["export", id], || Ok(()))?;

        let input = self.scratch.join("input.json");
        for (work, args, event) in [
            ("`statusline`", &["statusline"][..], ""),
            ("The hook before a prompt", &["hook", "--client", "2"], "UserPromptSubmit"),
        ] {
            let fields =
                json!({"hook_event_name": event, "session_id": id, "transcript_path": largest.file.path, "cwd": "/"});
            fs::write(&input, fields.to_string())?;
            let run = || sample(product(&self.home(), &self.corpus).args(args).stdin(File::open(&input)?));
            self.print(work, median(self.runs, run)?);
        }

        // These write beside the transcript, so they get a copy of it.
        let claude = self.home().join("claude");
        let run = |command: &str| sample(product(&self.home(), &claude).args([command, id]));
        let reset = || -> Result<()> {
            self.empty(&self.home())?;
            fs::create_dir_all(claude.join("projects/p"))?;
            fs::copy(&largest.file.path, claude.join(format!("projects/p/{id}.jsonl")))?;
            run("window").map(drop)
        };
        for command in ["evict", "compact"] {
            self.print(
                &format!("`{command}` to a copy, {size}"),
                median(self.runs, || reset().and_then(|()| run(command)))?,
            );
        }
        let undo = || reset().and_then(|()| run("evict")).and_then(|_| run("undo"));
        self.print(&format!("`undo` to a copy, {size}"), median(self.runs, undo)?);
        Ok(())
    }
}
