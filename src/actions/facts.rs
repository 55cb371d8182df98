//! Adding to a project's long-term memory, and changing it.

use anyhow::{Result, ensure};

use crate::app::App;
use crate::memory::{Author, Fact};
use crate::model::{clock, one_line};

/// `source` is the session and turn that the fact came from. Returns the fact's id.
pub fn add(app: &App, project: &str, text: &str, author: Author, source: Option<(&str, u32)>) -> Result<i64> {
    let (session, turn) = source.map(|(session, turn)| (session.to_owned(), turn)).unzip();
    let fact = Fact { id: 0, text: checked(text)?, author, session, turn, time: clock::now() };
    app.store.durably(|| app.store.add_fact(project, &fact))
}

pub fn edit(app: &App, id: i64, text: &str) -> Result<()> {
    let text = checked(text)?;
    ensure!(app.store.durably(|| app.store.edit_fact(id, &text))?, "there is no fact {id}");
    Ok(())
}

pub fn delete(app: &App, id: i64) -> Result<()> {
    ensure!(app.store.durably(|| app.store.delete_fact(id))?, "there is no fact {id}");
    Ok(())
}

fn checked(text: &str) -> Result<String> {
    let text = one_line(text, Fact::LONGEST + 1);
    ensure!(!text.is_empty(), "a fact cannot be empty");
    ensure!(text.chars().count() <= Fact::LONGEST, "a fact can have at most {} characters", Fact::LONGEST);
    Ok(text)
}
