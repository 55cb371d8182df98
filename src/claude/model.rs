//! Asking Haiku through the user's own client, with `claude -p`.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wait_timeout::ChildExt;

use crate::app::App;
use crate::model::{ItemId, one_line};

/// Set in the environment of our own calls, so that our hooks and plugin ignore them.
pub const OWN_CALL: &str = "THROUGHLINE_TOP_SUMMARY";

/// One call to the summary model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: ItemId,
    pub system: String,
    pub prompt: String,
    pub max_tokens: u32,
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub text: String,
    pub cost_usd: f64,
}

/// The call has no tools, hooks or MCP servers, and leaves no transcript. `root` is the config folder
/// whose account pays for it.
pub fn ask(app: &App, root: &Path, job: &Job) -> Result<Answer> {
    // Files, not pipes: neither side can then block the other.
    let (mut input, mut output) =
        (tempfile::tempfile_in(&app.paths.data_dir)?, tempfile::tempfile_in(&app.paths.data_dir)?);
    input.write_all(job.prompt.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new("claude");
    command
        .args(["-p", "--model", "haiku", "--output-format", "json", "--tools=", "--no-session-persistence"])
        .args(["--strict-mcp-config", "--disable-slash-commands", "--settings", r#"{"disableAllHooks":true}"#])
        .args(["--system-prompt", &job.system])
        .envs([(OWN_CALL, "1"), ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"), ("MAX_THINKING_TOKENS", "0")])
        .env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", job.max_tokens.to_string())
        .env("CLAUDE_CODE_MAX_RETRIES", "1")
        .env_remove("CLAUDECODE")
        .current_dir(&app.paths.data_dir)
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(Stdio::null());
    // Naming the default folder would make the client look for its login elsewhere.
    if root != app.paths.client_default {
        command.env("CLAUDE_CONFIG_DIR", root);
    }
    let mut child = command.spawn().context("cannot run `claude`")?;
    if child.wait_timeout(Duration::from_millis(job.timeout_ms))?.is_none() {
        child.kill().and_then(|()| child.wait())?;
        bail!("`claude -p` gave no answer in {} s", job.timeout_ms / 1000);
    }
    let mut printed = Vec::new();
    output.rewind().and_then(|()| output.read_to_end(&mut printed))?;
    read_answer(&printed)
}

fn read_answer(printed: &[u8]) -> Result<Answer> {
    let printed: Value = serde_json::from_slice(printed).context("`claude -p` printed no result")?;
    // With the `verbose` setting, the result is the last of a list of messages.
    let result = printed.as_array().and_then(|messages| messages.last()).unwrap_or(&printed);
    let text = result["result"].as_str().unwrap_or_default().trim();
    ensure!(result["is_error"] != true && !text.is_empty(), "`claude -p` failed: {}", one_line(text, 120));
    Ok(Answer { text: text.to_owned(), cost_usd: result["total_cost_usd"].as_f64().unwrap_or_default() })
}
