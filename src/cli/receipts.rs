//! `receipts`

use anyhow::Result;

use super::chosen::Chosen;
use super::{Global, output};
use crate::session::{self, Session};
use crate::store::Receipt;
use crate::{actions, format};

/// List a session's evictions, compactions and undos, with the predicted and the measured saving
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top receipts 3ee1")]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// List those of one of its subagents: the start of that one's id
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let mut indexed = actions::target(&app, session::find(&app, &self.session.to_read(&app)?)?)?;
        if let Some(prefix) = &self.agent {
            indexed = session::subagent(&app, &indexed, prefix)?;
        }
        let session = Session::load(&app, &indexed)?;
        global.print(&actions::receipts(&app, &session)?, |receipts| match receipts.as_slice() {
            [] => "This session's context has not been changed.".to_owned(),
            receipts => output::table(
                &["TIME", "ACTION", "ROUTE", "STATE", ">ITEMS", ">PREDICTED", ">MEASURED"],
                receipts.iter().map(row),
            ),
        })
    }
}

fn row(receipt: &Receipt) -> Vec<String> {
    let change =
        |saving: i64| format!("{}{}", if saving < 0 { '+' } else { '-' }, format::tokens(saving.unsigned_abs()));
    vec![
        format::local_time(receipt.time),
        receipt.verb.to_string() + if receipt.automatic { " (autopilot)" } else { "" },
        receipt.route.to_string(),
        receipt.state.to_string(),
        receipt.items.len().to_string(),
        format!("~{}", change(receipt.tokens_before as i64 - receipt.tokens_after as i64)),
        receipt.measured_saving.map_or_else(|| "not yet".to_owned(), change),
    ]
}
