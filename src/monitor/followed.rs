//! One transcript that the monitor follows.
//!
//! New lines are read at once, in time that depends only on them. What takes the whole context or the whole
//! ledger, the appraisal, is left for the monitor to pace, and until then the last one stands.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::{Cost, Growth};
use crate::actions;
use crate::app::App;
use crate::context::Rebuild;
use crate::model::{ItemId, Millis};
use crate::policy::{self, Finding};
use crate::session::{Detail, Session, Summary};
use crate::store::Receipt;
use crate::transcript::Cursor;

#[derive(Default)]
pub(super) struct Followed {
    /// Kept while it is live, selected or open.
    session: Option<Arc<Session>>,
    /// While a screen holds `session`, this one takes the new lines, and the two change places.
    spare: Option<Arc<Session>>,
    read_to: Option<Cursor>,
    appraisal: Option<Appraisal>,
    failure: Option<(Cursor, String)>,
}

struct Appraisal {
    basis: Basis,
    cost: Cost,
    /// None if the conversation had not been loaded.
    detail: Option<Detail>,
    findings: Arc<[Finding]>,
}

/// All that an appraisal follows from.
#[derive(Clone, PartialEq)]
pub(super) struct Basis {
    /// Of the transcript, and of those of its subagents.
    pub cursors: Vec<Cursor>,
    pub receipts: Vec<Receipt>,
    pub pins: Arc<HashSet<ItemId>>,
    /// Only then are its findings wanted.
    pub is_focused: bool,
    /// While it spends, because the last hour's cost changes with the time.
    pub minute: Option<i64>,
}

impl Followed {
    pub fn session(&self) -> Option<&Arc<Session>> {
        self.session.as_ref()
    }

    /// Why it cannot be loaded as it is now.
    pub fn failure(&self, summary: &Summary) -> Option<&str> {
        let (at, cause) = self.failure.as_ref()?;
        (*at == summary.indexed.digest.cursor).then_some(cause)
    }

    pub fn adopt(&mut self, cursor: Cursor, loaded: Result<Session>) {
        self.let_go();
        match loaded {
            Ok(session) => (self.session, self.failure) = (Some(Arc::new(session)), None),
            Err(error) => self.failure = Some((cursor, format!("{error:#}"))),
        }
    }

    pub fn let_go(&mut self) {
        (self.session, self.spare, self.read_to) = (None, None, None);
    }

    /// For when no screen shows it in depth.
    pub fn slim(&mut self) {
        self.spare = None;
    }

    pub fn read_on(&mut self, app: &App, summary: &Summary) {
        let cursor = summary.indexed.digest.cursor;
        let Some(session) = self.session.as_mut().filter(|_| self.read_to != Some(cursor)) else { return };
        if Arc::strong_count(session) > 1 {
            let spare = self.spare.get_or_insert_with(|| session.clone());
            std::mem::swap(session, spare);
        }
        match Arc::make_mut(session).update(app, &summary.indexed) {
            Ok(()) => self.read_to = Some(cursor),
            Err(error) => self.adopt(cursor, Err(error)),
        }
    }

    /// Whether a row would lack figures altogether.
    pub fn lacks_appraisal(&self) -> bool {
        self.appraisal.as_ref().is_none_or(|appraisal| appraisal.detail.is_none() && self.session.is_some())
    }

    pub fn is_appraised(&self, basis: &Basis) -> bool {
        self.appraisal.as_ref().is_some_and(|appraisal| appraisal.basis == *basis)
    }

    pub fn appraise(&mut self, app: &App, summary: &Summary, basis: Basis, now: Millis) -> Result<()> {
        let (mut summary, mut findings) = (summary.clone(), Vec::new());
        summary.detail = None;
        if let Some(session) = &self.session {
            actions::add_detail(app, &mut summary, session)?;
            if basis.is_focused {
                findings = policy::findings(&session.conversation, &session.conversation.next_context());
            }
        }
        let cost = Cost::of(app, &summary, now)?;
        self.appraisal = Some(Appraisal { basis, cost, detail: summary.detail, findings: findings.into() });
        Ok(())
    }

    /// Gives `summary` its detail, and returns the cost.
    pub fn complete(&self, summary: &mut Summary) -> Cost {
        let Some(appraisal) = &self.appraisal else { return Cost::default() };
        summary.detail.clone_from(&appraisal.detail);
        if let (Some(session), Some(detail)) = (&self.session, &mut summary.detail) {
            let conversation = &session.conversation;
            detail.composition = conversation.requests.last().map(|request| request.composition).unwrap_or_default();
            detail.next_composition = conversation.next_composition();
            summary.turns = conversation.turn_count();
        }
        if let Some(detail) = &summary.detail {
            summary.next_tokens = detail.next_composition.total();
        }
        appraisal.cost
    }

    pub fn findings(&self) -> Arc<[Finding]> {
        self.appraisal.as_ref().map(|appraisal| appraisal.findings.clone()).unwrap_or_default()
    }

    /// None until it has been loaded.
    pub fn growth(&self, summary: &Summary) -> Option<(Growth, Vec<Rebuild>)> {
        let conversation = &self.session.as_ref()?.conversation;
        let rebuilds = conversation.cache_rebuilds();
        let pending = summary.pending_tokens().map(|_| conversation.next_composition());
        Some((Growth::of(conversation, &rebuilds, pending), rebuilds))
    }
}
