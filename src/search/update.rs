//! Brings the index up to date, reading only what is new. Nothing but a search ever calls this.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::transcript::{Batch, Job};
use super::{Scope, kept};
use crate::app::App;
use crate::index::batch::{self, Results, Runner};
use crate::index::ingest::{self, Problems, Progress};
use crate::model::Millis;
use crate::store::search::{Index, Origin, Position, Source, Within};

/// One thread writes, and more readers than this cannot make it any faster.
const MOST_READERS: usize = 2;

/// Indexes what `scope` has gained. `progress` is called after each commit, and may stop the work.
pub fn update(app: &App, scope: &Scope, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Problems> {
    let mut flow = ControlFlow::Continue(());
    let mut problems = ingest::refresh(app, |done| {
        flow = progress(done);
        flow
    })?;
    if flow.is_continue() {
        problems.unreadable.extend(update_after_scan(app, scope, progress)?);
    }
    Ok(problems)
}

/// As [`update`], where the transcripts have just been scanned. Returns the files that could not be read.
pub fn update_after_scan(
    app: &App,
    scope: &Scope,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<(PathBuf, String)>> {
    let within = scope.resolve(app)?;
    Index::with(&app.paths.data_dir, |index, _| catch_up(app, index, &within, &mut progress))
}

/// Removes for good all that the index has of `sessions`, of facts, and of transcripts that have gone. The next
/// update reads again whatever of it the store does not list as forgotten.
pub fn forget(app: &App, sessions: &HashSet<&str>) -> Result<()> {
    if !Index::exists(&app.paths.data_dir) {
        return Ok(());
    }
    let must_go =
        |source: &&Source| sessions.contains(&*source.session) || source.origin == Origin::Facts || is_gone(source);
    Index::with(&app.paths.data_dir, |index, _| {
        index.atomically(|| {
            index.sources()?.iter().filter(must_go).try_for_each(|source| index.remove_source(source))
        })?;
        index.scrub()
    })
}

fn is_gone(source: &Source) -> bool {
    source.origin == Origin::Transcript && matches!(Path::new(&source.name).try_exists(), Ok(false))
}

/// Returns the files that could not be read.
pub(super) fn catch_up(
    app: &App,
    index: &Index,
    within: &Within,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<(PathBuf, String)>> {
    let mut update = Update { app, index, within, forgotten: app.store.forgotten()?, unreadable: Vec::new() };
    let jobs = update.transcript_jobs()?;
    if update.read(jobs, progress)?.is_continue() {
        update.kept()?;
        #[cfg(feature = "semantic")]
        update.unreadable.extend(super::meaning::keep_up(app, index, within, progress)?);
    }
    Ok(update.unreadable)
}

struct Update<'a> {
    app: &'a App,
    index: &'a Index,
    within: &'a Within,
    forgotten: HashMap<String, Millis>,
    unreadable: Vec<(PathBuf, String)>,
}

impl Update<'_> {
    /// The changed transcripts, oldest first, so that the last documents are the newest. Drops what is gone.
    fn transcript_jobs(&self) -> Result<Vec<Job>> {
        let mut read = self.index.transcript_stamps()?;
        let mut jobs = Vec::new();
        for source in self.app.store.transcript_sources(&self.app.paths.claude_dirs)? {
            let known_stamp = read.remove(&source.name);
            if known_stamp.as_ref() == Some(&source.stamp) {
                continue;
            }
            if known_stamp.is_some() {
                let has_moved = |known: &Source| (&known.session, &known.project) != (&source.session, &source.project);
                self.remove(self.index.transcript_source(&source.name)?.into_iter().filter(has_moved))?;
            }
            if self.within.holds(&source) {
                jobs.extend(self.job(source)?);
            }
        }
        let mut unlisted = Vec::new();
        for path in read.keys() {
            unlisted.extend(self.index.transcript_source(path)?);
        }
        self.remove(unlisted.into_iter().filter(is_gone))?;
        jobs.sort_by_key(|(modified, _)| *modified);
        Ok(jobs.into_iter().map(|(_, job)| job).collect())
    }

    /// With the time at which its file was last changed.
    fn job(&self, source: Source) -> Result<Option<(i64, Job)>> {
        let store = &self.app.store;
        let Some((indexed, stamp)) = store.file(source.name.as_ref())? else { return Ok(None) };
        let link = store.lineage_of(&indexed.context())?.origin().cloned();
        let (position, forgotten) = (self.index.position(&source)?, self.forgotten_before(&source));
        let job = Job { source, file: indexed.file, size: stamp.size, position, link, forgotten };
        Ok(Some((stamp.modified_nanos, job)))
    }

    fn read(&mut self, jobs: Vec<Job>, report: &mut dyn FnMut(Progress) -> ControlFlow<()>) -> Result<ControlFlow<()>> {
        let read = |job: Job, results: &mut Results<_>| {
            let outcome = job.run(|batch| {
                let bytes = batch.bytes;
                results.push(Ok(batch), bytes);
                if results.is_wanted() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            if let Err(error) = outcome {
                results.push(Err((job.file.path, error)), 0);
            }
        };
        let commit = |outcomes: Vec<Result<Batch, (PathBuf, io::Error)>>, progress| {
            let mut ready = Vec::new();
            for outcome in outcomes {
                match outcome {
                    Ok(batch) => ready.push(batch),
                    Err((_, error)) if error.kind() == ErrorKind::NotFound => {}
                    Err((path, error)) => self.unreadable.push((path, error.to_string())),
                }
            }
            let flow = self.commit(|| ready.iter().try_for_each(|batch| self.write(batch)))?;
            Ok(if flow.is_continue() { report(progress) } else { flow })
        };
        let readers = (batch::cores() - 1).min(MOST_READERS);
        Runner { readers, batch_bytes: 16 << 20, batch_results: 4_000 }.run(jobs, Job::new_bytes, read, commit)
    }

    /// A batch that another process has written in the meantime is dropped.
    fn write(&self, batch: &Batch) -> Result<()> {
        if self.index.position(&batch.source)? != batch.from {
            return Ok(());
        }
        if batch.restarted && batch.from != Position::default() {
            self.index.remove_source(&batch.source)?;
        }
        self.index.add_documents(self.index.save_source(&batch.source, batch.to)?, &batch.source, &batch.documents)
    }

    fn kept(&self) -> Result<()> {
        let known = self.index.kept_sources()?.into_iter();
        let mut known: HashMap<_, _> = known.map(|source| ((source.origin, source.name.clone()), source)).collect();
        for source in self.app.store.kept_sources()? {
            let is_current = known.remove(&(source.origin, source.name.clone())).as_ref() == Some(&source);
            if !is_current && self.within.holds(&source) {
                let update = || kept::update(self.app, self.index, &source, self.forgotten_before(&source));
                if self.commit(update)?.is_break() {
                    return Ok(());
                }
            }
        }
        self.remove(known.into_values())
    }

    /// Breaks, writing nothing, if `forget` has run since the update began: the work may hold its text.
    fn commit(&self, work: impl FnOnce() -> Result<()>) -> Result<ControlFlow<()>> {
        self.index.atomically(|| {
            if self.app.store.forgotten()? == self.forgotten {
                work().map(ControlFlow::Continue)
            } else {
                Ok(ControlFlow::Break(()))
            }
        })
    }

    fn remove(&self, sources: impl Iterator<Item = Source>) -> Result<()> {
        let mut sources = sources.peekable();
        if sources.peek().is_none() {
            return Ok(());
        }
        self.index.atomically(|| sources.try_for_each(|source| self.index.remove_source(&source)))
    }

    fn forgotten_before(&self, source: &Source) -> Millis {
        self.forgotten.get(&source.session).copied().unwrap_or(Millis::MIN)
    }
}
