//! `ledger`

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use super::{Global, filter, output};
use crate::actions::exchange::{self, Imported};
use crate::app::App;
use crate::format;

const EXAMPLES: &str = "\
Examples:
  throughline-top ledger export --since 30d > requests.jsonl
  ssh server throughline-top ledger export | throughline-top ledger import -
  throughline-top report machine";

/// Export every request's tokens and cost, or merge another machine's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print one line of JSON for each request, with no conversation text
    Export {
        #[command(flatten)]
        filter: filter::Args,
        /// What to call this machine [default: `machine` in the config, else the host name]
        #[arg(long = "as", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        name: Option<String>,
    },
    /// Add the requests in exported files; those that are known count once
    Import {
        /// What `ledger export` wrote, or - for standard input
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        match self.command {
            Command::Export { filter, name } => {
                let (ledger, filter) = filter.resolve(&app)?;
                let name = name.unwrap_or_else(|| app.machine());
                Ok(exchange::export(&app, &ledger, &filter, &name, BufWriter::new(io::stdout().lock()))?)
            }
            Command::Import { files } => {
                // A file may hold this machine's own requests.
                output::refresh(&app)?;
                let mut total = Imported::default();
                for file in &files {
                    let imported = import(&app, file).with_context(|| format!("cannot import {}", file.display()))?;
                    total.added += imported.added;
                    total.known += imported.known;
                    total.unreadable_lines += imported.unreadable_lines;
                }
                global.print(&total, describe)
            }
        }
    }
}

fn import(app: &App, file: &Path) -> Result<Imported> {
    if file == Path::new("-") {
        exchange::import(app, io::stdin().lock())
    } else {
        exchange::import(app, BufReader::new(File::open(file)?))
    }
}

fn describe(imported: &Imported) -> String {
    let added = format::count(imported.added as usize, "request");
    let mut text = format!("Added {added}; {} already known.", imported.known);
    if imported.unreadable_lines > 0 {
        text += &format!(" Skipped {}.", format::count(imported.unreadable_lines as usize, "unreadable line"));
    }
    text
}
