//! The real program over a long day: what an update costs as a session grows, and what memory it keeps.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use throughline_top::model::clock;
use throughline_top::transcript::synthetic::Script;

use crate::live::{append, busy, register, resident, size_on_screen, start, wait};
use crate::print;
use crate::terminal::{ENTER, Terminal};
use crate::timing::milliseconds;

const UPDATES: usize = 100;
/// A client is slower than this, and the pane must not be helped by taking several turns at once.
const BETWEEN_UPDATES: Duration = Duration::from_millis(30);

pub fn run(home: &Path) -> Result<()> {
    for turns in [40, 4_000, 16_000] {
        let home = home.join(turns.to_string());
        let mut script = session(&home, 0)?;
        (0..turns).for_each(|_| take_turn(&mut script));
        append(&home, &mut script)?;
        let terminal = start(&home, None, 160, 50);
        wait(&terminal, "tool I/O")?;
        print(&format!("An update to a selected session of {turns} turns"), updates(&terminal, &home, &mut script)?);
        terminal.send(ENTER);
        wait(&terminal, "findings")?;
        print("The same on its own screen", updates(&terminal, &home, &mut script)?);
    }
    day(&home.join("day"))
}

/// From the write to the screen, and all the work that it causes, paced or not.
fn updates(terminal: &Terminal, home: &Path, script: &mut Script) -> Result<String> {
    let (mut delays, before) = (Vec::new(), busy(terminal.pid())?);
    for _ in 0..UPDATES {
        take_turn(script);
        append(home, script)?;
        let started = Instant::now();
        wait(terminal, &size_on_screen(script))?;
        delays.push(started.elapsed());
        std::thread::sleep(BETWEEN_UPDATES);
    }
    delays.sort();
    let cpu = (busy(terminal.pid())? - before) / UPDATES as u32;
    Ok(format!("on screen after {}; {} of CPU", milliseconds(delays[UPDATES / 2]), milliseconds(cpu)))
}

/// Six sessions of 4,000 turns each.
fn day(home: &Path) -> Result<()> {
    let mut scripts = (0..6).map(|number| session(home, number)).collect::<Result<Vec<_>>>()?;
    let (terminal, mut sizes) = (start(home, None, 160, 50), Vec::new());
    for _ in 0..4 {
        for _ in 0..200 {
            for script in &mut scripts {
                (0..5).for_each(|_| take_turn(script));
                append(home, script)?;
            }
            wait(&terminal, &size_on_screen(&scripts[5]))?;
        }
        std::thread::sleep(Duration::from_secs(5));
        sizes.push(format!("{:.1}", resident(terminal.pid())? as f64 / 1024.0));
    }
    print("Memory after 6,000, 12,000, 18,000 and 24,000 live turns", format!("{} MiB", sizes.join(", ")));
    Ok(())
}

fn session(home: &Path, number: u64) -> Result<Script> {
    let (id, start) = (format!("long-{number}"), clock::now() - clock::DAY);
    let script = Script::new(&id, &format!("/work/{id}"), "claude-opus-4-7", start);
    register(home, &script)?;
    Ok(script)
}

/// About 220 tokens, so that 4,000 turns nearly fill the window, and each shows as a new size.
fn take_turn(script: &mut Script) {
    if script.context > 950_000 {
        script.compact(true, "The work so far.");
    }
    let output = format!("checked module {}\n", script.time).repeat(14);
    script.prompt("Go on").call("Bash", serde_json::json!({"command": "make check"}), &output).reply("Done.");
}
