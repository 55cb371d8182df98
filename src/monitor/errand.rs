//! Work that takes much memory for a moment, done by another run of this program.
//!
//! An allocator keeps most of what a thread has freed, and a pane stays open all day. A process that ends gives
//! all of it back. The errand is one line of JSON on the child's standard input, and its reports are lines on its
//! standard output. It ends when its input is closed, so it never outlives the pane.

use std::io::{self, BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::followed::Appraised;
use crate::app::{App, Paths, Setup};
use crate::index::ingest::{self, Problems, Progress};
use crate::session::{Clients, Session, Summary};
use crate::transcript::TranscriptFile;

#[derive(Serialize, Deserialize)]
enum Errand {
    Scan,
    Appraise { root: PathBuf, path: PathBuf, is_focused: bool },
}

#[derive(Serialize, Deserialize)]
enum Report {
    Progress(Progress),
    Scanned(Problems),
    Appraised(Box<Appraised>),
}

/// As [`ingest::refresh`]. If the child fails it is done here, which also gives the cause.
pub(super) fn scan(app: &App, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Problems> {
    match send(app, Errand::Scan, &mut progress) {
        Ok(Some(Report::Scanned(problems))) => Ok(problems),
        Ok(_) => Ok(Problems::default()),
        Err(error) => {
            tracing::debug!(%error, "scanning in this process");
            ingest::refresh(app, progress)
        }
    }
}

/// None if the child fails.
pub(super) fn appraise(app: &App, file: &TranscriptFile, is_focused: bool) -> Option<Appraised> {
    let errand = Errand::Appraise { root: file.root.clone(), path: file.path.clone(), is_focused };
    let report = send(app, errand, &mut |_| ControlFlow::Continue(()));
    match report.inspect_err(|error| tracing::debug!(%error, "appraising in this process")) {
        Ok(Some(Report::Appraised(appraised))) => Some(*appraised),
        _ => None,
    }
}

/// The last report. None if `progress` stopped it.
fn send(app: &App, errand: Errand, progress: &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<Option<Report>> {
    let line = serde_json::to_string(&(&app.paths, errand))?;
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command.arg("errand").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let report = converse(&mut child, &line, progress);
    child.wait()?;
    report
}

fn converse(
    child: &mut Child,
    line: &str,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Option<Report>> {
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("the child has no pipes")?;
    writeln!(input, "{line}")?;
    for line in BufReader::new(output).lines() {
        match serde_json::from_str(&line?)? {
            Report::Progress(done) if progress(done).is_break() => return Ok(None),
            Report::Progress(_) => {}
            last => return Ok(Some(last)),
        }
    }
    bail!("the child ended with no report")
}

/// The child's side.
pub fn run_errand() -> Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let (paths, errand): (Paths, Errand) = serde_json::from_str(&line)?;
    std::thread::spawn(|| std::process::exit(i32::from(io::copy(&mut io::stdin(), &mut io::sink()).is_err())));
    let app = App::open(Setup::load(paths)?)?;
    let last = match errand {
        Errand::Scan => Report::Scanned(ingest::refresh(&app, |done| match tell(&Report::Progress(done)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        })?),
        Errand::Appraise { root, path, is_focused } => {
            let file = TranscriptFile::at(&root, &path).context("this is no transcript")?;
            let indexed = ingest::refresh_file(&app, &file)?.context("the transcript is gone")?;
            let session = Session::load(&app, &indexed)?;
            let summary = Summary::new(&app, indexed, &Clients::default())?;
            Report::Appraised(Box::new(Appraised::of(&app, &summary, &session, is_focused)?))
        }
    };
    tell(&last)
}

fn tell(report: &Report) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(report)?)?)
}
