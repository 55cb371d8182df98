//! The tools that the model gets. The mod and the MCP server are both thin adapters on these.

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use serde_json::{Value, json};

use crate::actions::facts;
use crate::actions::recall::{self, Turns};
use crate::app::App;
use crate::memory::{Author, PastTurn};
use crate::session;

/// The client spills a longer result to a file.
const PAGE_BYTES: usize = 24_000;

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

pub fn definitions() -> Vec<Definition> {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    vec![
        Definition {
            name: "recall",
            description: "Get evicted content by id, or whole turns by number (3 or 3-5) or local time (14:00..14:30).",
            input_schema: json!({"type": "object", "properties": {"id": text, "turn": text, "time": text, "page": number}}),
        },
        Definition {
            name: "remember",
            description: "Keep a lasting fact that the user stated: who they are, a decision, a constraint.",
            input_schema: json!({"type": "object", "properties": {"fact": text}, "required": ["fact"]}),
        },
    ]
}

pub fn call(app: &App, caller: Caller, name: &str, input: &Value) -> Result<String> {
    match name {
        "recall" => page(&recalled(app, caller, input)?, input["page"].as_u64().unwrap_or(1)),
        "remember" => remember(app, caller, input["fact"].as_str().unwrap_or_default()),
        _ => bail!("there is no tool named {name}"),
    }
}

fn recalled(app: &App, caller: Caller, input: &Value) -> Result<String> {
    let field =
        |name: &str| input[name].as_str().map(str::to_owned).or(input[name].as_u64().map(|number| number.to_string()));
    if let Some(id) = field("id") {
        let id = id.trim().parse().map_err(anyhow::Error::msg)?;
        return Ok(recall::item(app, id, caller.session, Some(caller.project))?.block.text().to_owned());
    }
    let turns = field("turn").map(|text| Turns::numbered(&text)).or(field("time").map(|text| Turns::during(&text)));
    let turns = turns.ok_or_else(|| anyhow!("give an id, a turn or a time"))?.map_err(anyhow::Error::msg)?;
    let session = caller.session.ok_or_else(|| anyhow!("the calling session is unknown; recall by id"))?;
    Ok(recall::turns(app, session, &turns)?.iter().map(PastTurn::whole).collect())
}

fn remember(app: &App, caller: Caller, fact: &str) -> Result<String> {
    let indexed = caller.session.map(|id| session::find_exact(app, id)).transpose()?.flatten();
    let session = indexed.map(|indexed| session::Session::load(app, &indexed)).transpose()?;
    let source = session.as_ref().map(|session| (session.id.as_str(), session.conversation.turn_count()));
    facts::add(app, caller.project, fact, Author::Model, source)?;
    Ok("Remembered.".to_owned())
}

/// Pages count from 1. Text that fits one page comes back exactly.
fn page(text: &str, number: u64) -> Result<String> {
    let pages = text.len().div_ceil(PAGE_BYTES).max(1) as u64;
    if !(1..=pages).contains(&number) {
        bail!("there is no page {number}; the last is {pages}");
    }
    let edge = |page: u64| text.floor_char_boundary(page as usize * PAGE_BYTES);
    let part = &text[edge(number - 1)..edge(number)];
    Ok(match pages {
        1 => part.to_owned(),
        _ if number == pages => format!("{part}\n[page {number} of {pages}]"),
        _ => format!("{part}\n[page {number} of {pages}; ask for page {} to go on]", number + 1),
    })
}
