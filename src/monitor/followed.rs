//! One transcript that the monitor follows.
//!
//! New lines are read at once, in time that depends only on them. What takes the whole context or the whole
//! ledger, the appraisal, is left for the monitor to pace, and until then the last one stands. What has been
//! worked out outlives the conversation, which is held only while there is room for it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::row::Reading;
use super::{Cost, Growth};
use crate::actions;
use crate::app::App;
use crate::model::{ItemId, Millis};
use crate::policy::{self, Finding};
use crate::session::{Detail, Session, Summary};
use crate::store::Receipt;
use crate::transcript::Cursor;

/// What an item takes in memory beside its text, with its share of the rows, paths and requests.
const BYTES_OF_AN_ITEM: usize = 900;
const LARGE_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Followed {
    pub loaded_at: Option<Instant>,
    /// It is not worth loading into this process, unless a screen is to show it in depth.
    pub is_large: bool,
    held: Option<Held>,
    reading: Option<(Cursor, Reading)>,
    /// Only while it is selected or open.
    growth: Option<Growth>,
    appraisal: Option<Appraisal>,
    cost: Option<(CostBasis, Cost)>,
    failure: Option<(Cursor, String)>,
}

struct Held {
    session: Arc<Session>,
    /// While a screen holds `session`, this one takes the new lines, and the two change places.
    spare: Option<Arc<Session>>,
    read_to: Option<Cursor>,
    /// Roughly, of its first `weighed` items.
    bytes: usize,
    weighed: usize,
}

struct Appraisal {
    basis: Basis,
    detail: Option<Detail>,
    /// Only if it was selected or open.
    findings: Option<Arc<[Finding]>>,
}

/// What a conversation says of its row, all at one moment.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Appraised {
    cursor: Cursor,
    reading: Reading,
    detail: Option<Detail>,
    /// These only if it is selected or open.
    growth: Option<Growth>,
    findings: Option<Vec<Finding>>,
}

impl Appraised {
    pub fn of(app: &App, summary: &Summary, session: &Session, is_focused: bool) -> Result<Self> {
        let (mut summary, conversation) = (summary.clone(), &session.conversation);
        actions::add_detail(app, &mut summary, session)?;
        Ok(Self {
            cursor: summary.indexed.digest.cursor,
            reading: Reading::of(conversation),
            growth: is_focused.then(|| Growth::of(conversation, summary.pending_tokens().is_some())),
            findings: is_focused.then(|| policy::findings(conversation, &conversation.next_context())),
            detail: summary.detail,
        })
    }
}

/// All that an appraisal of the context follows from.
#[derive(Clone, PartialEq)]
pub(super) struct Basis {
    pub cursor: Cursor,
    pub receipts: Vec<Receipt>,
    pub pins: Arc<HashSet<ItemId>>,
    pub is_cache_cold: bool,
}

/// All that the cost follows from.
#[derive(Clone, PartialEq)]
pub(super) struct CostBasis {
    /// Of the transcript, and of those of its subagents.
    pub cursors: Vec<Cursor>,
    /// While it spends, because the last hour's cost changes with the time.
    pub minute: Option<i64>,
}

impl Followed {
    pub fn session(&self) -> Option<&Arc<Session>> {
        self.held.as_ref().map(|held| &held.session)
    }

