//! Generated histories, for benchmarks that are given no folder of real transcripts.

// Several benchmarks include this file, and each uses a part of it.
#![allow(dead_code)]

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::json;
use throughline_top::model::clock::{self, DAY};
use throughline_top::transcript::synthetic::Script;
use throughline_top::transcript::{Found, discover};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Shape {
    /// 1 GB, in 1,000 sessions
    Usual,
    /// 10 MB, in 10 sessions
    Small,
    /// 50,000 sessions of one short turn
    ManyFiles,
    /// One session of 600 MB
    OneSession,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A Claude Code config folder, which is only read [default: a generated one]
    corpus: Option<PathBuf>,
    /// The history to generate
    #[arg(long, default_value = "usual", conflicts_with = "corpus")]
    shape: Shape,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    /// The config folder, and its largest session. Prints its size.
    pub fn prepare(&self, scratch: &Path) -> Result<(PathBuf, Found)> {
        let root = self.corpus.clone().unwrap_or_else(|| scratch.join("corpus"));
        if self.corpus.is_none() {
            generate(&root, self.shape)?;
        }
        let root = root.canonicalize().context("cannot open the corpus")?;
        let files = discover(std::slice::from_ref(&root)).files;
        println!("{} files, {} MB\n", files.len(), files.iter().map(|found| found.size).sum::<u64>() / 1_000_000);
        let sessions = files.into_iter().filter(|found| found.file.agent.is_none());
        Ok((root, sessions.max_by_key(|found| found.size).context("the corpus has no session")?))
    }
}

/// Writes a Claude Code config folder.
pub fn generate(root: &Path, shape: Shape) -> Result<()> {
    let (sessions, bytes) = match shape {
        Shape::Usual => (1_000, 1_000_000),
        Shape::Small => (10, 1_000_000),
        Shape::ManyFiles => (50_000, 1),
        Shape::OneSession => (1, 600_000_000),
    };
    (0..sessions).into_par_iter().try_for_each(|number| session(root, number, |_, written| written >= bytes).map(drop))
}

/// Writes turns until `is_done`, which is given the script and the bytes so far. Returns the transcript.
pub fn session(root: &Path, number: u64, is_done: impl Fn(&Script, usize) -> bool) -> Result<PathBuf> {
    let id = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, &number.to_le_bytes()).to_string();
    let start = clock::now() - (2 + number as i64 % 60) * DAY;
    let mut script = Script::new(&id, &format!("/work/project-{}", number % 40), "claude-opus-4-7", start);
    let path = script.path_under(root);
    fs::create_dir_all(path.with_file_name(""))?;
    let (mut file, mut words, mut written) = (BufWriter::new(File::create(&path)?), Words(number + 1), 0);
    for turn in 0.. {
        script.prompt(&words.take(20));
        for _ in 0..turn % 7 {
            let file_path = format!("src/{}.rs", words.take(1));
            let read = ("Read", json!({"file_path": file_path}), words.take(900).into());
            script.calls(250, &[read, ("Bash", json!({"command": words.take(8)}), words.take(120).into())]);
            script.call(
                "Edit",
                json!({"file_path": file_path, "old_string": words.take(50), "new_string": words.take(90)}),
                "ok",
            );
        }
        let lines = script.reply(&words.take(90)).take();
        file.write_all(lines.as_bytes())?;
        written += lines.len();
        if is_done(&script, written) {
            break;
        }
        if script.context > 900_000 {
            script.compact(true, &words.take(1_500));
        }
    }
    file.flush()?;
    Ok(path)
}

/// Seeded text in which a few words are common and most are rare, as in code.
struct Words(u64);

impl Words {
    fn take(&mut self, count: usize) -> String {
        const SYLLABLES: [&str; 16] =
            ["re", "con", "ta", "ble", "in", "dex", "po", "ol", "_", "ma", "ser", "ver", "li", "mit", "ca", "che"];
        let mut text = String::new();
        for index in 1..=count {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let length = 1 + (self.0 >> 62);
            text.extend((0..length).map(|place| SYLLABLES[(self.0 >> (32 + 4 * place)) as usize % 16]));
            text.push(if index % 8 == 0 { '\n' } else { ' ' });
        }
        text.pop();
        text
    }
}
