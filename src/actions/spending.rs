//! The figures of the spending screens and commands. They read the index as it is: refresh it first.

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::Result;
use chrono::Local;

use super::{eviction, live, savers, subagents, traces};
use crate::app::App;
use crate::context::Miss;
use crate::index::ingest::Progress;
use crate::model::{Charge, ContextId, Lifetime, Millis, clock};
use crate::replay::{Account, Depth, Drains, DrainsBuilder, Habits, Misses, Settings, Simulation, Traces};
use crate::session::{Clients, Session, Summary, reported};
use crate::spend::{CacheClock, Filter, Grouping, Ledger, Rates, Report, Saving, Tariff};
use crate::transcript::Digest;

const SAVING_SETTING: &str = "saving";

/// For a session whose coming request has this many `tokens`. None before its first.
pub fn cache_clock(app: &App, session: &str, digest: &Digest, tokens: u64) -> Result<Option<CacheClock>> {
    let Some(time) = digest.last_request else { return Ok(None) };
    let lifetime = Lifetime::new(digest.cache_lasts_1h);
    let estimate = time.max(savers::cache::renewed_at(app, session)?.unwrap_or(time)) + lifetime.millis();
    // A report from before the last request is out of date, and is too early by more than that request took.
    let reported = reported::cache_expiry(app, session)?.filter(|reported| *reported > estimate - clock::MINUTE);
    let tariff = digest.model.as_deref().and_then(|model| Tariff::of(&app.models, model));
    let last = Charge { time, usage: digest.usage, ..Charge::default() };
    let rates = Rates::new(tariff.as_ref(), &last, lifetime);
    Ok(Some(CacheClock { expires_at: reported.unwrap_or(estimate), rates, tokens }))
}

/// Every response once. Read it once for a screen, and make each report and the pace from it.
pub fn ledger(app: &App) -> Result<Ledger> {
    Ok(Ledger::new(app.store.ledger_in(&app.paths.claude_dirs)?))
}

/// In local time.
pub fn report(app: &App, ledger: &Ledger, grouping: Grouping, filter: &Filter) -> Result<Report> {
    let mut report = Report::new(ledger, &app.models, grouping, filter, &Local);
    if grouping == Grouping::Session {
        let mut titles = app.store.titles(&app.paths.claude_dirs)?;
        report.rows.iter_mut().for_each(|row| row.title = titles.remove(&row.key));
    }
    if grouping == Grouping::Machine
        && let Some(own) = report.rows.iter_mut().find(|row| row.key.is_empty())
    {
        own.key = app.machine();
    }
    Ok(report)
}

/// The first call reads every transcript within the filter, and later ones only those that have changed.
/// If `progress` stops it, it fails, and the next call goes on from there.
pub fn drains(
    app: &App,
    ledger: &Ledger,
    filter: &Filter,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Drains> {
    let mut drains = DrainsBuilder::default();
    let agents = subagents::spent(app, ledger, filter)?;
    let names: HashMap<&str, String> = agents.iter().map(|agent| (agent.id.as_str(), agent.describe())).collect();
    let accounts = Account::all(ledger, &app.models, filter);
    traces::for_each(app, accounts, Depth::Costs, progress, |account, traces| {
        drains.add(&account, traces.main, &traces.compactions, |agent| names.get(subagents::bare_id(agent)).cloned())
    })?;
    Ok(drains.finish())
}

/// The sessions within `filter`, each with its traces. Reads transcripts as [`drains`] does, and shares
/// what it has read.
pub fn history<'a>(
    app: &'a App,
    ledger: &'a Ledger,
    filter: &'a Filter,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<(Account<'a>, Traces)>> {
    traces::of(app, Account::all(ledger, &app.models, filter), progress)
}

/// What each saver would have saved on `history`, under the user's settings.
pub fn simulate(app: &App, history: &[(Account, Traces)], misses: Misses) -> Simulation {
    simulate_with(app, history, misses, &Habits::of(history, app.config.cache.budget_usd))
}

/// As [`simulate`], where the habits of `history` are at hand.
pub fn simulate_with(app: &App, history: &[(Account, Traces)], misses: Misses, habits: &Habits) -> Simulation {
    Simulation::new(history, &Settings { keeping: eviction::keeping(app), misses, habits })
}

/// The net saving so far of one line of work, or of all. Loads only the sessions that we have changed and
/// that have grown since the last call.
pub fn saving(app: &App, session: Option<&str>) -> Result<Saving> {
    let mut total = Saving::default();
    let mut changed = app.store.rewritten_contexts()?;
    match session {
        Some(session) => {
            let lineage = app.store.lineage(session)?.sessions();
            changed.retain(|context| lineage.contains(&context.session));
            for session in &lineage {
                total.summaries_usd += app.store.summary_spend(Some(session), Millis::MIN)?.1;
            }
        }
        None => total.summaries_usd = app.store.summary_spend(None, Millis::MIN)?.1,
    }
    for context in &changed {
        total += own_saving(app, context)?;
    }
    Ok(total)
}

/// Kept in the store with the length of the transcript, which it outlives.
fn own_saving(app: &App, context: &ContextId) -> Result<Saving> {
    let setting =
        context.agent.as_ref().map_or_else(|| SAVING_SETTING.to_owned(), |agent| format!("{SAVING_SETTING} {agent}"));
    let (bytes, known): (u64, Saving) = app.store.setting(&context.session, &setting)?.unwrap_or_default();
    let Some(indexed) = live::find(app, context)?.filter(|indexed| indexed.digest.cursor.offset != bytes) else {
        return Ok(known);
    };
    let since = app.store.lineage_of(context)?.conversation_links().first().map_or(Millis::MIN, |link| link.time);
    let conversation = Session::load(app, &indexed)?.conversation;
    let saving = Saving::of(&conversation, &app.models, compacts_at(app, context)?, since);
    app.store.set_setting(&context.session, &setting, Some((indexed.digest.cursor.offset, saving)))?;
    Ok(saving)
}

/// The misses of a session and of those that it is a copy of, each with what it has cost so far.
pub fn misses(app: &App, session: &Session) -> Result<Vec<(Miss, Option<f64>)>> {
    Ok(Saving::misses(&session.conversation, &app.models, compacts_at(app, &session.context())?))
}

/// Where the client would compact this context by itself.
pub(super) fn compacts_at(app: &App, context: &ContextId) -> Result<u64> {
    let summary =
        live::find(app, context)?.map(|indexed| Summary::new(app, indexed, &Clients::default())).transpose()?;
    Ok(summary.map_or(u64::MAX, |summary| summary.window.compacts_at))
}
