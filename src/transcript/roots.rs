//! The two kinds of folder that hold transcripts: a config folder of the client's, and the desktop app's folder
//! of tasks, which has a config folder for each task. Tasks come and go, so their folder is watched as one.

use std::path::{Path, PathBuf};

const DESKTOP_TASKS: &str = "local-agent-mode-sessions";
const TASK_CONFIG: &str = ".claude";
/// A task stands below an organisation, an account and at most one more folder.
const DEEPEST_TASK: usize = 4;

/// In the system's folder for applications' data.
pub fn desktop_tasks(application_data: &Path) -> PathBuf {
    application_data.join("Claude").join(DESKTOP_TASKS)
}

pub fn is_desktop_tasks(root: &Path) -> bool {
    root.ends_with(DESKTOP_TASKS)
}

/// The folder below which all of a root's transcripts are.
pub fn transcripts_folder(root: &Path) -> PathBuf {
    if is_desktop_tasks(root) { root.to_owned() } else { root.join("projects") }
}

/// Each `projects` folder, with its root.
pub(super) fn projects_folders(roots: &[PathBuf]) -> impl Iterator<Item = (&PathBuf, PathBuf)> {
    roots.iter().flat_map(|root| {
        let configs = if is_desktop_tasks(root) { task_configs(root, DEEPEST_TASK) } else { vec![root.clone()] };
        configs.into_iter().map(move |config| (root, config.join("projects")))
    })
}

/// A task's other folders hold the user's files, and are not entered.
fn task_configs(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let config = folder.join(TASK_CONFIG);
    if config.join("projects").is_dir() {
        return vec![config];
    }
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.flat_map(|entry| task_configs(&entry.path(), depth)).collect()
}

/// The part of `path` below its `projects` folder.
pub(super) fn inside_projects<'a>(root: &Path, path: &'a Path) -> Option<&'a Path> {
    let mut parts = path.strip_prefix(root).ok()?.iter();
    if is_desktop_tasks(root) {
        parts.by_ref().take(DEEPEST_TASK + 1).find(|part| *part == TASK_CONFIG)?;
    }
    (parts.next()? == "projects").then_some(parts.as_path())
}
