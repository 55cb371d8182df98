//! What the mod asks between turns: whether the autopilot acts, and which summary call is due.

use anyhow::Result;

use super::protocol::{Checked, Figures, Finished, RateLimit, Request};
use crate::actions::autopilot;
use crate::actions::summaries::{self, Job};
use crate::app::App;
use crate::claude::model::Answer;
use crate::model::{Usage, clock};
use crate::session::{self, Session, reported};
use crate::spend::{self, Limit, Reading};

/// What "haiku" means to the clients that do not say.
const OLDER_CLIENTS_HAIKU: &str = "claude-haiku-4-5";

pub fn check(app: &App, session: &str, figures: Figures) -> Result<Checked> {
    let reported = reported::Figures {
        model: figures.model,
        window: Some(figures.window),
        compacts_at: figures.threshold,
        cache_expires_at: figures.cache_expires_at,
        quota: figures.rate_limits.iter().filter_map(reading).collect(),
    };
    // The mod's command line names its own config folder alone.
    if let Some(root) = app.paths.claude_dirs.first() {
        reported::record(app, root, session, reported)?;
    }
    let Some(indexed) = session::find_exact(app, session)? else { return Ok(Checked::default()) };
    let check = autopilot::check(app, &indexed)?;
    Ok(Checked {
        request: check.action.map(|action| Request::new(session, action, true)),
        check_at: check.again_at,
        summarise: summaries::may_be_due(app, &indexed)?,
    })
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
