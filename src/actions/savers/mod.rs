//! The three savers: their switches, what they learn from history, and what they have saved.

pub mod cache;
mod state;
pub mod tools;

use std::ops::ControlFlow;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use state::{SaverState, states};

use super::spending;
use crate::app::App;
use crate::model::Millis;
use crate::model::clock::{self, DAY};
use crate::replay::{Account, Habits, Traces};
use crate::spend::Filter;

const HABITS_SETTING: &str = "habits";
/// The scope of a setting that holds for every session.
const ALL: &str = "";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Saver {
    /// The autopilot: evict when that pays
    Eviction,
    /// Defer the built-in tools that you seldom call
    Tools,
    /// Choose the cache's lifetime, and renew it in a pause
    Cache,
}

impl Saver {
    fn setting(self) -> &'static str {
        match self {
            Self::Eviction => "autopilot",
            Self::Tools => "lean_tools",
            Self::Cache => "cache_saver",
        }
    }

    /// The nearest choice along the session's copies and hand-offs, or else the one for all sessions.
    pub fn is_on(self, app: &App, session: &str) -> Result<bool> {
        match nearest(app, &app.store.lineage(session)?.sessions(), self.setting())? {
            Some(on) => Ok(on),
            None => self.is_on_for_all(app),
        }
    }

    pub fn is_on_for_all(self, app: &App) -> Result<bool> {
        Ok(app.store.setting(ALL, self.setting())?.unwrap_or(false))
    }

    /// For one session and those that go on with its work. With none it is for all, and takes back every
    /// choice made for a single session, so that off means off.
    pub fn set(self, app: &App, session: Option<&str>, on: bool) -> Result<()> {
        app.store.durably(|| {
            if session.is_none() {
                app.store.clear_settings(self.setting())?;
            }
            app.store.set_setting(session.unwrap_or(ALL), self.setting(), Some(on))
        })
    }

    /// The sessions for which it is set the other way than for all.
    pub fn exceptions(self, app: &App) -> Result<Vec<String>> {
        let for_all = self.is_on_for_all(app)?;
        let choices = app.store.settings::<bool>(self.setting())?.into_iter();
        Ok(choices.filter(|(_, on)| *on != for_all).map(|(session, _)| session).collect())
    }

    fn is_on_anywhere(self, app: &App) -> Result<bool> {
        Ok(app.store.settings::<bool>(self.setting())?.iter().any(|(_, on)| *on))
    }

    /// Net, on `history`. For eviction that includes the user's own.
    pub fn saved_usd(self, app: &App, history: &[(Account, Traces)]) -> Result<f64> {
        let each = |saved: fn(&App, &Account, &Traces) -> Result<f64>| {
            history.iter().try_fold(0.0, |sum, (account, traces)| Ok(sum + saved(app, account, traces)?))
        };
        match self {
            Self::Eviction => Ok(spending::saving(app, None)?.net_usd()),
            Self::Tools => each(tools::saved_usd),
            Self::Cache => each(cache::saved_usd),
        }
    }
}

/// The value that the first of `sessions` to have one has.
fn nearest<T: DeserializeOwned>(app: &App, sessions: &[String], setting: &str) -> Result<Option<T>> {
    sessions.iter().find_map(|session| app.store.setting(session, setting).transpose()).transpose()
}

/// What was settled when a conversation began, which holds in its copies too.
fn settled<T: DeserializeOwned>(app: &App, session: &str, setting: &str) -> Result<Option<T>> {
    nearest(app, &app.store.lineage(session)?.session_and_originals(), setting)
}

#[derive(Serialize, Deserialize)]
struct Learnt {
    time: Millis,
    habits: Habits,
}

/// As last learnt, so that a session's start waits for no transcript.
pub fn habits(app: &App) -> Result<Habits> {
    Ok(app.store.setting::<Learnt>(ALL, HABITS_SETTING)?.map(|learnt| learnt.habits).unwrap_or_default())
}

/// Keeps what `history`, which must be all of it, says of the user's habits.
pub fn learn(app: &App, history: &[(Account, Traces)]) -> Result<()> {
    let mut fresh = Habits::of(history, app.config.cache.budget_usd);
    let known = habits(app)?;
    // What the savers have changed is no longer in new transcripts as it would be without them.
    for (tool, tokens) in known.schema_tokens {
        fresh.schema_tokens.entry(tool).or_insert(tokens);
    }
    if known.cache.is_some() && Saver::Cache.is_on_anywhere(app)? {
        fresh.usual_lifetime = known.usual_lifetime;
    }
    app.store.set_setting(ALL, HABITS_SETTING, Some(Learnt { time: clock::now(), habits: fresh }))
}

/// Does nothing unless a saver that needs habits is on and they are a day old. Then it reads every transcript
/// that has changed, so call it in the background.
pub fn learn_if_stale(app: &App) -> Result<()> {
    let learnt = app.store.setting::<Learnt>(ALL, HABITS_SETTING)?.filter(|learnt| learnt.habits.cache.is_some());
    let is_fresh = learnt.is_some_and(|learnt| clock::now() - learnt.time < DAY);
    if is_fresh || !(Saver::Tools.is_on_anywhere(app)? || Saver::Cache.is_on_anywhere(app)?) {
        return Ok(());
    }
    crate::index::ingest::refresh(app, |_| ControlFlow::Continue(()))?;
    let (ledger, filter) = (spending::ledger(app)?, Filter::default());
    learn(app, &spending::history(app, &ledger, &filter, |_| ControlFlow::Continue(()))?)
}
