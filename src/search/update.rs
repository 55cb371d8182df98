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
use crate::model::{ContextId, Millis};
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
        let within = scope.resolve(app)?;
        problems
            .unreadable
            .extend(Index::with(&app.paths.data_dir, |index, _| catch_up(app, index, &within, &mut progress))?);
    }
    Ok(problems)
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
        let mut known = self.known(|origin| origin == Origin::Transcript)?;
        let mut changed = Vec::new();
        for (path, stamp) in self.app.store.stamps(&self.app.paths.claude_dirs)? {
            let text = format!("{} {}", stamp.size, stamp.modified_nanos);
            let known = known.remove(&(Origin::Transcript, path.clone()));
            if known.as_ref().is_none_or(|known| known.stamp != text) {
                changed.push((stamp.modified_nanos, self.job(path, text, known)?));
            }
        }
        self.remove(known.into_values().filter(is_gone))?;
        changed.sort_by_key(|(modified, _)| *modified);
        Ok(changed.into_iter().filter_map(|(_, job)| job).collect())
    }

    fn job(&self, path: String, stamp: String, known: Option<Source>) -> Result<Option<Job>> {
        let store = &self.app.store;
        let Some((indexed, size)) = store.file(path.as_ref())?.map(|(indexed, stamp)| (indexed, stamp.size)) else {
            return Ok(None);
        };
        let (session, file, mut project) = (indexed.session, indexed.file, indexed.digest.project);
        if file.agent.is_some() {
            // A subagent may work in a folder of its own, and still belongs to its parent's project.
            let mut parents = store.sessions_starting(&self.app.paths.claude_dirs, &session)?.into_iter();
            project =
                parents.find(|parent| parent.session == session).and_then(|parent| parent.digest.project).or(project);
        }
        let (agent, project) = (file.agent.clone(), project.unwrap_or_default());
        let source = Source { origin: Origin::Transcript, name: path, session, agent, project, stamp };
        self.remove(
            known.into_iter().filter(|known| (&known.session, &known.project) != (&source.session, &source.project)),
        )?;
        if !self.within.holds(&source) {
            return Ok(None);
        }
        let link = store
            .lineage_of(&ContextId { session: source.session.clone(), agent: file.agent.clone() })?
            .origin()
            .cloned();
        let (position, forgotten) = (self.index.position(&source)?, self.forgotten_before(&source));
        Ok(Some(Job { source, file, size, position, link, forgotten }))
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
        let mut known = self.known(|origin| origin != Origin::Transcript)?;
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

    fn known(&self, wanted: impl Fn(Origin) -> bool) -> Result<HashMap<(Origin, String), Source>> {
        let sources = self.index.sources()?.into_iter().filter(|source| wanted(source.origin));
        Ok(sources.map(|source| ((source.origin, source.name.clone()), source)).collect())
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
