//! The summary calls: which are due, their bounds, and keeping their answers.

use std::time::Duration;

use anyhow::Result;

use super::history::History;
use crate::app::App;
use crate::claude::model::{self, Answer, Job};
use crate::config::Summaries;
use crate::memory::{Author, PastTurn, Strategy, prompts};
use crate::model::ItemId;
use crate::model::clock::{self, HOUR};
use crate::search;
use crate::session::Session;
use crate::store::IndexedFile;

/// A shorter session never causes a call, however few turns the user keeps verbatim.
const FEWEST_TURNS: u32 = 21;
const CALLS_AN_HOUR: u64 = 60;
/// After this many unanswered calls in an hour, a session asks no more until they have aged.
const FAILURES_AN_HOUR: u64 = 3;
const LINE_TIMEOUT: Duration = Duration::from_secs(30);
const ROLLING_TIMEOUT: Duration = Duration::from_secs(60);

fn job(id: ItemId, prompt: String, max_tokens: u32, timeout: Duration) -> Job {
    Job { id, system: prompts::SYSTEM.to_owned(), prompt, max_tokens, timeout_ms: timeout.as_millis() as u64 }
}

/// Whether [`next_job`] could have one. Cheap: it loads no conversation.
pub fn may_be_due(app: &App, session: &IndexedFile) -> Result<bool> {
    let inherited = app.store.lineage(&session.session)?.turns_before();
    may_ask(app, &session.session, inherited + session.digest.turns)
}

fn may_ask(app: &App, session: &str, turns: u32) -> Result<bool> {
    let since = clock::now() - HOUR;
    Ok(app.config.memory.summaries == Summaries::Model
        && turns >= FEWEST_TURNS
        && app.store.summary_spend(None, since)?.0 < CALLS_AN_HOUR
        && app.store.unanswered_summaries(session, since)? < FAILURES_AN_HOUR)
}

/// Claims the newest old turn that no model has been asked about. Pass its answer to [`finish`].
pub fn next_job(app: &App, session: &Session) -> Result<Option<Job>> {
    if !may_ask(app, &session.id, session.conversation.turn_count())? {
        return Ok(None);
    }
    let mut history = History::of(app, session)?;
    let old = history.old(Strategy::Layered, app);
    let asked = app.store.summaries(&old.iter().map(|turn| turn.key).collect::<Vec<_>>(), false)?;
    let Some(number) = old.iter().rfind(|turn| !asked.contains_key(&turn.key)).map(|turn| turn.number) else {
        return Ok(None);
    };
    let Some(turn) = history.load(app, |turn| turn.number == number)?.pop() else { return Ok(None) };
    let claimed = app.store.claim_summary(&session.id, &turn, false, clock::now())?;
    Ok(claimed.then(|| job(turn.key, prompts::for_line(&turn), 200, LINE_TIMEOUT)))
}

/// Keeps the line and the facts in the answer to job `id`. A failed job needs no call: its turn keeps the
/// line that is made on the spot.
pub fn finish(app: &App, session: &Session, id: ItemId, answer: &Answer) -> Result<()> {
    let Some(turn) = History::of(app, session)?.load(app, |turn| turn.key == id)?.pop() else { return Ok(()) };
    let (line, facts) = prompts::read_line(&answer.text);
    app.store.finish_summary(id, false, line.as_deref(), answer.cost_usd)?;
    let add = |fact: &String| {
        super::facts::add(app, &session.project, fact, Author::Summary, Some((&session.id, turn.number)))
    };
    let is_users =
        |fact: &&String| search::is_users_fact(fact, Author::Summary, turn.items.iter().map(|item| &*item.block));
    facts.iter().filter(is_users).try_for_each(|fact| add(fact).map(drop))
}

/// Writes the lines that are due through `claude -p`, for a client without the plugin.
pub fn catch_up(app: &App, session: &Session) -> Result<()> {
    while let Some(job) = next_job(app, session)? {
        finish(app, session, job.id, &model::ask(app, &session.file.root, &job)?)?;
    }
    Ok(())
}

pub enum Rolling {
    /// The summary, and the last turn that it covers.
    Written(u32, String),
    /// The newest attempt got no answer.
    Failed,
    Missing,
}

pub fn rolling(app: &App, old: &[&PastTurn]) -> Result<Rolling> {
    let mut stored = app.store.summaries(&old.iter().map(|turn| turn.key).collect::<Vec<_>>(), true)?;
    Ok(match old.iter().rev().find_map(|turn| Some((turn.number, stored.remove(&turn.key)?))) {
        Some((turn, Some(text))) => Rolling::Written(turn, text),
        Some((_, None)) => Rolling::Failed,
        None => Rolling::Missing,
    })
}

/// Brings the rolling summary up to the turns that `strategy` keeps verbatim. Returns why it could not.
pub fn roll(app: &App, session: &Session, strategy: Strategy) -> Result<Option<String>> {
    if app.config.memory.summaries == Summaries::Local {
        return Ok(Some("summaries are set to local".to_owned()));
    }
    let mut history = History::of(app, session)?;
    let old = history.old(strategy, app);
    let stored = app.store.summaries(&old.iter().map(|turn| turn.key).collect::<Vec<_>>(), true)?;
    let so_far = old.iter().rev().find_map(|turn| Some((turn.number, stored.get(&turn.key)?.clone()?)));
    let (covered, so_far) = so_far.unwrap_or_default();
    let until = old.last().map_or(0, |turn| turn.number);
    let turns = history.load(app, |turn| (covered + 1..=until).contains(&turn.number) && !turn.rewound)?;
    let Some(last) = turns.last() else { return Ok(None) };

    let ask = |prompt: String| -> Result<Result<String>> {
        app.store.claim_summary(&session.id, last, true, clock::now())?;
        let answer = model::ask(app, &session.file.root, &job(last.key, prompt, 1_000, ROLLING_TIMEOUT));
        app.store.finish_summary(last.key, true, None, answer.as_ref().map_or(0.0, |answer| answer.cost_usd))?;
        Ok(answer.map(|answer| answer.text))
    };
    let mut summary = ask(prompts::for_rolling(&turns))?.map(|part| format!("{so_far}\n\n{part}").trim().to_owned());
    if let Ok(long) = &summary
        && session.conversation.estimator.prose(long) > prompts::ROLLING_TOKENS
    {
        summary = ask(prompts::for_shortening(long))?;
    }
    app.store.finish_summary(last.key, true, summary.as_deref().ok(), 0.0)?;
    Ok(summary.err().map(|error| format!("{error:#}")))
}
