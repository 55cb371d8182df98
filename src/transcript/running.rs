//! Which clients are running, from the files that they keep in `<config>/sessions/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::Millis;
use crate::model::clock::{self, DAY};
use crate::model::process::Process;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunningClient {
    pub pid: u32,
    pub session: String,
    pub root: PathBuf,
    pub project: String,
    pub version: Option<String>,
    /// Absent where the client does not say.
    pub working: Option<bool>,
    pub wait: Option<Wait>,
    /// The tmux pane in which it started, as `session:@window.%pane`.
    pub tmux_pane: Option<String>,
}

/// A client that can do nothing until the user answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wait {
    pub reason: WaitReason,
    pub since: Option<Millis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaitReason {
    Permission,
    Question,
    /// One that the user may have opened, such as the list of models.
    Dialog,
    /// The client does not say.
    Input,
}

/// None if the folder has no register of clients, as with older ones.
pub fn running_clients(root: &Path) -> Option<Vec<RunningClient>> {
    // The folder also holds keys, which are none of our business.
    let files = root.join("sessions").read_dir().ok()?.flatten().map(|entry| entry.path());
    let records = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    Some(records.filter_map(|path| read_client(root, &path)).collect())
}

fn read_client(root: &Path, path: &Path) -> Option<RunningClient> {
    let record: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let pid = record["pid"].as_u64()?.try_into().ok()?;
    is_alive(pid, &record).then_some(RunningClient {
        pid,
        session: record["sessionId"].as_str()?.to_owned(),
        root: root.to_owned(),
        project: record["cwd"].as_str().unwrap_or_default().to_owned(),
        version: record["version"].as_str().map(str::to_owned),
        working: record["status"].as_str().map(|status| status != "idle"),
        wait: (record["status"] == "waiting").then(|| read_wait(&record)),
        tmux_pane: record["tmux"].as_str().map(str::to_owned),
    })
}

fn read_wait(record: &Value) -> Wait {
    let reason = match record["waitingFor"].as_str().unwrap_or_default() {
        "input needed" => WaitReason::Question,
        "dialog open" => WaitReason::Dialog,
        "permission prompt" | "sandbox request" | "worker request" => WaitReason::Permission,
        approval if approval.starts_with("approve") => WaitReason::Permission,
        _ => WaitReason::Input,
    };
    Wait { reason, since: record["statusUpdatedAt"].as_i64().or(record["updatedAt"].as_i64()) }
}

/// A killed client leaves its file behind, and its pid may since have gone to another process.
fn is_alive(pid: u32, record: &Value) -> bool {
    if !shares_our_pids(record["pidDomain"].as_str()) {
        // Of a client in a container, or on another machine, only the file's age is known.
        let updated = record["updatedAt"].as_i64().or(record["startedAt"].as_i64());
        return updated.is_none_or(|time| clock::now().saturating_sub(time) < DAY);
    }
    match record["procStart"].as_str() {
        // Unlike a time of day, ticks stay the same when the clock is set.
        Some(ticks) if cfg!(target_os = "linux") => start_ticks(pid).is_some_and(|found| found == ticks),
        _ => Process::find(pid).is_some_and(|process| could_have_written(&process, record)),
    }
}

/// A process that got the client's pid later started after all that the client wrote.
fn could_have_written(process: &Process, record: &Value) -> bool {
    const CLOCK_SLACK: Millis = 5_000;
    let last_written = record["updatedAt"].as_i64().max(record["startedAt"].as_i64());
    last_written.is_none_or(|time| process.started <= time.saturating_add(CLOCK_SLACK))
}

/// On Linux the client's `domain` ends with its namespace, such as `pid:[4026531836]`.
fn shares_our_pids(domain: Option<&str>) -> bool {
    if !cfg!(target_os = "linux") {
        return domain.is_none_or(|domain| !domain.contains("pid:["));
    }
    let Ok(ours) = fs::read_link("/proc/self/ns/pid") else { return false };
    domain.is_none_or(|domain| domain.ends_with(&*ours.to_string_lossy()))
}

/// Tells a living process from any other that has had its id.
pub fn process_start(pid: u32) -> Option<String> {
    start_ticks(pid).or_else(|| Some(Process::find(pid)?.started.to_string()))
}

/// When a living process started, as the client notes it on Linux.
fn start_ticks(pid: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit(')').next()?.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.nth(18).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_client_lives_as_long_as_its_process_however_idle() {
        let (pid, now) = (std::process::id(), clock::now());
        assert!(is_alive(pid, &json!({"startedAt": now})));
        assert!(!is_alive(pid, &json!({"startedAt": now - DAY})), "this process only has the client's pid");
        assert!(!is_alive(i32::MAX as u32, &json!({"startedAt": now})));

        let week_old = Process { parent: None, started: now - 7 * DAY };
        assert!(could_have_written(&week_old, &json!({"startedAt": now - 7 * DAY, "updatedAt": now - 6 * DAY})));
    }

    #[test]
    fn a_client_in_a_container_is_judged_by_the_age_of_its_file() {
        let record = |age| json!({"pidDomain": "linux:abc:pid:[1]", "updatedAt": clock::now() - age});
        assert!(is_alive(i32::MAX as u32, &record(0)));
        assert!(!is_alive(std::process::id(), &record(2 * DAY)));
    }
}
