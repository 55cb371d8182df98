//! Keeping a whole session past the client's clean-up, and writing it back.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use walkdir::WalkDir;

use super::forget::started;
use crate::app::App;
use crate::claude::copy::resume_command;
use crate::memory::{PastTurn, Saved};
use crate::session::{self, Session, by_prefix};
use crate::store::archives::Archive;
use crate::store::{IndexedFile, create_private_dir};
use crate::transcript::{TranscriptFile, locate_exact, transcripts_folder};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Restored {
    pub session: String,
    pub files: Vec<PathBuf>,
    /// The shell command that resumes it.
    pub resume: String,
}

/// Stores the session's files byte for byte, and its turns, so that search, recall and export still reach it.
/// Archiving it again adds what it has gained.
pub fn keep(app: &App, prefix: &str) -> Result<Archive> {
    let indexed = session::find(app, prefix)?;
    let (id, root) = (&indexed.session, &indexed.file.root);
    ensure!(!app.store.forgotten()?.contains_key(id), "an archive would bring back what `forget` removed from {id}");
    let (session, subagents) = (Session::load(app, &indexed)?, app.store.subagents(id)?);
    let archive = Archive {
        session: id.clone(),
        project: session.project.clone(),
        folder: session.folder.clone(),
        root: root.to_string_lossy().into_owned(),
        started: started(&indexed.file.path).unwrap_or(indexed.digest.last_activity),
        ..Archive::default()
    };
    let known: HashMap<String, u64> = app.store.archived_files(id)?.into_iter().collect();
    for path in files_of(&indexed.file, &subagents)? {
        let store = || {
            let name = path.strip_prefix(root)?.to_str().context("its name is not UTF-8")?;
            let file = File::open(&path)?;
            ensure!(
                file.metadata()?.len() >= known.get(name).map_or(0, |bytes| *bytes),
                "it has shrunk since it was archived"
            );
            app.store.archive_file(&archive, name, file)
        };
        store().with_context(|| format!("cannot archive {}", path.display()))?;
    }
    save_turns(app, &session, &subagents)?;
    let stored = app.store.archives()?.into_iter().find(|stored| stored.session == *id);
    stored.context("the archive was removed while it was being written")
}

/// The transcript, its subagents, and the folder in which the client keeps large results.
fn files_of(main: &TranscriptFile, subagents: &[IndexedFile]) -> Result<BTreeSet<PathBuf>> {
    let transcripts = subagents.iter().map(|subagent| &subagent.file).chain([main]);
    let mut files: BTreeSet<PathBuf> =
        transcripts.filter(|file| file.root == main.root).map(|file| file.path.clone()).collect();
    let folder = main.path.with_extension("");
    if folder.is_dir() {
        for entry in WalkDir::new(folder) {
            let entry = entry?;
            files.extend(entry.file_type().is_file().then(|| entry.path().to_owned()));
        }
    }
    Ok(files)
}

/// What a subagent did is filed under the turn in which it did it.
fn save_turns(app: &App, session: &Session, subagents: &[IndexedFile]) -> Result<()> {
    let turns = PastTurn::all(&session.conversation);
    app.store.durably(|| app.store.save_turns(session.owner(), &turns))?;
    let refiled = |item: Saved| {
        let turn = turns.iter().rfind(|turn| turn.time <= item.time).or(turns.first());
        Saved { turn: turn.map_or(0, |turn| turn.number), ..item }
    };
    for subagent in subagents {
        let own_turns = PastTurn::all(&Session::load_alone(subagent)?.conversation);
        let items: Vec<Saved> = own_turns.into_iter().flat_map(|turn| turn.items).map(refiled).collect();
        app.store.durably(|| app.store.save_items(session.owner(), &items))?;
    }
    Ok(())
}

/// Writes an archived session back under its own id. No file that is there is touched.
pub fn restore(app: &App, prefix: &str) -> Result<Restored> {
    let archives = app.store.archives()?;
    let session = by_prefix(archives.iter().map(|archive| archive.session.clone()), prefix, "archived session")?;
    let archive = archives.into_iter().find(|archive| archive.session == session).unwrap_or_default();
    let resume = resume_command(&archive.folder, &session);
    let roots = &app.paths.claude_dirs;
    if !locate_exact(roots, &session).is_empty() {
        bail!("the client still has this session, so nothing was written; resume it with: {resume}");
    }
    let root = roots.iter().find(|root| **root == Path::new(&archive.root)).or(roots.first());
    let root = root.context("there is no config folder to write to")?;
    let mut names: Vec<String> = app.store.archived_files(&session)?.into_iter().map(|(name, _)| name).collect();
    let is_inside = |name: &Path| {
        root.join(name).starts_with(transcripts_folder(root))
            && name.components().all(|part| matches!(part, Component::Normal(_)))
    };
    ensure!(names.iter().all(|name| is_inside(name.as_ref())), "the archive is damaged: a path leaves its folder");
    // The transcript comes last, so that the session appears only once it is whole.
    names.sort_by_key(|name| Path::new(name).ends_with(format!("{session}.jsonl")));
    let mut files = Vec::new();
    for name in names.iter().filter(|name| root.join(name).symlink_metadata().is_err()) {
        let path = root.join(name);
        write_back(app, &session, name, &path).with_context(|| format!("cannot write {}", path.display()))?;
        files.push(path);
    }
    Ok(Restored { session, files, resume })
}

fn write_back(app: &App, session: &str, name: &str, path: &Path) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    create_private_dir(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    app.store.read_archived(session, name, draft.as_file())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist_noclobber(path).map(drop)?)
}
