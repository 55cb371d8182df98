//! The rows of the memory view.

use anyhow::Result;

use crate::actions::history::History;
use crate::app::App;
use crate::context::ItemId;
use crate::format;
use crate::memory::{Author, Fact, PastTurn, Strategy};
use crate::session::Session;
use crate::store::LinkKind;

#[derive(Default)]
pub struct Layers {
    pub facts: Vec<Entry>,
    pub lines: Vec<Entry>,
    pub verbatim: Vec<Entry>,
    pub evicted: Vec<Entry>,
    pub chain: Vec<Entry>,
    pub evicted_tokens: u64,
    pub summary_calls: u64,
    pub summary_usd: f64,
}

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
        let history = History::of(app, session)?;
        let old = history.old(Strategy::Layered, app);
        let mut layers = Self {
            facts: app.store.facts(&session.project)?.into_iter().map(fact).collect(),
            lines: old
                .iter()
                .map(|it| turn(it, it.best_line(), if it.summary.is_some() { "Haiku" } else { "" }))
                .collect(),
            verbatim: history
                .turns
                .iter()
                .filter(|it| !it.rewound)
                .skip(old.len())
                .map(|it| turn(it, &it.line, ""))
                .collect(),
            ..Self::default()
        };
        let links = app.store.ancestry(&session.id)?;
        let mut seen = std::collections::HashSet::new();
        for id in app.store.chain(&session.id)?.into_iter().rev() {
            let (calls, cost) = app.store.summary_spend(Some(&id), 0)?;
            layers.summary_calls += calls;
            layers.summary_usd += cost;
            for item in app.store.items_of(&id)?.into_iter().map(|stored| stored.saved).filter(|it| seen.insert(it.id))
            {
                layers.evicted_tokens += item.tokens;
                let (text, remark) = (item.block.label.clone(), format!("~{}", format::tokens(item.tokens)));
                layers.evicted.push(Entry { link: Link::Item(item.id), turn: Some(item.turn), text, remark });
            }
            let link = links.iter().find(|link| link.child == id);
            let origin = match link.map(|link| link.kind) {
                Some(LinkKind::Copy) => "a slimmed copy",
                Some(LinkKind::Handoff) => "inherited the memory",
                None => "began the work",
            };
            layers.chain.push(Entry {
                turn: Some(link.map_or(0, |link| link.turns_before) + 1),
                text: format!("{}  {origin}", format::short_id(&id)),
                remark: if id == session.id { "this" } else { "" }.to_owned(),
                link: Link::Session(id),
            });
        }
        Ok(layers)
    }
}

fn turn(turn: &PastTurn, text: &str, remark: &str) -> Entry {
    Entry { link: Link::Turn(turn.number), turn: Some(turn.number), text: text.to_owned(), remark: remark.to_owned() }
}

fn fact(fact: Fact) -> Entry {
    let author = match fact.author {
        Author::User => "you",
        Author::Model => "model",
        Author::Summary => "Haiku",
    };
    Entry { link: Link::Fact(fact.id), turn: fact.turn, text: fact.text, remark: author.to_owned() }
}
