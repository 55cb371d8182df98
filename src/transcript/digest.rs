//! The shallow reading of a transcript: what lists and reports need, and no message text.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lines::{Cursor, Tail, to_json_text};
use super::project::{Checkout, folder_named};
use super::skim::{Skim, skim};
use super::usage::Billed;
use super::wire::{Record, decode};
use super::{Thread, TranscriptFile, message};
use crate::model::{Charge, Lifetime, Millis, Usage};

/// About the least that they come to.
const SYSTEM_PROMPT_AND_TOOLS: u64 = 10_000;

/// Ranked so that a better source is never overwritten by a worse one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum TitleSource {
    #[default]
    None,
    /// Such as `/model`, which says nothing of the work.
    BareCommand,
    Command,
    Prompt,
    Summary,
    Generated,
    User,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub cursor: Cursor,
    /// The session that the records name, which for a subagent is its parent.
    pub session: Option<String>,
    /// What the session's costs, facts and memory belong to. A worktree's is its repository.
    pub project: Option<String>,
    /// Where the client runs it, and so where it is resumed from.
    pub folder: Option<String>,
    /// The name of its worktree's folder.
    pub worktree: Option<String>,
    /// The folder has changed since the first record.
    pub has_moved: bool,
    folder_is_certain: bool,
    /// The git branch at the last request.
    pub branch: Option<String>,
    pub title: String,
    title_source: TitleSource,
    pub client_version: Option<String>,
    pub model: Option<String>,
    /// The model was asked for with `[1m]`.
    pub asked_for_1m: bool,
    /// The last request whose input was reported.
    pub usage: Usage,
    pub last_request: Option<Millis>,
    pub last_activity: Millis,
    /// The largest context that the present model has been seen to take.
    pub peak_context: u64,
    pub auto_compacted_at: Option<u64>,
    pub cache_lasts_1h: bool,
    pub turns: u32,
    pub mid_turn: bool,
    /// `usage` says little of the next request: a result or a compaction follows it, or a request with no figures.
    pub changed_since_request: bool,
    /// `usage` is not even close: a compaction follows it, or a gateway has reported too little.
    pub size_is_unknown: bool,
    prompt_waiting: bool,
    has_records: bool,
}

/// The charges of one model in one stretch of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Spent {
    pub model: String,
    pub subagent: bool,
    pub charges: Vec<Charge>,
}

/// One reading of a file's new lines.
struct Pass<'a> {
    thread: Thread,
    slug: &'a str,
    spent: Vec<Spent>,
}

impl Digest {
    /// Reads what the file has gained, and returns the charges in it.
    pub fn update(&mut self, file: &TranscriptFile) -> io::Result<Vec<Spent>> {
        let tail = Tail::open(&file.path, self.cursor)?;
        if tail.restarted {
            *self = Self::default();
        }
        let mut pass = Pass { thread: file.thread(), slug: file.slug(), spent: Vec::new() };
        let mut cursor = tail.read(u64::MAX, |_, line| self.read_line(line, &mut pass))?;
        cursor.responses = self.cursor.responses;
        self.cursor = cursor;
        Ok(pass.spent)
    }

    /// In a file of `size` bytes. One that has content and yields no line counts as one.
    pub fn skipped_lines(&self, size: u64) -> u64 {
        self.cursor.bad_lines.max(u64::from(size > 0 && !self.has_records))
    }

    pub fn has_spoken(&self) -> bool {
        self.last_request.is_some() || self.mid_turn
    }

    fn read_line(&mut self, line: &[u8], pass: &mut Pass) -> bool {
        if !line.starts_with(b"{") || !line.ends_with(b"}") {
            return false;
        }
        self.has_records = true;
        match skim(line) {
            Skim::Nothing => {}
            Skim::ToolResult => {
                self.changed_since_request = true;
                self.cursor.responses.skip_tool_result();
            }
            Skim::Record(short) => {
                let mut read = |line: &[u8]| {
                    serde_json::from_str::<Record>(&to_json_text(line))
                        .map(|record| self.read_record(&record, pass))
                        .is_ok()
                };
                return short.is_some_and(|short| read(&short)) || read(line);
            }
        }
        true
    }

    fn read_record(&mut self, record: &Record, pass: &mut Pass) {
        let thread = pass.thread;
        self.read_place(record, pass.slug);
        if self.session.is_none() {
            self.session = record.session_id.owned();
        }
        let relayed = record.data.get().and_then(|progress| progress.message.get());
        let own = relayed.is_none() && thread.owns(record);
        if let Some(billed) = self.cursor.responses.read(relayed.map_or(record, |inner| inner), self.last_activity) {
            let subagent = !own || thread == Thread::Subagent;
            for (model, charge) in billed.others.iter().chain([&(billed.model, billed.main)]) {
                add_charge(&mut pass.spent, model, subagent, charge);
            }
            self.last_activity = self.last_activity.max(billed.main.time);
            if own {
                self.read_response(record, &billed);
            }
        } else if own {
            self.read_unbilled(record);
        }
    }

