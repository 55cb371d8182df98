//! Answering a query from the index as it is.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use super::genre::{self, Genre};
#[cfg(feature = "semantic")]
use super::meaning;
use super::query::Query;
use super::snippet::snippet;
use super::tokens::{readable, tokenise};
use super::{Hit, Scope, content, update};
use crate::app::App;
use crate::model::{ItemId, Kind};
use crate::store::search::{Index, Indexed, Match, Origin, Within};

const LONGEST_QUERY: usize = 1_000;
/// Scoring is most of a query's time, so of more matches than this only the newest are ranked.
const MOST_SCORED: u32 = 3_000;
/// Of a long question's words, only the rarest count.
const MOST_WORDS: usize = 24;
/// What each further hit in the same session, and in the same turn, keeps of its score.
const SAME_SESSION: f64 = 0.95;
const SAME_TURN: f64 = 0.75;
/// Where every match holds all of the query, each session's best should be seen before another's second.
const BEST_OF_SESSION: f64 = 10.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Ranking {
    /// The words of the query
    #[cfg_attr(not(feature = "semantic"), default)]
    Text,
    /// What the query means, whatever its words
    #[cfg(feature = "semantic")]
    Meaning,
    /// Text, and for a question also meaning, if that is on
    #[cfg(feature = "semantic")]
    #[default]
    Both,
}

/// How to search, beyond what for and where.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Manner {
    pub ranking: Ranking,
    /// None for every kind of text.
    pub genre: Option<Genre>,
}

/// The best `limit` hits, best first. Texts that hold the query as typed come before all others.
pub fn find(app: &App, typed: &str, scope: &Scope, limit: usize) -> Result<Vec<Hit>> {
    find_by(app, typed, scope, limit, Manner::default())
}

pub fn find_by(app: &App, typed: &str, scope: &Scope, limit: usize, manner: Manner) -> Result<Vec<Hit>> {
    ensure!(typed.chars().count() <= LONGEST_QUERY, "a query can have at most {LONGEST_QUERY} characters");
    let query = Query::new(typed);
    if query.is_empty() {
        return Ok(Vec::new());
    }
    let within = scope.resolve(app)?;
    let (ranking, kinds) = (manner.ranking, manner.genre.map_or(&[][..], Genre::kinds));
    Index::with(&app.paths.data_dir, |index, was_damaged| {
        if was_damaged {
            update::catch_up(app, index, &within, &mut |_| ControlFlow::Continue(()))?;
        }
        let mut hits = Hits { app, needles: query.needles(), kinds, limit, seen: HashSet::new(), hits: Vec::new() };
        #[cfg(feature = "semantic")]
        if ranking == Ranking::Meaning {
            hits.extend(meaning::nearest(app, index, typed, &within, limit)?);
            return Ok(hits.hits);
        }
        for expression in query.strict() {
            if !hits.is_full() {
                let matches = index.matches(&expression, &within, kinds, MOST_SCORED)?;
                hits.extend(ranked(index, weigh(matches, &query), &within, limit, BEST_OF_SESSION)?);
            }
        }
        if !hits.is_full() && query.has_several_words() && (query.is_sentence() || hits.hits.is_empty()) {
            let matches = loose_matches(index, &query, &within, kinds)?;
            let by_text = ranked(index, weigh(matches, &query), &within, limit, 1.0)?;
            hits.extend(match ranking {
                // `update` reports a model that cannot be used, and text must work without it.
                #[cfg(feature = "semantic")]
                Ranking::Both if let Ok(by_meaning) = meaning::nearest(app, index, typed, &within, limit) => {
                    meaning::fuse(by_text, by_meaning)
                }
                _ => by_text,
            });
        }
        Ok(hits.hits)
    })
}

/// Ranks texts that are in no index by the words of `about`: their places and scores, best first.
pub fn rank(texts: &[String], about: &str) -> Result<Vec<(usize, f64)>> {
    let words = Query::new(about).loose();
    if words.is_empty() {
        return Ok(Vec::new());
    }
    crate::store::search::rank(texts.iter().map(|text| tokenise(text, true)), &words.join(" OR "))
}

