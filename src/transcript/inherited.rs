//! The subagents' transcripts that a copy shares with its original. Read under both names, each would count twice.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

/// In a copy's own folder: the paths below it of what it was given, one to a line.
pub(super) const LIST: &str = ".throughline-inherited";

/// Lists all that `folder` holds now.
pub fn mark_as_inherited(folder: &Path) -> io::Result<()> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let names = files.filter_map(|file| Some(format!("{}\n", file.path().strip_prefix(folder).ok()?.to_str()?)));
    let list: String = names.collect();
    // The original's own list came along as a link, and must stay as it is.
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, list)?;
    draft.persist(folder.join(LIST)).map(drop).map_err(|failed| failed.error)
}

pub(super) fn read(list: &Path) -> Vec<PathBuf> {
    fs::read_to_string(list).unwrap_or_default().lines().map(|name| list.with_file_name(name)).collect()
}