    fn read_place(&mut self, record: &Record, slug: &str) {
        if let Some(folder) = record.relocated_cwd.get().filter(|_| record.kind.is("relocated")) {
            self.set_folder(folder, true);
            self.has_moved = true;
        } else if let Some(cwd) = record.cwd.get().filter(|_| !self.folder_is_certain) {
            match folder_named(slug, cwd) {
                Some(folder) => self.set_folder(folder, true),
                None if self.folder.is_none() => self.set_folder(cwd, false),
                None => {}
            }
        }
    }

    fn set_folder(&mut self, folder: &str, is_certain: bool) {
        let checkout = Checkout::of(folder);
        self.has_moved |= self.folder.is_some();
        self.folder = Some(folder.to_owned());
        self.folder_is_certain = is_certain;
        self.project = Some(checkout.project);
        self.worktree = checkout.worktree;
    }

    fn read_response(&mut self, record: &Record, billed: &Billed) {
        if self.model.as_deref() != Some(billed.model) {
            if self.model.is_some() {
                (self.peak_context, self.auto_compacted_at) = (0, None);
            }
            self.model = Some(billed.model.to_owned());
        }
        if let Some(requested) = record.requested_model.get() {
            self.asked_for_1m = asks_for_1m(requested);
        }
        if self.client_version.as_deref() != record.version.get() {
            self.client_version = record.version.owned();
        }
        let branch = record.git_branch.get().filter(|branch| !["", "HEAD"].contains(branch));
        if self.branch.as_deref() != branch {
            self.branch = branch.map(str::to_owned);
        }
        let is_compacted = self.last_request.is_some_and(|time| time <= self.cursor.responses.boundary());
        let is_measured = billed.main.usage.covers(if is_compacted { 0 } else { self.usage.context() });
        if is_measured || billed.main.usage.context() > self.usage.context() {
            self.usage = billed.main.usage;
        }
        self.size_is_unknown = !is_measured || !billed.main.usage.covers(SYSTEM_PROMPT_AND_TOOLS);
        self.last_request = Some(billed.main.time);
        self.peak_context = self.peak_context.max(self.usage.context());
        self.cache_lasts_1h = Lifetime::new(self.cache_lasts_1h).after(&self.usage) == Lifetime::OneHour;
        self.turns += u32::from(std::mem::take(&mut self.prompt_waiting));
        self.mid_turn = record.message.get().is_some_and(|message| message.stop_reason.is("tool_use"));
        self.changed_since_request = self.size_is_unknown;
    }

    fn read_unbilled(&mut self, record: &Record) {
        match record.kind.or_empty() {
            "user" => self.read_user(record),
            "custom-title" => self.offer_title(TitleSource::User, record.custom_title.or_empty()),
            "ai-title" => self.offer_title(TitleSource::Generated, record.ai_title.or_empty()),
            "summary" => self.offer_title(TitleSource::Summary, record.summary.or_empty()),
            "attachment" => {
                let attachment = record.attachment.and_then(decode::<Value>).unwrap_or_default();
                if let Some(model) = attachment["identity"]["modelId"].as_str() {
                    self.asked_for_1m = asks_for_1m(model);
                }
            }
            "system" if record.subtype.is("compact_boundary") => {
                self.last_activity = self.last_activity.max(self.cursor.responses.boundary());
                self.changed_since_request = true;
                self.size_is_unknown = true;
                if let Some(metadata) = record.compact_metadata.get().filter(|metadata| metadata.trigger.is("auto")) {
                    self.auto_compacted_at = Some(metadata.pre_tokens.0);
                }
            }
            _ => {}
        }
    }

    fn read_user(&mut self, record: &Record) {
        let blocks = message::user_blocks(record);
        self.changed_since_request |= blocks.iter().any(|block| block.kind == crate::model::Kind::ToolResult);
        let Some(prompt) = blocks.iter().find(|block| block.kind.opens_turn()) else { return };
        let time = record.time();
        if time.is_none_or(|time| time > self.cursor.responses.boundary()) {
            self.prompt_waiting = true;
            self.mid_turn = prompt.kind == crate::model::Kind::Prompt;
        }
        self.last_activity = self.last_activity.max(time.unwrap_or_default());
        let source = match prompt.kind {
            crate::model::Kind::Prompt => TitleSource::Prompt,
            _ if prompt.label.contains(' ') => TitleSource::Command,
            _ => TitleSource::BareCommand,
        };
        if source > self.title_source {
            let title = match record.agent_name.get() {
                Some(teammate) => format!("{teammate}: {}", prompt.label),
                None => prompt.label.clone(),
            };
            self.offer_title(source, &title);
        }
    }

    fn offer_title(&mut self, source: TitleSource, title: &str) {
        if source >= self.title_source && !title.trim().is_empty() {
            (self.title, self.title_source) =
                (crate::model::one_line(super::title::without_version(title), 120), source);
        }
    }
}

fn asks_for_1m(model: &str) -> bool {
    model.ends_with("[1m]") || model.ends_with("[1M]")
}

fn add_charge(spent: &mut Vec<Spent>, model: &str, subagent: bool, charge: &Charge) {
    let Some(group) = spent.iter_mut().rfind(|group| group.model == model && group.subagent == subagent) else {
        return spent.push(Spent { model: model.to_owned(), subagent, charges: vec![*charge] });
    };
    match group.charges.last_mut() {
        Some(last) if last.key == charge.key => last.merge(charge),
        _ => group.charges.push(*charge),
    }
}
