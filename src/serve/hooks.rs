//! Settings hooks, for clients without mods: the hand-off after `/clear`, and the summary calls.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::actions::handoff::{self, Cleared, Heir};
use crate::actions::summaries;
use crate::app::App;
use crate::session;
use crate::transcript::{Checkout, is_safe_id, process_start};

/// The client replaces longer output with a preview.
const OUTPUT_CHARACTERS: usize = 10_000;
const CLEARED: &str = "cleared";

#[derive(Debug, Deserialize)]
pub struct Event {
    hook_event_name: String,
    session_id: String,
    #[serde(default)]
    cwd: String,
    reason: Option<String>,
}

/// Returns what to print for the client. `client` is its process id: no event names the session that a
/// new one follows, but both belong to one process.
pub fn handle(app: &App, event: &Event, client: u32) -> Result<Option<Value>> {
    ensure!(is_safe_id(&event.session_id), "the hook was given no valid session id");
    // The start time tells this client from a dead one that had its process id.
    let scope = format!("client {client} {}", process_start(client).unwrap_or_default());
    match event.hook_event_name.as_str() {
        "SessionEnd" if event.reason.as_deref() == Some("clear") => {
            app.store.set_setting(&scope, CLEARED, Some(&event.session_id)).map(|()| None)
        }
        "SessionEnd" => take_cleared(app, &scope).map(|_| None),
        "UserPromptSubmit" => hand_over(app, event, take_cleared(app, &scope)?.as_deref()),
        "Stop" => start_summaries(app, &event.session_id).map(|()| None),
        _ => Ok(None),
    }
}

/// Reads before it writes, so that the usual event never waits for the store's lock.
fn take_cleared(app: &App, scope: &str) -> Result<Option<String>> {
    let cleared = app.store.setting(scope, CLEARED)?;
    if cleared.is_some() {
        app.store.set_setting::<String>(scope, CLEARED, None)?;
    }
    Ok(cleared)
}

fn hand_over(app: &App, event: &Event, cleared: Option<&str>) -> Result<Option<Value>> {
    let project = Checkout::of(&event.cwd).project;
    let heir = Heir {
        session: &event.session_id,
        project: &project,
        cleared: cleared.map(|session| Cleared { session, last_row: None }),
        interactive: has_a_user(),
        limit: Some(OUTPUT_CHARACTERS),
    };
    Ok(handoff::claim(app, heir)?.map(|handoff| {
        let output = json!({"hookEventName": event.hook_event_name, "additionalContext": handoff.note});
        json!({"systemMessage": handoff.notice, "hookSpecificOutput": output})
    }))
}

/// Whether a person works in the client that started this process, at a terminal or in an editor. `claude -p`
/// and the SDKs name themselves `sdk-cli`, `sdk-ts` and `sdk-py`.
pub fn has_a_user() -> bool {
    !std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entrypoint| entrypoint.starts_with("sdk-"))
}

/// The calls run in a process of their own, so that the client does not wait for them.
fn start_summaries(app: &App, session: &str) -> Result<()> {
    // A busy store only puts the calls off until the next turn.
    app.store.never_wait()?;
    let Ok(Some(mut indexed)) = session::find_exact(app, session) else { return Ok(()) };
    // The turn that has just ended may not be in the transcript yet.
    indexed.digest.turns += 1;
    if !summaries::may_be_due(app, &indexed)? {
        return Ok(());
    }
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("--claude-dir")
        .arg(&indexed.file.root)
        .arg("--data-dir")
        .arg(&app.paths.data_dir)
        .args(["summarise", session]);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
        .context("cannot start the summary calls")
}
