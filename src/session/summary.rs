//! A session as one line of a list.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::find_known;
use crate::app::App;
use crate::context::{Composition, Evidence, Window};
use crate::model::clock::{self, MINUTE};
use crate::session::reported;
use crate::store::{IndexedFile, Lineage, Receipt};
use crate::transcript::{CompactionSettings, Digest, RunningClient, running_clients};

const WINDOW_SETTING: &str = "window";
/// Where no client registers itself, a session counts as live for this long after its last record.
const UNREGISTERED_LIFETIME: i64 = 5 * MINUTE;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// On the user: at a permission prompt or a question.
    Waiting,
    Working,
    Idle,
    Ended,
}

/// The clients that are running now.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Clients {
    pub running: Vec<RunningClient>,
    registers: Vec<PathBuf>,
}

impl Clients {
    pub fn read(roots: &[PathBuf]) -> Self {
        let mut clients = Self::default();
        for (root, running) in roots.iter().filter_map(|root| Some((root, running_clients(root)?))) {
            clients.registers.push(root.clone());
            clients.running.extend(running);
        }
        clients
    }

    pub fn of(&self, session: &str) -> Option<&RunningClient> {
        self.running.iter().find(|client| client.session == session)
    }

    pub fn state(&self, indexed: &IndexedFile) -> State {
        let digest = &indexed.digest;
        // A file with no conversation has only its own date, which copying a folder renews.
        let is_recent =
            digest.has_spoken() && (0..UNREGISTERED_LIFETIME).contains(&(clock::now() - digest.last_activity));
        let working = match self.of(&indexed.session) {
            Some(client) if client.wait.is_some() => return State::Waiting,
            Some(client) => client.working.unwrap_or(digest.mid_turn),
            None if is_recent && !self.registers.contains(&indexed.file.root) => digest.mid_turn,
            None => return State::Ended,
        };
        if working { State::Working } else { State::Idle }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub indexed: IndexedFile,
    /// The figures of the line of work: a copy that has made no request yet shows its original's.
    pub digest: Digest,
    pub lineage: Lineage,
    pub state: State,
    pub turns: u32,
    /// An estimate of the coming request.
    pub next_tokens: u64,
    pub window: Window,
    /// Present once the conversation has been loaded.
    pub detail: Option<Detail>,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Detail {
    /// Of the last request.
    pub composition: Composition,
    pub next_composition: Composition,
    /// What a default eviction would free.
    pub evictable: u64,
    /// The start of the context that it would leave as it is, and so cached.
    pub unchanged_by_eviction: u64,
    /// What it would leave for the work in hand, and a second eviction would take.
    pub working_set: u64,
    pub last_receipt: Option<Receipt>,
    /// How often the model has gone back for something that had left, and what that has cost.
    pub misses: usize,
    pub misses_usd: f64,
}

impl Summary {
    pub fn new(app: &App, indexed: IndexedFile, clients: &Clients) -> Result<Self> {
        let lineage = app.store.lineage_of(&indexed.context())?;
        let mut digest = indexed.digest.clone();
        for original in lineage.originals() {
            if digest.last_request.is_none()
                && let Some(original) = find_known(app, original)?
            {
                digest = original.digest;
                digest.changed_since_request = true;
                digest.size_is_unknown = true;
            }
        }
        digest.last_activity = indexed.digest.last_activity.max(lineage.origin().map_or(0, |link| link.time));
        // A copy's newest rows may be ours, and are no sign of a client.
        let is_unused_copy =
            lineage.is_copy() && indexed.digest.last_request.is_none() && clients.of(&indexed.session).is_none();
        Ok(Self {
            state: if is_unused_copy { State::Ended } else { clients.state(&indexed) },
            turns: lineage.turns_before() + indexed.digest.turns,
            next_tokens: digest.usage.context() + digest.usage.output,
            window: window(app, &indexed, &lineage, &digest)?,
            detail: None,
            indexed,
            digest,
            lineage,
        })
    }

    pub fn id(&self) -> &str {
        &self.indexed.session
    }

    pub fn project(&self) -> &str {
        self.digest.project.as_deref().unwrap_or_default()
    }

    /// Where it is resumed from.
    pub fn folder(&self) -> &str {
        self.digest.folder.as_deref().unwrap_or_default()
    }

    pub fn model(&self) -> &str {
        self.digest.model.as_deref().unwrap_or_default()
    }

    /// The last request, exactly.
    pub fn context_tokens(&self) -> u64 {
        self.digest.usage.context()
    }

    /// The coming request, where a large result, a compaction or an eviction makes it differ from the last.
    pub fn pending_tokens(&self) -> Option<u64> {
        let differs = self.next_tokens.abs_diff(self.context_tokens()) > (self.context_tokens() / 50).max(1_000);
        (self.digest.changed_since_request && differs).then_some(self.next_tokens)
    }

    /// The last request, or an estimate where that says nothing of the context as it is now.
    pub fn likely_tokens(&self) -> u64 {
        if self.digest.size_is_unknown { self.next_tokens } else { self.context_tokens() }
    }

    pub fn is_live(&self) -> bool {
        self.state != State::Ended
    }
}

fn window(app: &App, indexed: &IndexedFile, lineage: &Lineage, digest: &Digest) -> Result<Window> {
    let model = digest.model.as_deref().unwrap_or_default();
    let mut evidence = Evidence {
        model,
        settings: CompactionSettings::read(&indexed.file.root, digest.folder.as_deref(), model),
        client_version: digest.client_version.as_deref().unwrap_or_default(),
        asked_for_1m: digest.asked_for_1m,
        auto_compacted_at: digest.auto_compacted_at,
        peak_context: digest.peak_context,
        ..Evidence::default()
    };
    if indexed.context().is_main() {
        for session in &lineage.session_and_originals() {
            evidence.set_by_user = evidence.set_by_user.or(app.store.setting(session, WINDOW_SETTING)?);
        }
        if let Some(reported) = reported::window(app, &indexed.session, model)? {
            evidence.reported = Some(reported.size);
            evidence.reported_compaction_point = reported.compacts_at;
            evidence.reported_compaction = reported.compaction;
        }
    }
    evidence.set_by_user = evidence.set_by_user.or(app.config.window);
    Ok(Window::detect(&evidence, &app.models))
}

/// None for a session with no transcript.
pub fn window_of(app: &App, session: &str) -> Result<Option<Window>> {
    find_known(app, session)?.map(|indexed| Ok(Summary::new(app, indexed, &Clients::default())?.window)).transpose()
}

/// Overrides one session's window. None goes back to detection.
pub fn set_window(app: &App, session: &IndexedFile, size: Option<u64>) -> Result<()> {
    let seen = session.digest.peak_context.max(1);
    ensure!(
        size.is_none_or(|size| size >= seen),
        "this session has already held {seen} tokens, so its window is no smaller"
    );
    app.store.set_setting(&session.session, WINDOW_SETTING, size)
}

/// The newest copy of a session that has made no request since that copy was written.
pub(super) fn superseding_copy(app: &App, session: &IndexedFile) -> Result<Option<IndexedFile>> {
    let unused_since = |bytes: u64, time| {
        session.digest.cursor.offset == bytes || session.digest.last_request.is_none_or(|request| request <= time)
    };
    for link in app.store.copies_of(&session.session)?.iter().filter(|link| unused_since(link.parent_bytes, link.time))
    {
        if let Some(copy) = find_known(app, &link.child)? {
            return Ok(Some(copy));
        }
    }
    Ok(None)
}
