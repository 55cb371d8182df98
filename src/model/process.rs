//! Other processes, on Linux, macOS and Windows.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::Millis;

/// No real tree of processes is deeper, but a reused id can make a loop.
const MOST_ANCESTORS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    pub parent: Option<u32>,
    /// To the second.
    pub started: Millis,
}

impl Process {
    /// None if no living process has this id.
    pub fn find(pid: u32) -> Option<Self> {
        let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
        let basics = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, basics);
        let process = system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
        Some(Self { parent: process.parent().map(Pid::as_u32), started: process.start_time() as Millis * 1_000 })
    }
}

/// The process and those above it. Empty if it cannot be seen.
pub fn ancestors(pid: u32) -> Vec<u32> {
    let find = |pid| Some((pid, Process::find(pid)?));
    let upwards = std::iter::successors(find(pid), |(_, process)| find(process.parent?));
    upwards.map(|(pid, _)| pid).take(MOST_ANCESTORS).collect()
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::model::clock::{self, MINUTE};

    #[test]
    fn a_process_is_known_until_it_is_killed() {
        let reader = if cfg!(windows) { "sort" } else { "cat" };
        let mut child = Command::new(reader).stdin(Stdio::piped()).spawn().unwrap();
        let pid = child.id();
        assert!(Process::find(pid).unwrap().started.abs_diff(clock::now()) < MINUTE as u64);
        assert_eq!(ancestors(pid)[..2], [pid, std::process::id()]);
        child.kill().unwrap();
        child.wait().unwrap();
        drop(child);
        assert_eq!(Process::find(pid), None);
    }
}
