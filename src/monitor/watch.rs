//! File events for the transcripts, the register of running clients and the store.
//!
//! A long history has a folder for nearly every session, so only those of the live sessions are watched, and
//! those of the projects that last began a session. The scan finds what happens in the others.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};

use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::history::Wake;
use super::live::Message;
use super::tell;
use crate::app::Paths;
use crate::claude::mailbox::Mailbox;
use crate::transcript::{TranscriptFile, is_desktop_tasks, transcripts_folder};

const WATCHED_PROJECTS: usize = 300;

pub(super) struct Watches {
    watcher: Option<RecommendedWatcher>,
    folders: Vec<(PathBuf, RecursiveMode)>,
    /// The folders in which each folder is a project.
    projects: Vec<PathBuf>,
    /// The live sessions' own folders, which hold their subagents.
    sessions: Vec<PathBuf>,
    history: Sender<Wake>,
}

impl Watches {
    pub fn new(paths: &Paths, live: Sender<Message>, history: Sender<Wake>) -> Self {
        // The data folder holds the store, and below it the plugin's answers.
        let mut folders = vec![(paths.data_dir.clone(), RecursiveMode::Recursive)];
        let mut projects = Vec::new();
        for root in &paths.claude_dirs {
            folders.push((root.join("sessions"), RecursiveMode::NonRecursive));
            if is_desktop_tasks(root) {
                folders.push((transcripts_folder(root), RecursiveMode::Recursive));
            } else {
                folders.push((transcripts_folder(root), RecursiveMode::NonRecursive));
                projects.push(transcripts_folder(root));
            }
        }
        let router = Router { paths: paths.clone(), live, history: history.clone() };
        // Without the mask our own reads would wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |event| router.route(event), config);
        Self {
            watcher: watcher.map_err(|error| report(&history, &error)).ok(),
            folders,
            projects,
            sessions: Vec::new(),
            history,
        }
    }

    /// Watches each folder that has come to exist, and for the others the nearest one above.
    pub fn renew(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        let mut watched: HashSet<PathBuf> =
            watcher.watched_paths().into_iter().flatten().map(|watched| watched.path).collect();
        let of_sessions = self.sessions.iter().filter_map(|folder| Some(folder.parent()?.to_owned()));
        let projects = newest_projects(&self.projects).chain(of_sessions);
        let projects = projects.map(|folder| (folder, RecursiveMode::NonRecursive));
        let sessions = self.sessions.iter().map(|folder| (folder.clone(), RecursiveMode::Recursive));
        for (folder, mode) in &self.folders.iter().cloned().chain(projects).chain(sessions).collect::<Vec<_>>() {
            let Some(existing) = folder.ancestors().find(|folder| folder.is_dir()) else { continue };
            let mode = if existing == folder { *mode } else { RecursiveMode::NonRecursive };
            if watched.insert(existing.to_owned())
                && let Err(error) = watcher.watch(existing, mode)
                && (matches!(error.kind, ErrorKind::MaxFilesWatch)
                    || self.folders.iter().any(|(own, _)| own == existing))
            {
                report(&self.history, &error);
            }
        }
    }

    /// Watches these sessions' folders in place of the last ones.
    pub fn follow(&mut self, sessions: Vec<PathBuf>) {
        for ended in self.sessions.iter().filter(|folder| !sessions.contains(folder)) {
            if let Some(Err(error)) = self.watcher.as_mut().map(|watcher| watcher.unwatch(ended)) {
                tracing::debug!(%error, "a session's folder was not being watched");
            }
        }
        self.sessions = sessions;
        self.renew();
    }

    /// Leaves the system's watches to other programs.
    pub fn give_up(&mut self) {
        self.watcher = None;
    }
}

fn newest_projects(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> + use<> {
    let mut newest = BinaryHeap::new();
    for entry in folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten()) {
        newest.push(Reverse((entry.metadata().and_then(|it| it.modified()).ok(), entry.path())));
        if newest.len() > WATCHED_PROJECTS {
            newest.pop();
        }
    }
    newest.into_iter().map(|Reverse((_, folder))| folder)
}

fn report(history: &Sender<Wake>, error: &notify::Error) {
    tell(
        history,
        match &error.kind {
            ErrorKind::MaxFilesWatch => Wake::Poll("the system is out of file watches".to_owned()),
            ErrorKind::PathNotFound => Wake::Scan,
            _ => Wake::Poll(error.to_string()),
        },
    );
}

struct Router {
    paths: Paths,
    live: Sender<Message>,
    history: Sender<Wake>,
}

impl Router {
    fn route(&self, event: notify::Result<Event>) {
        match event {
            Ok(event) if event.need_rescan() => tell(&self.history, Wake::Scan),
            Ok(event) => event.paths.iter().for_each(|path| self.route_path(event.kind, path)),
            Err(error) => report(&self.history, &error),
        }
    }

    fn route_path(&self, kind: EventKind, path: &Path) {
        if path.parent() == Some(&self.paths.data_dir) {
            tell(&self.live, Message::Store);
        } else if path.starts_with(Mailbox::in_data_dir(&self.paths.data_dir).folder) {
            tell(&self.live, Message::LookAgain);
        }
        let may_move_folder = match kind {
            EventKind::Create(kind) => kind != CreateKind::File,
            EventKind::Remove(kind) => kind != RemoveKind::File,
            kind => matches!(kind, EventKind::Modify(ModifyKind::Name(_))),
        };
        for root in &self.paths.claude_dirs {
            let (projects, sessions) = (transcripts_folder(root), root.join("sessions"));
            if let Some(file) = TranscriptFile::at(root, path) {
                tell(&self.live, Message::Transcript(file));
            } else if path.parent() == Some(&sessions) {
                tell(&self.live, Message::Clients);
            } else if may_move_folder
                && (path.starts_with(&projects) || projects.starts_with(path) || sessions.starts_with(path))
            {
                tell(&self.history, Wake::Scan);
            }
        }
    }
}

/// Why file events are not to be had, if they are not.
pub fn probe(paths: &Paths) -> Option<String> {
    let (history, wakes) = mpsc::channel();
    Watches::new(paths, mpsc::channel().0, history).renew();
    wakes.try_iter().find_map(|wake| if let Wake::Poll(cause) = wake { Some(cause) } else { None })
}
