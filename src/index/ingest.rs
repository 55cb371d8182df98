//! Brings the index and the ledger up to date with the transcripts, reading only what is new.

use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::batch::{self, Results, Runner};
use crate::app::App;
use crate::store::{self, IndexedFile};
use crate::transcript::{Digest, Found, Listing, Spent, TranscriptFile, discover};

pub use super::batch::Progress;

/// How much of the store's index a scan keeps in memory.
const FILES_TO_A_KIB: usize = 3;

/// What was skipped.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Problems {
    pub bad_lines: u64,
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Problems {
    /// One sentence, or None if nothing was skipped.
    pub fn describe(&self) -> Option<String> {
        let lines = (self.bad_lines > 0).then(|| crate::format::count(self.bad_lines as usize, "unreadable line"));
        let files = self.unreadable.first().map(|(path, cause)| {
            format!("{} ({}: {cause})", crate::format::count(self.unreadable.len(), "unreadable file"), path.display())
        });
        let parts: Vec<String> = lines.into_iter().chain(files).collect();
        (!parts.is_empty()).then(|| format!("skipped {}", parts.join(" and ")))
    }
}

/// What one file has gained.
struct Reading {
    indexed: IndexedFile,
    spent: Vec<Spent>,
    is_resumed: bool,
}

impl Reading {
    fn save(&self, app: &App, found: &Found) -> Result<()> {
        app.store.save_file(found, &self.indexed, &self.spent, self.is_resumed)
    }
}

struct Job {
    found: Found,
    digest: Digest,
}

/// Reads every changed transcript, newest first, on all cores. `progress` is called after each commit,
/// and may stop the scan.
pub fn refresh(app: &App, progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Problems> {
    let (roots, mut listing) = (&app.paths.claude_dirs, Listing::default());
    let mut stamps = rayon::in_place_scope(|pool| {
        pool.spawn(|_| listing = discover(roots));
        app.store.stamps(roots)
    })?;
    let mut problems = Problems { bad_lines: 0, unreadable: listing.unreadable };
    let mut jobs = Vec::new();
    for found in listing.files {
        match stamps.remove(found.file.path.to_string_lossy().as_ref()) {
            Some(stamp) if stamp.matches(&found) => problems.bad_lines += stamp.bad_lines,
            Some(_) => jobs.push(job(app, found)?),
            None => jobs.push(Job { found, digest: Digest::default() }),
        }
    }
    let is_gone =
        |path: &&Path| !problems.unreadable.iter().any(|(folder, _)| path.starts_with(folder)) && !path.exists();
    let gone: Vec<&Path> = stamps.keys().map(Path::new).filter(is_gone).collect();
    if !gone.is_empty() {
        app.store.atomically(|| gone.iter().try_for_each(|path| app.store.remove_file(path)))?;
    }
    tracing::debug!(changed = jobs.len(), gone = gone.len(), "scanned the transcripts");
    put_in_order(&mut jobs);
    app.store.with_large_cache(jobs.len() / FILES_TO_A_KIB, || run(app, jobs, &mut problems, progress))?;
    Ok(problems)
}

/// The newest first, because a list is waiting for them. The rest go in the order of the store's indexes, so that
/// each commit adds a few pages and does not change them all.
fn put_in_order(jobs: &mut [Job]) {
    const NEWEST: usize = 1_000;
    jobs.sort_by_cached_key(|job| std::cmp::Reverse(job.found.modified_nanos));
    if let Some(older) = jobs.get_mut(NEWEST..) {
        older.sort_by_cached_key(|job| job.found.file.session.clone());
    }
}

/// Reads what one transcript has gained. None if it is gone.
pub fn refresh_file(app: &App, file: &TranscriptFile) -> Result<Option<IndexedFile>> {
    let found = match file.path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return app.store.remove_file(&file.path).map(|()| None),
        metadata => Found::new(file.clone(), &metadata?),
    };
    if let Some((indexed, _)) = app.store.file(&file.path)?.filter(|(_, stamp)| stamp.matches(&found)) {
        return Ok(Some(indexed));
    }
    let Job { found, digest } = job(app, found)?;
    let reading = read(&found, digest)?;
    match app.store.atomically(|| reading.save(app, &found)) {
        // Nothing is lost: the offset is not saved either, so the same bytes are read again.
        Err(error) if store::is_out_of_space(&error) => tracing::warn!(%error, "the index was not updated"),
        saved => saved?,
    }
    Ok(Some(reading.indexed))
}

/// A file that changed without growing was edited or replaced, and is read again from its start.
fn job(app: &App, found: Found) -> Result<Job> {
    let known = app.store.file(&found.file.path)?.filter(|(_, stamp)| found.size > stamp.size || stamp.matches(&found));
    Ok(Job { found, digest: known.map(|(indexed, _)| indexed.digest).unwrap_or_default() })
}

fn read(found: &Found, mut digest: Digest) -> io::Result<Reading> {
    let is_resumed = digest.cursor.offset > 0;
    let mut file = found.file.clone();
    let spent = digest.update(&file)?;
    if digest.last_activity == 0 {
        digest.last_activity = found.modified_nanos / 1_000_000;
    }
    let session =
        file.session.clone().or_else(|| digest.session.clone()).or_else(|| file.agent.clone()).unwrap_or_default();
    file.session = Some(session.clone());
    Ok(Reading { indexed: IndexedFile { file, session, digest }, spent, is_resumed })
}

fn run(
    app: &App,
    jobs: Vec<Job>,
    problems: &mut Problems,
    mut report: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<()> {
    let runner = Runner { readers: batch::cores(), batch_bytes: 64 << 20, batch_results: 4_000 };
    let new_bytes = |job: &Job| job.found.size.saturating_sub(job.digest.cursor.offset);
    let read_one = |job: Job, results: &mut Results<_>| {
        let bytes = new_bytes(&job);
        let outcome = read(&job.found, job.digest);
        results.push((job.found, outcome), bytes);
    };
    let commit = |batch: Vec<(Found, io::Result<Reading>)>, progress| {
        app.store.atomically(|| {
            for (found, outcome) in batch {
                match outcome {
                    Ok(reading) => {
                        problems.bad_lines += reading.indexed.digest.skipped_lines(found.size);
                        reading.save(app, &found)?;
                    }
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) => problems.unreadable.push((found.file.path, error.to_string())),
                }
            }
            Ok(())
        })?;
        Ok(report(progress))
    };
    runner.run(jobs, new_bytes, read_one, commit).map(drop)
}
