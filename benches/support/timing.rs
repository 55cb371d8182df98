//! Timing whole programs, in a scratch home.

// Several benchmarks include this file, and each uses a part of it.
#![allow(dead_code)]

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub time: Duration,
    pub peak_bytes: u64,
}

/// A program that sees `home` and the Claude Code folder `claude`, and nothing else of this machine.
pub fn command(program: impl AsRef<Path>, home: &Path, claude: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env_clear().env("HOME", home).env("CLAUDE_CONFIG_DIR", claude);
    command
}

pub fn product(home: &Path, claude: &Path) -> Command {
    command(env!("CARGO_BIN_EXE_throughline-top"), home, claude)
}

/// Runs a program that must succeed, and discards its output.
pub fn sample(command: &mut Command) -> Result<Sample> {
    let started = Instant::now();
    let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{:?} failed", command.get_args());
    Ok(Sample { time: started.elapsed(), peak_bytes: ended.rusage.maxrss })
}

pub fn median<T: Ord>(runs: usize, run: impl FnMut() -> Result<T>) -> Result<T> {
    let mut samples = std::iter::repeat_with(run).take(runs.max(1)).collect::<Result<Vec<T>>>()?;
    samples.sort();
    Ok(samples.swap_remove(samples.len() / 2))
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}
