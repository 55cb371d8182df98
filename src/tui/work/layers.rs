//! The rows of the memory view.

use anyhow::Result;

use crate::actions::overview::{Line, Overview};
use crate::app::App;
use crate::format;
use crate::memory::{Author, Fact};
use crate::model::ItemId;
use crate::session::Session;
use crate::store::{LinkKind, Listed};

pub struct Layers {
    pub facts: Vec<Entry>,
    pub lines: Vec<Entry>,
    pub verbatim: Vec<Entry>,
    pub evicted: Vec<Entry>,
    pub lineage: Vec<Entry>,
    pub evicted_tokens: u64,
    pub summary_calls: u64,
    pub summary_usd: f64,
}

#[derive(Clone)]
pub struct Entry {
    pub link: Link,
    /// The turn that it came from.
    pub turn: Option<u32>,
    pub text: String,
    pub remark: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    Fact(i64),
    Turn(u32),
    Item(ItemId),
    Session(String),
}

impl Layers {
    pub fn of(app: &App, session: &Session) -> Result<Self> {
        let (overview, links) = (Overview::of(app, session)?, app.store.lineage(&session.id)?.links);
        let item = |item: Listed| {
            let remark = format!("~{}", format::tokens(item.tokens));
            Entry { link: Link::Item(item.id), turn: Some(item.turn), text: item.label, remark }
        };
        let step = |id: String| {
            let link = links.iter().find(|link| link.child == id);
            let origin = match link.map(|link| link.kind) {
                Some(LinkKind::Copy) => "a slimmed copy",
                Some(LinkKind::Handoff) => "inherited the memory",
                Some(LinkKind::Fork) => "a fork",
                None => "began the work",
            };
            Entry {
                turn: Some(link.map_or(0, |link| link.turns_before) + 1),
                text: format!("{}  {origin}", format::short_id(&id)),
                remark: if id == session.id { "this" } else { "" }.to_owned(),
                link: Link::Session(id),
            }
        };
        Ok(Self {
            facts: overview.facts.into_iter().map(fact).collect(),
            lines: overview.lines.into_iter().map(turn).collect(),
            verbatim: overview.verbatim.into_iter().map(turn).collect(),
            evicted: overview.stored.into_iter().map(item).collect(),
            lineage: overview.lineage.into_iter().rev().map(step).collect(),
            evicted_tokens: overview.stored_tokens,
            summary_calls: overview.summary_calls,
            summary_usd: overview.summary_cost_usd,
        })
    }
}

fn turn(Line { turn, text, by_model }: Line) -> Entry {
    Entry { link: Link::Turn(turn), turn: Some(turn), text, remark: if by_model { "Haiku" } else { "" }.to_owned() }
}

fn fact(fact: Fact) -> Entry {
    let author = match fact.author {
        Author::User => "you",
        Author::Model => "model",
        Author::Summary => "Haiku",
    };
    Entry { link: Link::Fact(fact.id), turn: fact.turn, text: fact.text, remark: author.to_owned() }
}
