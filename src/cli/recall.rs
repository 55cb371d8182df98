//! `recall`

use std::io::IsTerminal;

use anyhow::Result;
use serde_json::{Value, json};

use super::chosen::Chosen;
use super::{Global, output};
use crate::actions::recall::{self, Turns};
use crate::app::App;
use crate::memory::{PastTurn, Saved};
use crate::session;

/// Print an item byte for byte, or whole turns by number or time
#[derive(clap::Args)]
#[command(after_help = "Examples:
  throughline-top recall 5f0c2a91be47
  throughline-top recall 3ee1 --turn 12-15
  throughline-top recall 3ee1 --time \"2027-01-31 14:00..2027-01-31 15:00\"")]
pub struct Args {
    /// An item's id; with --turn or --time, a session [default: the newest in this folder's project]
    #[arg(required_unless_present_any = ["turn", "time"])]
    id: Option<String>,
    /// The session to look in
    #[arg(long)]
    session: Option<String>,
    /// A turn, or a range such as 12-15
    #[arg(long, value_parser = Turns::numbered, conflicts_with = "time")]
    turn: Option<Turns>,
    /// A local day or minute, or a range such as 14:00..14:30
    #[arg(long, value_parser = Turns::during)]
    time: Option<Turns>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = App::open_to_read(global.setup()?)?;
        let Some(wanted) = self.turn.or(self.time) else {
            let id = self.id.unwrap_or_default().parse().map_err(anyhow::Error::msg)?;
            let session = self.session.map(|prefix| session::find_id(&app, &prefix)).transpose()?;
            let item = recall::item(&app, id, session.as_deref(), None)?;
            return print(global, &item_json(&item), item.block.content.whole());
        };
        let session = match self.session.or(self.id) {
            Some(prefix) => session::find_id(&app, &prefix)?,
            None => Chosen { session: None }.to_read(&app)?,
        };
        let turns = recall::turns(&app, &session, &wanted)?;
        let as_json = |turn: &PastTurn| json!({"turn": turn.number, "time": turn.time, "items": turn.items.iter().map(item_json).collect::<Value>()});
        print(global, &turns.iter().map(as_json).collect(), &turns.iter().map(PastTurn::whole).collect::<String>())
    }
}

fn item_json(item: &Saved) -> Value {
    let block = &item.block;
    json!({"id": item.id, "kind": block.kind, "label": block.label, "turn": item.turn, "tool_use_id": block.tool_use_id(), "content": block.content.whole()})
}

/// A pipe or file gets the exact bytes; a terminal must not obey them.
fn print(global: &Global, json: &Value, text: &str) -> Result<()> {
    if global.json || std::io::stdout().is_terminal() {
        global.print(json, |_| text.to_owned())
    } else {
        output::raw(text)
    }
}
