//! The tools that the model gets. The plugin and the MCP server are both thin adapters on these.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::actions::facts;
use crate::actions::recall::{self, Turns};
use crate::app::App;
use crate::memory::{Author, PastTurn};
use crate::model::{Content, Kind};
use crate::search::{self, Scope};
use crate::session::{self, Session};
use crate::transcript::Image;

/// The client spills a longer result to a file.
const PAGE_BYTES: usize = 24_000;
const PAGE_HITS: usize = 8;
const MOST_HIT_PAGES: usize = 25;
/// The client gives a plugin's handler ten seconds. The next search goes on with the indexing.
const INDEXING_TIME: Duration = Duration::from_secs(4);

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub input_schema: Value,
}

/// Who is calling. It reaches the memory of `project` alone.
#[derive(Debug, Clone, Copy)]
pub struct Caller<'a> {
    pub session: Option<&'a str>,
    pub project: &'a str,
}

/// Serialises as the content of a tool result: a string, or a list of blocks where there are images.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    pub text: String,
    pub images: Vec<Image>,
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.images.is_empty() {
            return serializer.serialize_str(&self.text);
        }
        let text = json!({"type": "text", "text": self.text});
        serializer.collect_seq([text].into_iter().chain(self.images.iter().map(Image::api_block)))
    }
}

pub fn definitions() -> Vec<Definition> {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    vec![
        Definition {
            name: "recall",
            description: "Get evicted content by id, or whole turns by number (3 or 3-5) or local time (14:00..14:30).",
            input_schema: json!({"type": "object", "properties": {"id": text, "turn": text, "time": text, "session": text, "page": number}}),
        },
        Definition {
            name: "search",
            description: "Search this project's past prompts, replies and tool output, evicted or not. Recall a hit by its id.",
            input_schema: json!({"type": "object", "properties": {"query": text, "page": number}, "required": ["query"]}),
        },
        Definition {
            name: "remember",
            description: "Keep a lasting fact that the user stated: who they are, a decision, a constraint.",
            input_schema: json!({"type": "object", "properties": {"fact": text}, "required": ["fact"]}),
        },
    ]
}

pub fn call(app: &App, caller: Caller, name: &str, input: &Value) -> Result<Reply> {
    // Models write numbers as strings, and the reverse, and fill unused fields with nothing.
    let field = |name: &str| match &input[name] {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let number = field("page").map_or(Ok(1), |page| page.parse()).ok().filter(|page| *page > 0);
    let number: usize = number.ok_or_else(|| anyhow!("pages count from 1"))?;
    match name {
        "recall" => page(&recalled(app, caller, field)?, number),
        "search" => hits(app, caller, &field("query").ok_or_else(|| anyhow!("give a query"))?, number).map(Reply::from),
        "remember" => remember(app, caller, &field("fact").unwrap_or_default()).map(Reply::from),
        _ => bail!("there is no tool named {name}"),
    }
}

fn recalled(app: &App, caller: Caller, field: impl Fn(&str) -> Option<String>) -> Result<Content> {
    if let Some(id) = field("id") {
        let id = id.parse().map_err(anyhow::Error::msg)?;
        return Ok(recall::item(app, id, caller.session, Some(caller.project))?.block.content.clone());
    }
    let turns = field("turn").map(|text| Turns::numbered(&text)).or(field("time").map(|text| Turns::during(&text)));
    let turns = turns.ok_or_else(|| anyhow!("give an id, a turn or a time"))?.map_err(anyhow::Error::msg)?;
    let session = match field("session") {
        Some(prefix) => own_session(app, caller.project, &prefix)?,
        None => caller.session.ok_or_else(|| anyhow!("the calling session is unknown; give one, or an id"))?.to_owned(),
    };
    Ok(Content::text(recall::turns(app, &session, &turns)?.iter().map(PastTurn::whole).collect::<String>()))
}

/// The refusal is the same whether or not another project has such a session.
fn own_session(app: &App, project: &str, prefix: &str) -> Result<String> {
    let is_own = |id: &String| recall::project_of(app, id).is_ok_and(|its| its.as_deref() == Some(project));
    session::find_id(app, prefix).ok().filter(is_own).ok_or_else(|| anyhow!("this project has no such session"))
}

/// A hit takes two lines and its text only one, so no text can pose as a hit of another kind.
fn hits(app: &App, caller: Caller, query: &str, number: usize) -> Result<String> {
    ensure!(number <= MOST_HIT_PAGES, "there is no page {number}; narrow the query");
    let (scope, started) = (Scope::Project(caller.project.to_owned()), Instant::now());
    let mut is_complete = true;
    search::update(app, &scope, |progress| {
        is_complete = started.elapsed() < INDEXING_TIME || progress.done_bytes >= progress.total_bytes;
        if is_complete { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    let hits = search::find(app, query, &scope, number * PAGE_HITS + 1)?;
    let shown = hits.iter().skip((number - 1) * PAGE_HITS).take(PAGE_HITS);
    let mut lines: Vec<String> = shown.map(|hit| format!("{} {}\n> {}", hit.id, hit.describe(), hit.snippet)).collect();
    if lines.is_empty() {
        lines.push(if hits.is_empty() { "No hits." } else { "No more hits." }.to_owned());
    }
    lines.extend((hits.len() > number * PAGE_HITS).then(|| format!("[ask for page {} to go on]", number + 1)));
    lines.extend((!is_complete).then(|| "[the index is still being built; search again for the rest]".to_owned()));
    Ok(lines.join("\n"))
}

fn remember(app: &App, caller: Caller, fact: &str) -> Result<String> {
    let indexed = caller.session.map(|id| session::find_exact(app, id)).transpose()?.flatten();
    let indexed = indexed.ok_or_else(|| anyhow!("not remembered: the user has said nothing in this session"))?;
    let session = Session::load(app, &indexed)?;
    // A subagent may be the caller. Its prompt is a model's, so only what its tools printed counts.
    let subagents: Vec<Session> = session::subagents(app, &indexed)?.iter().flat_map(Session::load_alone).collect();
    let delegated =
        subagents.iter().flat_map(|agent| &agent.conversation.items).filter(|item| item.block.kind == Kind::ToolResult);
    let blocks = session.conversation.items.iter().chain(delegated).map(|item| &*item.block);
    ensure!(
        search::is_users_fact(fact, Author::Model, blocks),
        "not remembered: a fact must be in the user's words, never from tool output"
    );
    facts::add(app, caller.project, fact, Author::Model, Some((&session.id, session.conversation.turn_count())))?;
    Ok("Remembered.".to_owned())
}

/// Pages count from 1. Text that fits one page comes back exactly, and images come with the first.
fn page(content: &Content, number: usize) -> Result<Reply> {
    let text = content.text.as_str();
    let pages = text.len().div_ceil(PAGE_BYTES).max(1);
    ensure!(number <= pages, "there is no page {number}; the last is {pages}");
    let edge = |page: usize| text.floor_char_boundary(page * PAGE_BYTES);
    let part = &text[edge(number - 1)..edge(number)];
    let text = match pages {
        1 => part.to_owned(),
        _ if number == pages => format!("{part}\n[page {number} of {pages}]"),
        _ => format!("{part}\n[page {number} of {pages}; ask for page {} to go on]", number + 1),
    };
    Ok(Reply { text, images: if number == 1 { content.pictures() } else { Vec::new() } })
}
