//! `facts`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Global, output};
use crate::actions::facts;
use crate::memory::{Author, Fact};
use crate::{format, session};

/// List or change a project's facts, which every compaction and hand-off carries
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top facts
  throughline-top facts add \"We deploy with Nix, never Docker\"
  throughline-top facts delete 3")]
pub struct Args {
    #[command(subcommand)]
    change: Option<Change>,
    /// The project's folder [default: the project at or above the current one]
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Add a fact
    Add { text: String },
    /// Reword a fact
    Edit { id: i64, text: String },
    /// Delete a fact
    Delete { id: i64 },
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let around = if self.project.is_none() {
            output::refresh(&app).and_then(|()| session::project_here(&app))?
        } else {
            None
        };
        let project = around.unwrap_or(session::project_at(self.project.as_deref())?);
        if let Some(Change::Edit { id, .. } | Change::Delete { id }) = self.change {
            ensure!(app.store.facts(&project)?.iter().any(|fact| fact.id == id), "{project} has no fact {id}");
        }
        match self.change {
            Some(Change::Add { text }) => facts::add(&app, &project, &text, Author::User, None).map(drop)?,
            Some(Change::Edit { id, text }) => facts::edit(&app, id, &text)?,
            Some(Change::Delete { id }) => facts::delete(&app, id)?,
            None => {}
        }
        global.print(&app.store.facts(&project)?, |facts| match facts.as_slice() {
            [] => format!("No facts for {project}."),
            facts => output::table(&[">ID", "BY", "SOURCE", &format!("FACTS OF {project}")], facts.iter().map(row)),
        })
    }
}

fn row(fact: &Fact) -> Vec<String> {
    let source = fact
        .session
        .as_ref()
        .zip(fact.turn)
        .map(|(session, turn)| format!("{} turn {turn}", format::short_id(session)));
    vec![fact.id.to_string(), fact.author.to_string(), source.unwrap_or_default(), fact.text.clone()]
}
