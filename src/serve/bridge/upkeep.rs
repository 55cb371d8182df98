//! What the plugin asks in the background: whether the autopilot acts, and which summary call is due.

use anyhow::Result;

use super::protocol::{Checked, Figures, Finished, RateLimit};
use crate::actions::autopilot;
use crate::actions::live::{self, Client};
use crate::actions::summaries;
use crate::app::App;
use crate::claude::model::{Answer, Job};
use crate::claude::refusal::Refusal;
use crate::context::Compaction;
use crate::model::{ContextId, Usage, clock};
use crate::session::{self, Session, reported};
use crate::spend::{self, Limit, Reading};

/// What "haiku" means to the clients that do not say.
const OLDER_CLIENTS_HAIKU: &str = "claude-haiku-4-5";

pub fn check(client: &Client, context: &ContextId, figures: Option<Figures>) -> Result<Checked> {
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
    let mut checked = Checked { is_watched, ..Checked::default() };
    let Some(indexed) = live::find(app, context)? else { return Ok(checked) };
    if is_watched {
        let check = autopilot::check(app, &indexed, !is_between_turns)?;
        checked.check_at = check.again_at;
        check.action.map_or(Ok(()), |action| live::post(app, &presence.client, context.clone(), action, true))?;
    }
    checked.summarise = is_between_turns && summaries::may_be_due(app, &indexed)?;
    Ok(checked)
}

pub fn next_job(app: &App, session: &str, finished: Option<Finished>) -> Result<Option<Job>> {
    let Some(indexed) = session::find_exact(app, session)? else { return Ok(None) };
    let session = Session::load(app, &indexed)?;
    if let Some(Finished { id, text, model, usage }) = finished {
        let usage = Usage {
            input: usage.input_tokens,
            write_5m: usage.cache_creation_input_tokens,
            write_1h: 0,
            read: usage.cache_read_input_tokens,
            output: usage.output_tokens,
        };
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
fn compaction(figures: &Figures) -> Option<Compaction> {
    if figures.compacts_itself == Some(false) {
        return Some(Compaction::Off);
    }
    figures.threshold_source.as_deref().filter(|source| *source != "auto").map(|_| Compaction::Early)
}
