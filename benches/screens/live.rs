//! The real program, from a write to a transcript to the change on its terminal.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use throughline_top::format;
use throughline_top::model::clock;
use throughline_top::transcript::synthetic::Script;

use crate::print;
use crate::terminal::{PATIENCE, Terminal};
use crate::timing::{median, milliseconds, product};

pub fn run(history: &Path, home: &Path, idle: Duration) -> Result<()> {
    let start = |rows| start(home, Some(history), 100, rows);
    let mut sessions = (0..5).map(|number| session(home, number)).collect::<Result<Vec<_>>>()?;
    let first_frame = || {
        let started = Instant::now();
        wait(&start(40), "live-4").map(|()| started.elapsed())
    };
    let from_empty = || {
        let _ = fs::remove_dir_all(home.join(".local"));
        first_frame()
    };
    print("First frame with 5 live sessions, empty store", milliseconds(median(9, from_empty)?));
    let terminal = start(40);
    wait(&terminal, "live-4")?;
    settle(&terminal)?;
    print("Memory after the first scan", format!("{:.1} MiB", resident(terminal.pid())? as f64 / 1024.0));
    drop(terminal);
    print("The same, full store", milliseconds(median(9, first_frame)?));

    let terminal = start(40);
    settle(&terminal)?;
    let before = busy(terminal.pid())?;
    std::thread::sleep(idle);
    let share = 100.0 * (busy(terminal.pid())? - before).div_duration_f64(idle);
    print(
        "Idle with 5 live sessions",
        format!("{share:.3}% of a core, {:.1} MiB", resident(terminal.pid())? as f64 / 1024.0),
    );
    drop(terminal);

    sessions.extend((5..20).map(|number| session(home, number)).collect::<Result<Vec<_>>>()?);
    let terminal = start(110);
    std::thread::sleep(Duration::from_secs(1));
    let mut delays = Vec::new();
    for round in 0..200 {
        // Two others write at the same moment.
        for place in [7, 13, 0].map(|offset| (round + offset) % sessions.len()) {
            take_turn(home, &mut sessions[place])?;
        }
        let (started, script) = (Instant::now(), &sessions[round % sessions.len()]);
        wait(&terminal, &size_on_screen(script))?;
        delays.push(started.elapsed());
    }
    delays.sort();
    print(
        "A new response on screen, 20 busy sessions",
        format!("median {}, p95 {}", milliseconds(delays[100]), milliseconds(delays[190])),
    );
    Ok(())
}

/// On the sessions under `home`, and on `history`.
pub fn start(home: &Path, history: Option<&Path>, columns: u16, rows: u16) -> Terminal {
    let claude = home.join("claude");
    let mut command = product(home, &claude);
    for folder in [claude.as_path()].into_iter().chain(history) {
        command.arg("--claude-dir").arg(folder);
    }
    Terminal::spawn(command.current_dir(home), columns, rows)
}

/// Until it has all but stopped working, and shows no progress.
fn settle(terminal: &Terminal) -> Result<()> {
    loop {
        let before = busy(terminal.pid())?;
        std::thread::sleep(Duration::from_secs(3));
        if busy(terminal.pid())? - before < Duration::from_millis(10) && !terminal.screen().contains("reading") {
            return Ok(());
        }
    }
}

pub fn size_on_screen(script: &Script) -> String {
    format!("{}/", format::tokens(script.cached + 3))
}

/// A running session of 100K tokens or more. No two have the same size.
fn session(home: &Path, number: u64) -> Result<Script> {
    let mut script = Script::new(
        &format!("live-{number}"),
        &format!("/work/live-{number}"),
        "claude-opus-4-7",
        clock::now() - clock::HOUR,
    );
    script.context += number * 40_000;
    register(home, &script)?;
    (0..80).try_for_each(|_| take_turn(home, &mut script))?;
    Ok(script)
}

pub fn register(home: &Path, script: &Script) -> Result<()> {
    let claude = home.join("claude");
    fs::create_dir_all(script.path_under(&claude).with_file_name(""))?;
    fs::create_dir_all(claude.join("sessions"))?;
    let record = script.registration(std::process::id(), false);
    Ok(fs::write(claude.join(format!("sessions/{}.json", script.session)), record)?)
}

fn take_turn(home: &Path, script: &mut Script) -> Result<()> {
    let file = format!("let value = compute({});\n", script.time).repeat(70);
    append(home, script.prompt("Go on").call("Read", json!({"file_path": "src/lib.rs"}), &file).reply("Done."))
}

pub fn append(home: &Path, script: &mut Script) -> Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(script.path_under(&home.join("claude")))?;
    Ok(file.write_all(script.take().as_bytes())?)
}

pub fn wait(terminal: &Terminal, text: &str) -> Result<()> {
    let started = Instant::now();
    while !terminal.screen().contains(text) {
        ensure!(started.elapsed() < PATIENCE, "{text} never showed:\n{}", terminal.screen());
        std::thread::sleep(Duration::from_micros(500));
    }
    Ok(())
}

/// The time that all threads, and the children that have ended, have spent on a core. Linux only.
pub fn busy(pid: u32) -> Result<Duration> {
    let nanoseconds = |task: std::io::Result<fs::DirEntry>| {
        let figures = fs::read_to_string(task?.path().join("schedstat"))?;
        anyhow::Ok(figures.split(' ').next().unwrap_or_default().parse::<u64>()?)
    };
    let own = fs::read_dir(format!("/proc/{pid}/task"))?.map(nanoseconds).sum::<Result<u64>>()?;
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let of_children = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(13).take(2);
    let hundredths = of_children.map(str::parse::<u64>).sum::<Result<u64, _>>()?;
    Ok(Duration::from_nanos(own) + Duration::from_millis(10 * hundredths))
}

/// In KiB.
pub fn resident(pid: u32) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("the kernel reports no memory")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
