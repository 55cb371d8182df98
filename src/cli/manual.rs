//! `completions` and `man`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output};

/// Print shell completions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  throughline-top completions fish > ~/.config/fish/completions/throughline-top.fish"
)]
pub struct Completions {
    shell: Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  throughline-top man | man -l -")]
pub struct Man {}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "throughline-top", &mut script);
        output::raw(str::from_utf8(&script)?)
    }
}

impl Man {
    pub fn run(self) -> Result<()> {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        output::raw(str::from_utf8(&page)?)
    }
}
