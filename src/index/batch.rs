//! Reading files on several threads while one thread commits what they found, a batch at a time. An interrupted
//! run therefore resumes at its last commit.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};

use anyhow::Result;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Runner {
    /// They are the run's own: in the shared pool, a long run would hold up the monitor.
    pub readers: usize,
    /// A batch is committed once it stands for this many bytes of input, or has this many results.
    pub batch_bytes: u64,
    pub batch_results: usize,
}

/// Where a reader leaves its results. Those of one job are committed in order.
pub struct Results<R> {
    runner: Runner,
    batch: Vec<R>,
    bytes: u64,
    committer: SyncSender<(Vec<R>, u64)>,
    is_wanted: bool,
}

impl<R> Results<R> {
    /// `bytes` is how much input it stands for.
    pub fn push(&mut self, result: R, bytes: u64) {
        self.batch.push(result);
        self.bytes += bytes;
        if self.bytes >= self.runner.batch_bytes || self.batch.len() >= self.runner.batch_results {
            self.hand_over();
        }
    }

    /// False once the run has stopped, so that a long job can give up.
    pub fn is_wanted(&self) -> bool {
        self.is_wanted
    }

    fn hand_over(&mut self) {
        if !self.batch.is_empty() {
            let batch = (std::mem::take(&mut self.batch), std::mem::take(&mut self.bytes));
            self.is_wanted = self.committer.send(batch).is_ok();
        }
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Runner {
    /// Starts the jobs in their order. `commit` runs on this thread, and may stop the run.
    pub fn run<J: Send, R: Send>(
        self,
        jobs: Vec<J>,
        bytes_of: impl Fn(&J) -> u64,
        read: impl Fn(J, &mut Results<R>) + Sync,
        mut commit: impl FnMut(Vec<R>, Progress) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut progress = Progress { done_bytes: 0, total_bytes: jobs.iter().map(bytes_of).sum() };
        let readers = self.readers.max(1).min(jobs.len());
        let queue = Mutex::new(jobs.into_iter());
        let next_job = || queue.lock().ok()?.next();
        let work = |committer| {
            let mut results = Results { runner: self, batch: Vec::new(), bytes: 0, committer, is_wanted: true };
            while results.is_wanted
                && let Some(job) = next_job()
            {
                read(job, &mut results);
            }
            results.hand_over();
        };
        std::thread::scope(|threads| {
            let (committer, batches) = mpsc::sync_channel(1);
            for committer in vec![committer; readers] {
                threads.spawn(|| work(committer));
            }
            for (batch, bytes) in batches {
                progress.done_bytes += bytes;
                // A file may grow while it is read.
                progress.total_bytes = progress.total_bytes.max(progress.done_bytes);
                if commit(batch, progress)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNNER: Runner = Runner { readers: 3, batch_bytes: 100, batch_results: 7 };

    #[test]
    fn every_result_is_committed_once_in_batches_of_bounded_size() {
        let (mut committed, mut last) = (Vec::new(), Progress::default());
        let commit = |batch: Vec<u64>, progress| {
            assert!(batch.len() <= RUNNER.batch_results);
            committed.extend(batch);
            last = progress;
            Ok(ControlFlow::Continue(()))
        };
        let flow = RUNNER.run((0..200).collect(), |job| *job, |job, results| results.push(job, job), commit);
        committed.sort_unstable();
        assert!(flow.unwrap().is_continue());
        assert_eq!(committed, (0..200).collect::<Vec<_>>());
        assert_eq!(last, Progress { done_bytes: 19_900, total_bytes: 19_900 });
    }

    #[test]
    fn a_failed_commit_ends_even_a_job_that_has_no_end() {
        let endless = |(), results: &mut Results<()>| {
            while results.is_wanted() {
                results.push((), 1);
            }
        };
        let outcome = RUNNER.run(vec![(); 5], |()| 1, endless, |_, _| anyhow::bail!("the disk is full"));
        assert_eq!(outcome.unwrap_err().to_string(), "the disk is full");
    }
}
