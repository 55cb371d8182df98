//! Keeps a trace of each transcript in the store, so that work on all history reads each of them once.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use crate::app::App;
use crate::index::batch::{self, Progress, Results, Runner};
use crate::replay::{Account, Depth, Origin, Trace, Traces};
use crate::session::Session;
use crate::store::spend::Traceable;
use crate::store::{IndexedFile, LinkKind};

/// Each account with its traces. `accounts` are in the order of their sessions.
pub(super) fn of<'a>(
    app: &App,
    accounts: Vec<Account<'a>>,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<(Account<'a>, Traces)>> {
    let mut sessions = Vec::with_capacity(accounts.len());
    for_each(app, accounts, Depth::Replay, progress, |account, traces| sessions.push((account, traces)))?;
    Ok(sessions)
}

/// As [`of`], but holds one session's traces at a time.
pub(super) fn for_each<'a>(
    app: &App,
    accounts: Vec<Account<'a>>,
    depth: Depth,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
    mut visit: impl FnMut(Account<'a>, Traces),
) -> Result<()> {
    let mut files = app.store.traceable(&app.paths.claude_dirs, Trace::FORMAT, depth)?;
    files.retain(|file| accounts.binary_search_by_key(&file.session.as_str(), |account| account.session).is_ok());
    update(app, files.iter().filter(|file| !file.is_current), depth, progress)?;
    let mut files = files.iter().peekable();
    for account in accounts {
        let mut traces = Traces::default();
        while let Some(file) = files.next_if(|file| file.session == account.session) {
            let Some(trace) = read(app, file, depth)? else { continue };
            match &file.agent {
                None => traces.main.push(trace),
                Some(_) if file.is_compaction => traces.compactions.push(trace),
                Some(agent) => traces.subagents.push((agent.clone(), trace)),
            }
        }
        visit(account, traces);
    }
    Ok(())
}

/// A damaged trace is made again.
fn read(app: &App, file: &Traceable, depth: Depth) -> Result<Option<Trace>> {
    let Some(bytes) = app.store.trace(&file.path)? else { return Ok(None) };
    if let Some(trace) = Trace::from_bytes(&bytes) {
        return Ok(Some(trace));
    }
    update(app, [file].into_iter(), depth, |_| ControlFlow::Continue(()))?;
    Ok(app.store.trace(&file.path)?.as_deref().and_then(Trace::from_bytes))
}

fn update<'a>(
    app: &App,
    stale: impl Iterator<Item = &'a Traceable>,
    depth: Depth,
    mut report: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<()> {
    let mut jobs: Vec<(Traceable, IndexedFile, Origin)> = Vec::new();
    for file in stale {
        let link = app.store.lineage(&file.session)?.origin().cloned().filter(|_| file.agent.is_none());
        let origin = link.map(|link| Origin { turns_before: link.turns_before, is_copy: link.kind == LinkKind::Copy });
        jobs.extend(
            app.store.file(&file.path)?.map(|(indexed, _)| (file.clone(), indexed, origin.unwrap_or_default())),
        );
    }
    if jobs.is_empty() {
        return Ok(());
    }
    // The largest first, so that no core is left with one at the end.
    jobs.sort_by_key(|(file, ..)| std::cmp::Reverse(file.size));
    let read = |(file, indexed, origin): (Traceable, IndexedFile, Origin), results: &mut Results<_>| {
        // An unreadable transcript is counted by the scan.
        let session = Session::load_alone(&indexed).ok();
        let trace =
            session.map(|session| Trace::new(&session.conversation, &indexed.digest.title, origin, depth).to_bytes());
        let bytes = file.size;
        results.push(trace.map(|trace| (file, trace)), bytes);
    };
    let commit = |batch: Vec<Option<(Traceable, Vec<u8>)>>, progress| {
        let mut traces = batch.iter().flatten();
        app.store.atomically(|| traces.try_for_each(|(file, trace)| app.store.save_trace(file, trace)))?;
        Ok(report(progress))
    };
    let runner = Runner { readers: batch::cores(), batch_bytes: 32 << 20, batch_results: 4_000 };
    let flow = runner.run(jobs, |(file, ..)| file.size, read, commit)?;
    ensure!(flow.is_continue(), "stopped before all transcripts were read");
    Ok(())
}
