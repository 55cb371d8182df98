//! The title of a copy, which must tell it from the others in the client's `/resume` list.

use super::fields::Fields;
use super::wire::Record;
use crate::model::one_line;

/// The list cuts a longer title off, and its version with it.
const LONGEST_FALLBACK: usize = 60;
const VERSION_MARK: &str = " · v";

/// A transcript's newest titles.
#[derive(Default)]
pub(super) struct Title {
    by_user: Option<String>,
    generated: Option<String>,
}

impl Title {
    /// Returns whether `record` is a title.
    pub fn take_from(&mut self, record: &Record) -> bool {
        match record.kind.or_empty() {
            "custom-title" => self.by_user = record.custom_title.owned(),
            "ai-title" => self.generated = record.ai_title.owned(),
            _ => return false,
        }
        true
    }

    /// The record that names this `version` of the conversation.
    pub fn record(&self, fallback: &str, version: usize) -> Fields {
        let fallback = one_line(fallback, LONGEST_FALLBACK);
        let (kind, key, title) = match self.by_user.as_deref().filter(|title| !title.is_empty()) {
            Some(title) => ("custom-title", "customTitle", title),
            None => ("ai-title", "aiTitle", self.generated.as_deref().unwrap_or(&fallback)),
        };
        let mut record = Fields::default();
        record.set("type", kind);
        record.set(key, format!("{}{VERSION_MARK}{version}", without_version(title)));
        record.set("sessionId", "");
        record
    }
}

/// The title that all copies of a conversation share.
pub(super) fn without_version(title: &str) -> &str {
    let marked = title.rsplit_once(VERSION_MARK).filter(|(_, version)| version.parse::<usize>().is_ok());
    marked.map_or(title, |(title, _)| title)
}
