//! What the plugin asks in the background: what the savers do, and which summary call is due.

use anyhow::Result;

use super::protocol::{Checked, Finished, Measures, ModelUsage, RateLimit};
use crate::actions::autopilot;
use crate::actions::live::{self, Client};
use crate::actions::savers::{self, Saver};
use crate::actions::summaries;
use crate::app::App;
use crate::claude::model::{Answer, Job};
use crate::claude::refusal::Refusal;
use crate::context::Compaction;
use crate::model::{ContextId, Millis, clock};
use crate::policy::Renewal;
use crate::session::{self, Session, reported};
use crate::spend::{self, Limit, Reading};

/// What "haiku" means to the clients that do not say.
const OLDER_CLIENTS_HAIKU: &str = "claude-haiku-4-5";

pub fn check(client: &Client, context: &ContextId, figures: Option<Measures>) -> Result<Checked> {
    let Client { app, presence, root } = client;
    let is_between_turns = figures.is_some();
    if let Some(figures) = figures {
        let reported = reported::Figures {
            compaction: compaction(&figures),
            model: figures.model,
            window: Some(figures.window),
            compacts_at: figures.threshold,
            cache_expires_at: figures.cache_expires_at,
            quota: figures.rate_limits.iter().filter_map(reading).collect(),
        };
        reported::record(app, root, &context.session, reported)?;
        Refusal::remember(app, root, presence)?;
    }
    let is_watched = autopilot::is_on(app, &context.session)? && Refusal::of(app, root, presence)?.is_none();
    let lifetime = savers::cache::lifetime(app, &context.session)?.map(|lifetime| lifetime.to_string());
    let learn = Saver::Tools.is_on(app, &context.session)? || Saver::Cache.is_on(app, &context.session)?;
    let mut checked = Checked { is_watched, lifetime, learn, ..Checked::default() };
    let Some(indexed) = live::find(app, context)? else { return Ok(checked) };
    if is_watched {
        let check = autopilot::check(app, &indexed, !is_between_turns)?;
        checked.check_at = check.again_at;
        checked.notice = check.notice;
        if let Some(action) = check.action {
            // The change is about to end this cache, so it is not renewed.
            return live::post(app, &presence.client, context.clone(), action, true).map(|()| checked);
        }
    }
    if is_between_turns {
        checked.summarise = summaries::may_be_due(app, &indexed)?;
        match savers::cache::renewal(app, &indexed, clock::now())? {
            Renewal::Now => checked.renew = true,
            Renewal::NotBefore(time) => checked.check_at = Some(checked.check_at.map_or(time, |other| other.min(time))),
            Renewal::GiveUp => {}
        }
    }
    Ok(checked)
}

pub fn renewed(app: &App, context: &ContextId, usage: Option<ModelUsage>, time: Millis) -> Result<()> {
    let Some(indexed) = live::find(app, context)? else { return Ok(()) };
    let usage = usage.unwrap_or_default().to_usage(indexed.digest.cache_lasts_1h);
    savers::cache::record_renewal(app, &indexed, usage, time)
}

pub fn next_job(app: &App, session: &str, finished: Option<Finished>) -> Result<Option<Job>> {
    let Some(indexed) = session::find_exact(app, session)? else { return Ok(None) };
    let session = Session::load(app, &indexed)?;
    if let Some(Finished { id, text, model, usage }) = finished {
        let usage = usage.to_usage(false);
        let cost = spend::cost(&app.models, model.as_deref().unwrap_or(OLDER_CLIENTS_HAIKU), usage, clock::now());
        summaries::finish(app, &session, id, &Answer { text, cost_usd: cost.unwrap_or_default() })?;
    }
    summaries::next_job(app, &session)
}

fn reading(limit: &RateLimit) -> Option<Reading> {
    let resets_at = chrono::DateTime::parse_from_rfc3339(limit.resets_at.as_ref()?).ok()?.timestamp_millis();
    Some(Reading { limit: Limit::named(&limit.kind)?, percent: limit.percent_used, resets_at })
}

/// Under the source `auto` the client names a threshold, but on some models does not act on it.
fn compaction(figures: &Measures) -> Option<Compaction> {
    if figures.compacts_itself == Some(false) {
        return Some(Compaction::Off);
    }
    figures.threshold_source.as_deref().filter(|source| *source != "auto").map(|_| Compaction::Early)
}
