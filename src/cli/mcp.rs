//! `mcp`

use std::path::PathBuf;

use anyhow::Result;

use super::Global;
use crate::serve::mcp;
use crate::session;

/// Serve the model's search, recall and remember tools over MCP on stdio
#[derive(clap::Args)]
#[command(after_help = "`install` sets this up where it is needed. By hand:
  claude mcp add throughline-top -- throughline-top mcp")]
pub struct Args {
    /// The only project whose memory the model reaches [default: the current folder]
    #[arg(long, value_name = "DIR", env = "CLAUDE_PROJECT_DIR", hide_env_values = true)]
    project: Option<PathBuf>,
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        mcp::serve(global.setup()?, session::project_at(self.project.as_deref())?)
    }
}
