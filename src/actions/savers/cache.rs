//! The cache saver, for a running client.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Saver, habits, settled};
use crate::actions::spending;
use crate::app::App;
use crate::model::{Charge, Lifetime, Millis, Usage};
use crate::policy::{CachePlan, IdleCache, Renewal};
use crate::replay::{self, Account, Traces};
use crate::spend;
use crate::store::IndexedFile;
use crate::transcript::Spent;

const CHOICE_SETTING: &str = "cache_choice";
const RENEWALS_SETTING: &str = "renewals";

pub const CAUTIONS: &str = "The cache saver sends requests on your account while you are away. How a subscription's \
    quota weighs the five-minute and the one-hour cache is not published, so on a subscription it may not save quota.";

#[derive(Serialize, Deserialize)]
struct Choice {
    chosen: Lifetime,
    /// What the client would have used.
    usual: Lifetime,
}

/// One session's.
#[derive(Default, Serialize, Deserialize)]
struct Renewals {
    cost_usd: f64,
    last: Millis,
    /// Those of the pause that `last` was in.
    in_pause: u32,
    /// The last one found the cache gone.
    has_missed: bool,
}

/// The lifetime to ask for in this session. None leaves it to the client. The first answer holds while the
/// saver is on.
pub fn lifetime(app: &App, session: &str) -> Result<Option<Lifetime>> {
    if !Saver::Cache.is_on(app, session)? {
        return Ok(None);
    }
    if let Some(choice) = settled::<Choice>(app, session, CHOICE_SETTING)? {
        return Ok(Some(choice.chosen));
    }
    let habits = habits(app)?;
    let Some(plan) = habits.cache_plan(Saver::Eviction.is_on(app, session)?) else { return Ok(None) };
    app.store.set_setting(
        session,
        CHOICE_SETTING,
        Some(Choice { chosen: plan.lifetime, usual: habits.usual_lifetime }),
    )?;
    Ok(Some(plan.lifetime))
}

/// What to do about the cache of a session that is sending no request.
pub fn renewal(app: &App, indexed: &IndexedFile, now: Millis) -> Result<Renewal> {
    let digest = &indexed.digest;
    let plan = habits(app)?.cache_plan(Saver::Eviction.is_on(app, &indexed.session)?);
    let clock = spending::cache_clock(app, &indexed.session, digest, digest.usage.context())?;
    let (Some(clock), Some(last_request), Some(plan)) = (clock, digest.last_request, plan) else {
        return Ok(Renewal::GiveUp);
    };
    let renewals = renewals(app, &indexed.session)?;
    let is_same_pause = renewals.last > last_request;
    if !Saver::Cache.is_on(app, &indexed.session)? || (is_same_pause && renewals.has_missed) {
        return Ok(Renewal::GiveUp);
    }
    let plan = CachePlan {
        budget_usd: app.config.cache.budget_usd,
        ..plan.for_lifetime(Lifetime::new(digest.cache_lasts_1h))
    };
    let cache = IdleCache { tokens: clock.tokens, rates: clock.rates };
    let made = if is_same_pause { renewals.in_pause } else { 0 };
    Ok(plan.renewal(&cache, last_request.max(renewals.last), made, now))
}

/// Puts a renewal that was sent at `time` in the ledger. For one that failed, give no usage: like one that
/// missed the cache, it ends the renewals of this pause.
pub fn record_renewal(app: &App, indexed: &IndexedFile, usage: Usage, time: Millis) -> Result<()> {
    let model = indexed.digest.model.clone().context("the session has made no request to renew")?;
    app.store.durably(|| {
        let before = renewals(app, &indexed.session)?;
        let is_same_pause = indexed.digest.last_request.is_none_or(|request| before.last > request);
        let renewals = Renewals {
            cost_usd: before.cost_usd + spend::cost(&app.models, &model, usage, time).unwrap_or(0.0),
            last: time,
            in_pause: 1 + if is_same_pause { before.in_pause } else { 0 },
            has_missed: usage.read * 2 <= usage.context(),
        };
        if usage != Usage::default() {
            let key = uuid::Uuid::new_v4().as_u64_pair().0;
            let charges = vec![Charge { key, time, usage, output_final: true, ..Charge::default() }];
            app.store.add_charges(indexed, &[Spent { model: model.clone(), subagent: false, charges }])?;
        }
        app.store.set_setting(&indexed.session, RENEWALS_SETTING, Some(renewals))
    })
}

/// When a renewal last kept the session's cache alive.
pub fn renewed_at(app: &App, session: &str) -> Result<Option<Millis>> {
    let renewals = app.store.setting::<Renewals>(session, RENEWALS_SETTING)?;
    Ok(renewals.filter(|renewals| !renewals.has_missed).map(|renewals| renewals.last))
}

fn renewals(app: &App, session: &str) -> Result<Renewals> {
    Ok(app.store.setting(session, RENEWALS_SETTING)?.unwrap_or_default())
}

pub(super) fn saved_usd(app: &App, account: &Account, traces: &Traces) -> Result<f64> {
    let renewals_usd = renewals(app, account.session)?.cost_usd;
    let usual = match settled::<Choice>(app, account.session, CHOICE_SETTING)? {
        Some(choice) => Some(choice.usual),
        None if renewals_usd > 0.0 => None,
        None => return Ok(0.0),
    };
    Ok(replay::saved_by_caching(account, traces, usual) - renewals_usd)
}
