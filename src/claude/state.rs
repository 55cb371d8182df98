//! What the client keeps by session id beside a transcript. A copy needs its own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::store::create_private_dir;
use crate::transcript::{TranscriptFile, mark_as_inherited};

#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Its files are only ever added to, so both sessions can have the same ones.
    Linked,
    Copied,
}

fn folders(transcript: &TranscriptFile, id: &str) -> [(PathBuf, Sharing); 4] {
    let under = |name: &str| transcript.root.join(name).join(id);
    [
        // What `/rewind` restores code from.
        (under("file-history"), Sharing::Linked),
        (under("tasks"), Sharing::Copied),
        // Variables that hooks have set for the model's commands.
        (under("session-env"), Sharing::Copied),
        // Subagents, which can be sent more work, and large results.
        (transcript.path.with_file_name(id), Sharing::Linked),
    ]
}

pub fn bring_along(transcript: &TranscriptFile, from: &str, to: &str) -> io::Result<()> {
    for ((source, sharing), (target, _)) in folders(transcript, from).into_iter().zip(folders(transcript, to)) {
        if source.is_dir() {
            mirror(&source, &target, sharing)?;
        }
    }
    let own_folder = transcript.path.with_file_name(to);
    if own_folder.is_dir() { mark_as_inherited(&own_folder) } else { Ok(()) }
}

pub fn remove(transcript: &TranscriptFile, id: &str) {
    for (folder, _) in folders(transcript, id).into_iter().filter(|(folder, _)| folder.exists()) {
        if let Err(error) = fs::remove_dir_all(folder) {
            tracing::warn!(%error, "cannot remove the state of a copy");
        }
    }
}

fn mirror(source: &Path, target: &Path, sharing: Sharing) -> io::Result<()> {
    for entry in WalkDir::new(source) {
        let entry = entry?;
        let path = target.join(entry.path().strip_prefix(source).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            create_private_dir(&path)?;
        } else if entry.path().is_file() && (sharing == Sharing::Copied || fs::hard_link(entry.path(), &path).is_err())
        {
            fs::copy(entry.path(), &path)?;
        }
    }
    Ok(())
}