/// Where the words match too much, a text must hold one of the rarest, so that an old one is not lost
/// behind new ones that have only common words.
fn loose_matches(index: &Index, query: &Query, within: &Within, kinds: &[Kind]) -> Result<Vec<Match>> {
    let counted = query.loose().into_iter().map(|word| Ok((index.count_matches(&word, within, MOST_SCORED)?, word)));
    let mut counted = counted.collect::<Result<Vec<_>>>()?;
    counted.retain(|(count, _)| *count > 0);
    counted.sort();
    let (counts, words): (Vec<u32>, Vec<String>) = counted.into_iter().take(MOST_WORDS).unzip();
    let rare = (1..=counts.len()).take_while(|rare| counts[..*rare].iter().sum::<u32>() < MOST_SCORED).count();
    let expression = match rare {
        _ if words.is_empty() => return Ok(Vec::new()),
        _ if rare == 0 || rare == words.len() => words.join(" OR "),
        _ => format!("({}) AND ({})", words[..rare].join(" OR "), words.join(" OR ")),
    };
    index.matches(&expression, within, kinds, MOST_SCORED)
}

fn weigh(mut matches: Vec<Match>, query: &Query) -> Vec<Match> {
    let is_question = query.is_sentence();
    matches.iter_mut().for_each(|found| found.score *= genre::weight(found.kind, is_question));
    matches
}

/// No one place crowds out the rest. Each session's best score is multiplied by `bonus`.
fn ranked(index: &Index, mut matches: Vec<Match>, within: &Within, limit: usize, bonus: f64) -> Result<Vec<Indexed>> {
    matches.sort_by(|first, second| second.score.total_cmp(&first.score));
    let mut scored = Vec::new();
    for Match { id, score, .. } in matches.into_iter().take(limit.saturating_mul(4).max(300)) {
        let found = index.document(id)?.filter(|found| within.holds(&found.source));
        scored.extend(found.map(|found| (score, found)));
    }
    let (mut sessions, mut turns) = (HashMap::<_, f64>::new(), HashMap::new());
    for (score, Indexed { source, document, .. }) in &mut scored {
        let session = sessions.entry(source.session.as_str()).or_insert(bonus);
        let turn = turns.entry((source.session.as_str(), source.agent.as_deref(), document.turn)).or_insert(1.0);
        *score *= *session * *turn;
        (*session, *turn) = (session.min(1.0) * SAME_SESSION, *turn * SAME_TURN);
    }
    scored.sort_by(|first, second| second.0.total_cmp(&first.0));
    Ok(scored.into_iter().map(|(_, found)| found).collect())
}

struct Hits<'a> {
    app: &'a App,
    needles: Vec<&'a str>,
    /// Empty for all.
    kinds: &'a [Kind],
    limit: usize,
    seen: HashSet<(ItemId, String)>,
    hits: Vec<Hit>,
}

impl Hits<'_> {
    fn is_full(&self) -> bool {
        self.hits.len() >= self.limit
    }

    fn title_of(&self, session: &str) -> Option<String> {
        if session.is_empty() {
            return None;
        }
        let files = self.app.store.sessions_starting(&self.app.paths.claude_dirs, session);
        let files = files.inspect_err(|error| tracing::debug!(%error, "cannot look up a hit's session")).ok()?;
        files.into_iter().find(|file| file.session == session).map(|file| file.digest.title)
    }

    /// An item, or a line that a turn repeats, is shown once for a session.
    fn extend(&mut self, ranked: Vec<Indexed>) {
        for found in ranked {
            let is_wanted = self.kinds.is_empty() || self.kinds.contains(&found.document.kind);
            if self.is_full() || !is_wanted || !self.seen.insert((found.document.item, found.source.session.clone())) {
                continue;
            }
            let Some(item) = content::load(self.app, &found) else { continue };
            let (snippet, highlights) = snippet(&readable(&item.block), &self.needles);
            let Indexed { source, document, .. } = found;
            let repeats =
                |hit: &Hit| hit.snippet == snippet && hit.turn == document.turn && hit.session == source.session;
            if !self.hits.iter().any(repeats) {
                self.hits.push(Hit {
                    id: document.item,
                    kind: if source.origin == Origin::Facts { "fact".to_owned() } else { document.kind.name() },
                    title: self.title_of(&source.session),
                    session: source.session,
                    agent: source.agent,
                    project: source.project,
                    turn: document.turn,
                    time: document.time,
                    label: document.label,
                    snippet,
                    highlights,
                });
            }
        }
    }
}
