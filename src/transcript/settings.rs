//! What the client's settings files say about automatic compaction.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A list asks once for each session, and most share their files.
const REREAD_AFTER: Duration = Duration::from_secs(2);

thread_local! {
    static FILES: RefCell<(Instant, HashMap<PathBuf, Value>)> = RefCell::new((Instant::now(), HashMap::new()));
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CompactionSettings {
    pub is_off: bool,
    /// The client treats this as its window, where it is smaller than the model's.
    pub window: Option<u64>,
    pub percent: Option<u64>,
}

impl CompactionSettings {
    /// From the user's settings under `root`, then those of the project in `folder`, then its local ones.
    pub fn read(root: &Path, folder: Option<&str>, model: &str) -> Self {
        let project = folder.map(|folder| Path::new(folder).join(".claude"));
        let projects_files = project.iter().flat_map(|it| [it.join("settings.json"), it.join("settings.local.json")]);
        FILES.with_borrow_mut(|(read_at, files)| {
            if read_at.elapsed() > REREAD_AFTER {
                (*read_at, *files) = (Instant::now(), HashMap::new());
            }
            let paths: Vec<PathBuf> = std::iter::once(root.join("settings.json")).chain(projects_files).collect();
            for path in &paths {
                if !files.contains_key(path) {
                    files.insert(path.clone(), parse(path).unwrap_or_default());
                }
            }
            Self::of(&paths.iter().map(|path| &files[path]).collect::<Vec<_>>(), model)
        })
    }

    /// Later files count for more, and a variable for more than any setting.
    fn of(files: &[&Value], model: &str) -> Self {
        let strongest = || files.iter().rev();
        let variable = |name: &str| strongest().find_map(|file| file["env"][name].as_str());
        let is_set = |name| matches!(variable(name), Some("1" | "true" | "yes" | "on"));
        let number = |name| variable(name)?.parse::<u64>().ok();
        let window = |file: &&Value| {
            file["modelSettings"][model]["autoCompactWindow"].as_u64().or(file["autoCompactWindow"].as_u64())
        };
        let is_enabled = strongest().find_map(|file| file["autoCompactEnabled"].as_bool()).unwrap_or(true);
        Self {
            is_off: !is_enabled || is_set("DISABLE_AUTO_COMPACT") || is_set("DISABLE_COMPACT"),
            window: number("CLAUDE_CODE_AUTO_COMPACT_WINDOW").or_else(|| strongest().find_map(window)),
            percent: number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").filter(|percent| (1..=100).contains(percent)),
        }
    }
}

fn parse(path: &Path) -> Option<Value> {
    let text = path.is_file().then(|| std::fs::read_to_string(path))?.ok()?;
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
}

/// Whether this version of the client lets some models run to their limit. It is the oldest that was seen to.
pub fn may_compact_only_at_limit(version: &str) -> bool {
    is_at_least(version, [2, 1, 240])
}

pub(super) fn is_at_least(version: &str, oldest: [u32; 3]) -> bool {
    version.split('.').map_while(|part| part.parse::<u32>().ok()).ge(oldest)
}
