//! The command line: one file for each command, with its arguments and its help.

mod advise;
mod archive;
mod autopilot;
mod bridge;
mod chosen;
mod doctor;
mod drains;
mod export;
mod facts;
mod filter;
mod forget;
mod handoff;
mod hook;
mod inspect;
mod install;
mod ledger;
mod log;
mod manual;
mod mcp;
#[cfg(feature = "semantic")]
mod meaning;
mod memory;
mod output;
mod pin;
mod recall;
mod receipts;
mod report;
mod rewrite;
mod savers;
mod search;
mod sessions;
mod simulate;
mod statusline;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::app::{App, Paths, Setup};
use crate::tui;

const EXAMPLES: &str = "\
Examples:
  throughline-top                  Watch every session; press ? for the keys
  throughline-top --demo           Try it on generated sessions
  throughline-top install          Let e and c shrink a running session
  throughline-top evict 3ee1       Evict the session whose id starts with 3ee1
  throughline-top advise           See what you should change, and what it would save";

/// Live context bars for Claude Code sessions, and one key that shrinks a running one without losing anything
#[derive(Parser)]
#[command(name = "throughline-top", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Run on generated sessions in a temporary folder
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    global: Global,
}

/// The flags that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// A Claude Code config folder; repeatable [default: CLAUDE_CONFIG_DIR, else ~/.claude and ~/.config/claude]
    #[arg(long, global = true, value_name = "DIR")]
    claude_dir: Vec<PathBuf>,
    /// Where the store is kept [default: throughline-top under XDG_DATA_HOME]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Append a log for a bug report to this file; it holds no conversation text
    #[arg(long, global = true, value_name = "FILE", env = "THROUGHLINE_LOG", hide_env_values = true)]
    log: Option<std::ffi::OsString>,
}

impl Global {
    fn paths(&self) -> Result<Paths> {
        Paths::resolve(&self.claude_dir, self.data_dir.as_deref())
    }

    fn setup(&self) -> Result<Arc<Setup>> {
        Setup::load(self.paths()?)
    }

    fn app(&self) -> Result<App> {
        App::open(self.setup()?)
    }
}

#[derive(Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Command {
    Sessions(sessions::Args),
    Inspect(inspect::Args),
    Evict(rewrite::Evict),
    Compact(rewrite::Compact),
    Undo(rewrite::Undo),
    Restore(rewrite::Restore),
    Pin(pin::Args),
    Receipts(receipts::Args),
    Recall(recall::Args),
    Search(search::Args),
    #[cfg(feature = "semantic")]
    Meaning(meaning::Args),
    Memory(memory::Args),
    Facts(facts::Args),
    Handoff(handoff::Args),
    Window(window::Args),
    Advise(advise::Args),
    Report(report::Args),
    Ledger(ledger::Args),
    Drains(drains::Args),
    Simulate(simulate::Args),
    Autopilot(autopilot::Args),
    Savers(savers::Args),
    Archive(archive::Args),
    Export(export::Args),
    Forget(forget::Args),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Doctor(doctor::Args),
    Statusline(statusline::Args),
    Mcp(mcp::Args),
    Completions(manual::Completions),
    Man(manual::Man),
    #[command(hide = true)]
    Bridge(bridge::Args),
    #[command(hide = true)]
    Hook(hook::Hook),
    #[command(hide = true)]
    Summarise(hook::Summarise),
    #[command(hide = true)]
    Errand,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(file) = cli.global.log.as_ref().filter(|file| !file.is_empty())
        && let Err(error) = log::start(file.as_ref())
    {
        output::warn(&format!("{error:#}"));
    }
    let command = cli.command.as_ref().map_or("pane", <&str>::from);
    let _process = tracing::info_span!("run", command, pid = std::process::id()).entered();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), os = std::env::consts::OS, "started");
    match run(cli) {
        Err(error) if !output::is_closed_pipe(&error) => {
            log::failure(&error);
            output::warn(&format!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Cli { command, demo, global }: Cli) -> Result<()> {
    let Some(command) = command else {
        return if demo { crate::demo::run() } else { tui::run(global.setup()?, false) };
    };
    anyhow::ensure!(!demo, "--demo runs the terminal interface, and takes no command");
    let global = &global;
    match command {
        Command::Sessions(args) => args.run(global),
        Command::Inspect(args) => args.run(global),
        Command::Evict(args) => args.run(global),
        Command::Compact(args) => args.run(global),
        Command::Undo(args) => args.run(global),
        Command::Restore(args) => args.run(global),
        Command::Pin(args) => args.run(global),
        Command::Receipts(args) => args.run(global),
        Command::Recall(args) => args.run(global),
        Command::Search(args) => args.run(global),
        #[cfg(feature = "semantic")]
        Command::Meaning(args) => args.run(global),
        Command::Memory(args) => args.run(global),
        Command::Facts(args) => args.run(global),
        Command::Handoff(args) => args.run(global),
        Command::Window(args) => args.run(global),
        Command::Advise(args) => args.run(global),
        Command::Report(args) => args.run(global),
        Command::Ledger(args) => args.run(global),
        Command::Drains(args) => args.run(global),
        Command::Simulate(args) => args.run(global),
        Command::Savers(args) => args.run(global),
        Command::Autopilot(args) => args.run(global),
        Command::Archive(args) => args.run(global),
        Command::Export(args) => args.run(global),
        Command::Forget(args) => args.run(global),
        Command::Install(args) => args.run(global),
        Command::Uninstall(args) => args.run(global),
        Command::Doctor(args) => args.run(global),
        Command::Statusline(args) => args.run(global),
        Command::Mcp(args) => args.run(global),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
        Command::Bridge(args) => args.run(global),
        Command::Hook(args) => args.run(global),
        Command::Errand => crate::monitor::run_errand(),
        Command::Summarise(args) => args.run(global),
    }
}
