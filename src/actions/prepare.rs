//! From what was asked for to a plan. Reads the store, and changes nothing.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::eviction;
use super::history::History;
use super::relevant;
use super::summaries::{self, Rolling};
use super::undo::{restore, undo};
use crate::app::App;
use crate::format;
use crate::memory::{self, Plan, Selection, Strategy, Verb};
use crate::model::ItemId;
use crate::policy;
use crate::session::{self, Session};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// All that may go but the newest `keep` tokens of tool I/O, or else but the working set.
    Evict {
        keep: Option<u64>,
    },
    EvictItems(Vec<ItemId>),
    Compact(Strategy),
    Undo,
    Restore(Vec<ItemId>),
}

impl Action {
    pub fn evict() -> Self {
        Self::Evict { keep: None }
    }
}

pub fn prepare(app: &App, session: &Session, action: &Action) -> Result<Plan> {
    plan(app, session, action, false)
}

/// As [`prepare`], for showing only: a rolling summary that is yet to be written counts at its usual size.
pub fn preview(app: &App, session: &Session, action: &Action) -> Result<Plan> {
    plan(app, session, action, true)
}

fn plan(app: &App, session: &Session, action: &Action, assume_summary: bool) -> Result<Plan> {
    let conversation = &session.conversation;
    match action {
        Action::Evict { keep } => {
            Ok(memory::evict(conversation, eviction::selection(app, session, *keep)?, &pins(app, session)?))
        }
        Action::EvictItems(ids) => evict_items(app, session, ids),
        Action::Compact(strategy) => compact(app, session, *strategy, assume_summary),
        Action::Undo => within_window(app, session, undo(app, session)?),
        Action::Restore(ids) => within_window(app, session, restore(app, session, Verb::Restore, ids)?),
    }
}

fn evict_items(app: &App, session: &Session, ids: &[ItemId]) -> Result<Plan> {
    let (conversation, pins) = (&session.conversation, pins(app, session)?);
    let known: std::collections::HashSet<ItemId> = conversation.items.iter().map(|item| item.id).collect();
    if let Some(id) = ids.iter().find(|id| !known.contains(id)) {
        bail!("this session has no item {id}; `throughline-top inspect` lists its items");
    }
    let mut plan = memory::evict(conversation, Selection::Only(ids), &pins);
    let leaving: std::collections::HashSet<ItemId> = plan.leaving.iter().map(|saved| saved.id).collect();
    plan.note = ids.iter().find(|id| !leaving.contains(id)).map(|id| {
        let reason = match conversation.next_context().iter().find(|part| part.item.id == *id && !part.cleared) {
            Some(part) => policy::why_it_stays(part.item, pins.contains(id))
                .unwrap_or("it is unread, a small call, or no larger than its stub"),
            None => "it is no longer in the context",
        };
        format!("{id} was left alone: {reason}")
    });
    Ok(plan)
}

fn compact(app: &App, session: &Session, mut strategy: Strategy, assume_summary: bool) -> Result<Plan> {
    let mut history = History::of(app, session)?;
    let (mut summary, mut note) = (None, None);
    if strategy.uses_rolling_summary() {
        let old = history.old(strategy, app);
        match summaries::rolling(app, &old)? {
            _ if old.is_empty() => {}
            Rolling::Written(turn, text) => summary = Some((turn, text)),
            Rolling::Missing if assume_summary => summary = old.last().map(|turn| (turn.number, "word ".repeat(400))),
            Rolling::Missing | Rolling::Failed if strategy == Strategy::Summary => {
                strategy = Strategy::Window;
                note = Some("the model wrote no summary, so this fell back to the window strategy".to_owned());
            }
            Rolling::Missing | Rolling::Failed => {}
        }
    }
    let mut layers = history.layers(app, session, &session.project, strategy, summary)?;
    if strategy == Strategy::Hybrid {
        layers.relevant = relevant::old_turns(app, session, &mut history, &layers)?;
    }
    Ok(Plan { note, ..memory::compact(&session.conversation, &layers, history.turns, &pins(app, session)?) })
}

/// Past that point the next prompt would set off the client's lossy summary.
fn within_window(app: &App, session: &Session, plan: Plan) -> Result<Plan> {
    let limit = session::window_of(app, &session.id)?.map_or(u64::MAX, |window| window.compacts_at);
    ensure!(
        plan.tokens_after <= limit.max(plan.tokens_before),
        "the context would grow to ~{} tokens, where the client compacts at {}; recall or restore single items instead",
        format::tokens(plan.tokens_after),
        format::tokens(limit)
    );
    Ok(plan)
}

/// What must stay exactly as it is.
pub(super) fn pins(app: &App, session: &Session) -> Result<std::collections::HashSet<ItemId>> {
    Ok(app.store.pins()?.union(&session.bound).copied().collect())
}
