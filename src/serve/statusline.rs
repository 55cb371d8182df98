//! The client's status line: what it tells us, and what we have to show in it.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::actions::spending;
use crate::app::{App, real_path};
use crate::context::{Tokens, Window};
use crate::index::ingest;
use crate::session::reported::{self, Figures, FolderQuota};
use crate::session::{Clients, Session, Summary};
use crate::spend::{CacheClock, Limit, Reading};
use crate::transcript::{TranscriptFile, is_safe_id};

pub struct StatusLine {
    /// None before the session's first prompt.
    pub context: Option<(Tokens, Window)>,
    pub cache: Option<CacheClock>,
    pub quota: FolderQuota,
}

/// Keeps the window and the quota in `input`. It reads only the new bytes of the one transcript, unless
/// those cannot tell the size of the context.
pub fn read(app: &App, input: &Value) -> Result<StatusLine> {
    let session =
        input["session_id"].as_str().filter(|id| is_safe_id(id)).context("the status names no valid session")?;
    let path = input["transcript_path"].as_str().and_then(|path| real_path(Path::new(path)).ok()).unwrap_or_default();
    let file = app.paths.claude_dirs.iter().find_map(|root| TranscriptFile::at(root, &path));
    let root = file
        .as_ref()
        .map(|file| &file.root)
        .or(app.paths.claude_dirs.first())
        .context("there is no Claude Code folder")?;
    let reading = |limit: Limit| {
        let given = &input["rate_limits"][limit.to_string()];
        Some(Reading {
            limit,
            percent: given["used_percentage"].as_f64()?,
            resets_at: (given["resets_at"].as_f64()? * 1e3) as i64,
        })
    };
    let figures = Figures {
        model: input["model"]["id"].as_str().map(str::to_owned),
        window: input["context_window"]["context_window_size"].as_u64(),
        quota: Limit::ALL.into_iter().filter_map(reading).collect(),
        ..Figures::default()
    };
    // The client must not wait for a busy store, and will report again.
    app.store.never_wait()?;
    if let Err(error) = reported::record(app, root, session, figures) {
        tracing::debug!(%error, "the status line's figures were not kept");
    }
    let mut status = StatusLine { context: None, cache: None, quota: reported::quota(app, root)? };
    let Some(file) = &file else { return Ok(status) };
    let known = || Ok(app.store.file(&file.path)?.map(|(indexed, _)| indexed));
    if let Some(indexed) = ingest::refresh_file(app, file).or_else(|_| -> Result<_> { known() })? {
        let mut summary = Summary::new(app, indexed, &Clients::default())?;
        let mut tokens = Tokens::Measured(summary.context_tokens());
        if summary.digest.size_is_unknown {
            summary.next_tokens = estimate(app, &summary)?;
            tokens = Tokens::Estimated(summary.next_tokens);
        }
        status.context = Some((tokens, summary.window));
        status.cache = spending::cache_clock(app, session, &summary.digest, summary.next_tokens)?;
    }
    Ok(status)
}

/// The conversation is loaded once for each length of its transcript, though the client asks far more often.
fn estimate(app: &App, summary: &Summary) -> Result<u64> {
    const SETTING: &str = "estimate";
    let length = summary.indexed.digest.cursor.offset;
    let known: Option<(u64, u64)> = app.store.setting(summary.id(), SETTING)?;
    if let Some((_, tokens)) = known.filter(|(known_length, _)| *known_length == length) {
        return Ok(tokens);
    }
    let tokens = Session::load(app, &summary.indexed)?.conversation.next_tokens();
    if let Err(error) = app.store.set_setting(summary.id(), SETTING, Some((length, tokens))) {
        tracing::debug!(%error, "the status line's estimate was not kept");
    }
    Ok(tokens)
}