    pub fn is_unread(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.read_to.is_none())
    }

    pub fn bytes_held(&self) -> usize {
        self.held.as_ref().map_or(0, |held| held.bytes)
    }

    /// Why it cannot be loaded as it is now.
    pub fn failure(&self, summary: &Summary) -> Option<&str> {
        let (at, cause) = self.failure.as_ref()?;
        (*at == summary.indexed.digest.cursor).then_some(cause)
    }

    pub fn adopt(&mut self, cursor: Cursor, loaded: Result<Session>) {
        let hold = |session| Held { session: Arc::new(session), spare: None, read_to: None, bytes: 0, weighed: 0 };
        self.failure = loaded.as_ref().err().map(|error| (cursor, format!("{error:#}")));
        self.held = loaded.ok().map(hold);
    }

    pub fn let_go(&mut self) {
        self.is_large |= self.bytes_held() > LARGE_BYTES;
        self.held = None;
    }

    /// For when no screen shows it in depth.
    pub fn drop_spare(&mut self) {
        self.held.iter_mut().for_each(|held| held.spare = None);
    }

    /// For when it is neither live nor looked at.
    pub fn keep_only_cost(&mut self) {
        *self = Self { cost: self.cost.take(), ..Self::default() };
    }

    pub fn read_on(&mut self, app: &App, summary: &Summary, is_focused: bool) {
        let cursor = summary.indexed.digest.cursor;
        self.growth.take_if(|_| !is_focused);
        let Some(held) = &mut self.held else { return };
        let has_grown = held.read_to != Some(cursor);
        if has_grown && let Err(error) = held.update(app, summary) {
            return self.adopt(cursor, Err(error));
        }
        let conversation = &held.session.conversation;
        if has_grown {
            self.reading = Some((cursor, Reading::of(conversation)));
        }
        if is_focused && (has_grown || self.growth.is_none()) {
            let summary = Summary { next_tokens: conversation.next_tokens(), ..summary.clone() };
            self.growth = Some(Growth::of(conversation, summary.pending_tokens().is_some()));
        }
    }

    /// Whether a row would lack something, and not just have it out of date.
    pub fn is_incomplete(&self, is_focused: bool) -> bool {
        let has_findings = self.appraisal.as_ref().is_some_and(|appraisal| appraisal.findings.is_some());
        self.appraisal.is_none() || (is_focused && (!has_findings || self.growth.is_none()))
    }

    pub fn basis(&self) -> Option<&Basis> {
        self.appraisal.as_ref().map(|appraisal| &appraisal.basis)
    }

    pub fn cost_basis(&self) -> Option<&CostBasis> {
        self.cost.as_ref().map(|(basis, _)| basis)
    }

    /// Does nothing unless the conversation is held.
    pub fn appraise(&mut self, app: &App, summary: &Summary, basis: Basis, is_focused: bool) -> Result<()> {
        let Some(session) = self.session() else { return Ok(()) };
        self.take(basis, Appraised::of(app, summary, session, is_focused)?);
        Ok(())
    }

    pub fn take(&mut self, basis: Basis, appraised: Appraised) {
        self.reading = Some((appraised.cursor, appraised.reading));
        self.growth = appraised.growth;
        self.appraisal =
            Some(Appraisal { basis, detail: appraised.detail, findings: appraised.findings.map(Arc::from) });
    }

    pub fn add_up(&mut self, app: &App, summary: &Summary, basis: CostBasis, now: Millis) -> Result<()> {
        self.cost = Some((basis, Cost::of(app, summary, now)?));
        Ok(())
    }

    pub fn cost(&self) -> Cost {
        self.cost.as_ref().map(|(_, cost)| *cost).unwrap_or_default()
    }

    /// Gives `summary` its detail, and returns what else is known. An old reading still colours the bar.
    pub fn complete(&self, summary: &mut Summary) -> Option<Reading> {
        summary.detail = self.appraisal.as_ref().and_then(|appraisal| appraisal.detail.clone());
        let (cursor, reading) = self.reading.clone()?;
        if let Some(detail) = &mut summary.detail {
            (detail.composition, detail.next_composition) = (reading.composition, reading.next_composition);
        }
        if cursor != summary.indexed.digest.cursor {
            return Some(Reading { open_call: None, ..reading });
        }
        (summary.turns, summary.next_tokens) = (reading.turns, reading.next_composition.total());
        Some(reading)
    }

    pub fn findings(&self) -> Option<Arc<[Finding]>> {
        self.appraisal.as_ref()?.findings.clone()
    }

    pub fn growth(&self) -> Option<&Growth> {
        self.growth.as_ref()
    }
}

impl Held {
    fn update(&mut self, app: &App, summary: &Summary) -> Result<()> {
        if Arc::strong_count(&self.session) > 1 {
            let spare = self.spare.get_or_insert_with(|| self.session.clone());
            std::mem::swap(&mut self.session, spare);
        }
        Arc::make_mut(&mut self.session).update(app, &summary.indexed)?;
        self.read_to = Some(summary.indexed.digest.cursor);
        let items = &self.session.conversation.items;
        for item in items.iter().skip(self.weighed) {
            self.bytes += BYTES_OF_AN_ITEM + item.block.content.whole().len();
        }
        self.weighed = items.len();
        Ok(())
    }
}
