//! The viewer. Its place is a byte offset, so no key costs more on a long text than on a short one.

use std::ops::Range;

use super::Step;
use crate::context;
use crate::model::ContextId;
use crate::tui::keys::{Command, Motion};
use crate::tui::model::Purpose;
use crate::tui::work::{Document, Query, Source};

/// Terminals drop longer clipboard sequences, some after freezing on them.
const LONGEST_COPY: usize = 512 << 10;

pub struct Item {
    pub target: ContextId,
    pub source: Source,
    pub document: Option<Document>,
    /// The first row on the screen holds this byte.
    pub top: usize,
    pub needle: String,
    pub found: Option<Range<usize>>,
}

impl Item {
    pub fn new(target: ContextId, source: Source) -> Self {
        Self { target, source, document: None, top: 0, needle: String::new(), found: None }
    }

    /// A stub shows what it stands for.
    pub fn in_transcript(target: ContextId, item: &context::Item) -> Self {
        Self::new(
            target,
            if item.evicted { Source::Stored(item.id) } else { Source::Item(item.id, item.block.clone()) },
        )
    }

    pub(super) fn query(&self) -> Option<Query> {
        self.document.is_none().then(|| Query::Document(self.target.session.clone(), self.source.clone()))
    }

    pub fn scroll(&mut self, motion: Motion, page: usize, width: usize) -> Step {
        let Some(document) = &self.document else { return Step::Stay };
        let last_page = document.rows_back(document.text.len(), page - 1, width);
        let ahead = |rows| document.rows(self.top, width).nth(rows).map_or(last_page, |row| row.start);
        self.top = match motion {
            Motion::Up => document.rows_back(self.top, 1, width),
            Motion::PageUp => document.rows_back(self.top, page, width),
            Motion::Down => ahead(1).min(last_page.max(self.top)),
            Motion::PageDown => ahead(page).min(last_page.max(self.top)),
            Motion::First => 0,
            Motion::Last => last_page,
        };
        Step::Stay
    }

    pub fn find(&mut self, needle: &str) -> Step {
        (self.needle, self.found) = (needle.to_ascii_lowercase(), None);
        self.go_to_match(true)
    }

    fn go_to_match(&mut self, forward: bool) -> Step {
        let Some(document) = self.document.as_ref().filter(|_| !self.needle.is_empty()) else { return Step::Stay };
        let from = self.found.as_ref().map_or(self.top, |found| if forward { found.end } else { found.start });
        self.found = document.find(&self.needle, from, forward);
        match &self.found {
            Some(found) => self.top = document.start_of_context(found.start),
            None => return Step::Say(format!("\"{}\" is not in this text.", self.needle)),
        }
        Step::Stay
    }

    pub(super) fn obey(&mut self, command: Command) -> Option<Step> {
        let document = self.document.as_ref()?;
        let content = document.block.text();
        Some(match command {
            Command::Find => Step::Ask(Purpose::Find, String::new()),
            Command::NextMatch | Command::PreviousMatch => self.go_to_match(command == Command::NextMatch),
            Command::Copy if content.len() > LONGEST_COPY => {
                Step::Say("This is too large for a terminal's clipboard; o opens it in the pager.".to_owned())
            }
            Command::Copy => Step::Copy(content.to_owned(), "the content".to_owned()),
            Command::Pager => Step::Page(document.text.clone()),
            _ => return None,
        })
    }
}
