//! How often a question finds the turn that it is about.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use throughline_top::app::App;
use throughline_top::search::{self, Ranking, Scope};

use crate::{row, times};

#[derive(Deserialize)]
struct Labelled {
    question: String,
    session: String,
    turn: u32,
}

/// Searches everything, and counts a question as answered if one of the first five hits is right.
pub fn measure(app: &App, file: &Path, rankings: &[Ranking]) -> Result<()> {
    let read =
        || anyhow::Ok(std::fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?);
    let questions: Vec<Labelled> = read().with_context(|| format!("cannot read {}", file.display()))?;
    for ranking in rankings {
        let name = format!("{}, {ranking:?}", file.file_stem().unwrap_or_default().display());
        let (mut sessions, mut turns) = (0, 0);
        times(&name, &questions, |Labelled { question, session, turn }| {
            let mut hits = search::find_by(
                app,
                question,
                &Scope::Everything,
                5,
                search::Manner { ranking: *ranking, genre: None },
            )?;
            hits.retain(|hit| hit.session == *session);
            sessions += u32::from(!hits.is_empty());
            turns += u32::from(hits.iter().any(|hit| hit.agent.is_none() && hit.turn == *turn));
            Ok(())
        })?;
        let [sessions, turns] = [sessions, turns].map(|found| f64::from(found) / questions.len() as f64);
        row(&format!("{name}: recall@5 of the session, of the turn"), format!("{sessions:.3}, {turns:.3}"));
    }
    Ok(())
}
