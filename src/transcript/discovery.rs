//! Where transcripts are: `<config>/projects/<slug>/`, with subagents in three layouts.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::roots::{inside_projects, projects_folders};
use super::{Thread, inherited};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TranscriptFile {
    pub path: PathBuf,
    /// The client's config folder, or the desktop app's folder of tasks.
    pub root: PathBuf,
    /// Absent for a flat `agent-*.jsonl`, whose parent only its records name.
    pub session: Option<String>,
    /// The file's stem, for a subagent.
    pub agent: Option<String>,
}

impl TranscriptFile {
    /// None if `path` is no transcript under `root`.
    pub fn at(root: &Path, path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
        let inside: Vec<_> = inside_projects(root, path)?.iter().collect();
        let subagents = inside.iter().skip(1).position(|part| *part == "subagents");
        let (session, agent) = match subagents {
            // A workflow keeps its journal beside its agents.
            Some(_) if stem == "journal" => return None,
            Some(parent) => (inside[parent].to_str(), Some(stem)),
            None if stem.starts_with("agent-") => (None, Some(stem)),
            None if inside.len() > 2 && inside.iter().any(|part| *part == "tool-results") => return None,
            None => (Some(stem), None),
        };
        Some(Self {
            path: path.into(),
            root: root.into(),
            session: session.map(str::to_owned),
            agent: agent.map(str::to_owned),
        })
    }

    /// The name of the project's folder under `projects`.
    pub(super) fn slug(&self) -> &str {
        let inside = inside_projects(&self.root, &self.path).and_then(|inside| inside.iter().next());
        inside.and_then(|slug| slug.to_str()).unwrap_or_default()
    }

    pub fn thread(&self) -> Thread {
        if self.agent.is_some() { Thread::Subagent } else { Thread::Main }
    }
}

/// A transcript, with what tells whether it has changed.
#[derive(Debug, Clone)]
pub struct Found {
    pub file: TranscriptFile,
    pub size: u64,
    pub modified_nanos: i64,
}

impl Found {
    pub fn new(file: TranscriptFile, metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { file, size: metadata.len(), modified_nanos: modified.map_or(0, |since| since.as_nanos() as i64) }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<Found>,
    /// Folders and files that could not be read, each with the cause.
    pub unreadable: Vec<(PathBuf, String)>,
}

/// Every transcript under the config folders. A folder that does not exist yet holds none.
pub fn discover(roots: &[PathBuf]) -> Listing {
    let mut listing = Listing::default();
    for (root, projects) in projects_folders(roots) {
        let folders: Vec<PathBuf> = match projects.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) => {
                listing.note(&projects, &error);
                continue;
            }
        };
        for part in folders.par_iter().map(|folder| walk(root, folder)).collect::<Vec<_>>() {
            listing.files.extend(part.files);
            listing.unreadable.extend(part.unreadable);
        }
    }
    listing
}

/// The transcripts in a session's own folder.
pub fn subagents_of(session: &TranscriptFile) -> Vec<Found> {
    walk(&session.root, &session.path.with_extension("")).files
}

fn walk(root: &Path, folder: &Path) -> Listing {
    let (mut listing, mut folders) = (Listing::default(), vec![folder.to_owned()]);
    let mut inherited = std::collections::HashSet::new();
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().map_err(|error| listing.note(&folder, &error));
        for entry in entries.into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push(entry.path()),
                // WalkDir's check for loops costs several times the listing, so only links get it.
                Ok(kind) if kind.is_symlink() => {
                    for linked in WalkDir::new(entry.path()).follow_links(true).into_iter().flatten() {
                        listing.add(root, linked.path(), || linked.path().metadata());
                    }
                }
                _ if entry.file_name() == inherited::LIST => inherited.extend(inherited::read(&entry.path())),
                _ => listing.add(root, &entry.path(), || entry.metadata()),
            }
        }
    }
    listing.files.retain(|found| !inherited.contains(&found.file.path));
    listing
}

impl Listing {
    fn add(&mut self, root: &Path, path: &Path, metadata: impl FnOnce() -> io::Result<Metadata>) {
        let Some(file) = TranscriptFile::at(root, path) else { return };
        match metadata() {
            Ok(metadata) => self.files.extend(metadata.is_file().then(|| Found::new(file, &metadata))),
            Err(error) => self.note(path, &error),
        }
    }

    fn note(&mut self, path: &Path, error: &io::Error) {
        if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            self.unreadable.push((path.to_owned(), error.to_string()));
        }
    }
}

/// Whether the client ran this subagent to write a compaction summary.
pub fn writes_summary(agent: &str) -> bool {
    agent.starts_with("agent-acompact")
}

/// Whether an id from a transcript, a hook or the plugin may become part of a path or a command.
pub fn is_safe_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

fn project_folders(roots: &[PathBuf]) -> impl Iterator<Item = (&PathBuf, PathBuf)> {
    projects_folders(roots).flat_map(|(root, projects)| {
        projects.read_dir().into_iter().flatten().flatten().map(move |folder| (root, folder.path()))
    })
}

/// The main transcripts whose id starts with `prefix`, found by name alone.
pub fn locate(roots: &[PathBuf], prefix: &str) -> Vec<TranscriptFile> {
    let files = project_folders(roots).flat_map(|(root, folder)| {
        let named = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
        named.filter_map(|file| TranscriptFile::at(root, &file.path()))
    });
    files.filter(|file| file.agent.is_none()).collect()
}

/// One id can stand in several folders, after a move that left the old file or a stub behind.
pub fn locate_exact(roots: &[PathBuf], id: &str) -> Vec<TranscriptFile> {
    if !is_safe_id(id) {
        return Vec::new();
    }
    let paths = project_folders(roots).map(|(root, folder)| (root, folder.join(format!("{id}.jsonl"))));
    paths.filter(|(_, path)| path.is_file()).filter_map(|(root, path)| TranscriptFile::at(root, &path)).collect()
}
