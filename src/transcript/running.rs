//! Which clients are running, from the files that they keep in `<config>/sessions/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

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
    pub since: Option<crate::model::Millis>,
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
    const UNCHECKED_LIFETIME_MS: i64 = 24 * 3_600_000;
    let our_namespace = fs::read_link("/proc/self/ns/pid").ok().map(|link| link.to_string_lossy().into_owned());
    let checkable =
        our_namespace.is_some_and(|ours| record["pidDomain"].as_str().is_none_or(|theirs| theirs.ends_with(&ours)));
    if !checkable {
        // Without /proc, or for a client in a container, only the file's age is known.
        let updated = record["updatedAt"].as_i64().or(record["startedAt"].as_i64());
        return updated.is_none_or(|time| crate::model::clock::now().saturating_sub(time) < UNCHECKED_LIFETIME_MS);
    }
    process_start(pid).is_some_and(|started| record["procStart"].as_str().is_none_or(|expected| expected == started))
}

/// When a living process started, in the kernel's ticks. None without `/proc`.
pub fn process_start(pid: u32) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit(')').next()?.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.nth(18).map(str::to_owned)
}
