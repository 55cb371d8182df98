//! The CLAUDE.md files on disk that an older client is likely to have sent without recording them.
//!
//! They are read as they are now, not as they were, so their sizes are only ever estimates.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::{Block, Kind, one_line};
use crate::store::IndexedFile;
use crate::transcript::records_all_it_sends;

const LARGEST_FILE: u64 = 1 << 20;
const MOST_FILES: usize = 200;
/// The client follows imports this deep, and loads this many lines of its own memory.
const IMPORT_DEPTH: usize = 5;
const MEMORY_LINES: usize = 200;

/// Empty for a subagent, since some kinds get none, and for a client that records them.
pub(super) fn on_disk(indexed: &IndexedFile) -> Vec<Block> {
    if indexed.context().is_subagent() || indexed.digest.client_version.as_deref().is_none_or(records_all_it_sends) {
        return Vec::new();
    }
    let mut files = Files::default();
    files.add_settings_folder(&indexed.file.root);
    let project = indexed.digest.folder.as_deref().map(Path::new).filter(|path| path.is_absolute() && path.is_dir());
    for folder in project.iter().flat_map(|project| project.ancestors()) {
        files.add(&folder.join("CLAUDE.md"), 0);
        files.add(&folder.join("CLAUDE.local.md"), 0);
        files.add_settings_folder(&folder.join(".claude"));
    }
    let memory = indexed.file.path.with_file_name("memory").join("MEMORY.md");
    if let Some(text) = files.read(&memory) {
        files.push(&memory, text.split_inclusive('\n').take(MEMORY_LINES).collect());
    }
    files.blocks
}

#[derive(Default)]
struct Files {
    blocks: Vec<Block>,
    seen: HashSet<PathBuf>,
}

impl Files {
    fn add_settings_folder(&mut self, folder: &Path) {
        self.add(&folder.join("CLAUDE.md"), 0);
        for rule in WalkDir::new(folder.join("rules")).sort_by_file_name().into_iter().flatten().take(MOST_FILES) {
            self.add(rule.path(), 0);
        }
    }

    fn add(&mut self, path: &Path, depth: usize) {
        let Some(text) = self.read(path).filter(|text| !is_for_some_paths(text)) else { return };
        let imports: Vec<PathBuf> = imports(&text).filter_map(|import| resolve(import, path)).collect();
        self.push(path, text);
        if depth < IMPORT_DEPTH {
            imports.iter().for_each(|import| self.add(import, depth + 1));
        }
    }

    /// Only Markdown is read, so that an import cannot lead to a key or a token.
    fn read(&mut self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok().filter(|real| real.extension().is_some_and(|ending| ending == "md"))?;
        let is_small_file = real.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE);
        let wanted = is_small_file && self.seen.len() < MOST_FILES && self.seen.insert(real);
        wanted.then(|| fs::read_to_string(path).ok())?.filter(|text| !text.trim().is_empty())
    }

    fn push(&mut self, path: &Path, text: String) {
        self.blocks.push(Block::new(Kind::ClaudeMd, one_line(&path.to_string_lossy(), 200), text));
    }
}

/// A rule with `paths` in its front matter is loaded later, if at all, and is then in the transcript.
fn is_for_some_paths(text: &str) -> bool {
    let front_matter = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    front_matter.is_some_and(|(fields, _)| fields.lines().any(|line| line.starts_with("paths:")))
}

/// The `@path` words outside code blocks.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2).flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('@'))
}

fn resolve(import: &str, from: &Path) -> Option<PathBuf> {
    match import.strip_prefix("~/") {
        Some(rest) => Some(etcetera::home_dir().ok()?.join(rest)),
        None => Some(from.parent()?.join(import)),
    }
}
