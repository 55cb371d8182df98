//! Checking everything that the product depends on. One failure never hides the other checks.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::app::{App, Paths, Setup};
use crate::claude::install::{self, ClientVersion, Integration, Status};
use crate::claude::refusal::Refusal;
use crate::format;
use crate::index::ingest::{self, Progress};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// It works, with something missing.
    Note,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub found: String,
    pub fix: Option<String>,
}

impl Check {
    fn ok(name: &'static str, found: impl Into<String>) -> Self {
        Self { name, verdict: Verdict::Ok, found: found.into(), fix: None }
    }

    fn note(name: &'static str, found: impl Into<String>, fix: &str) -> Self {
        Self { name, verdict: Verdict::Note, found: found.into(), fix: Some(fix.to_owned()) }
    }

    fn problem(name: &'static str, found: impl Into<String>, fix: &str) -> Self {
        Self { verdict: Verdict::Problem, ..Self::note(name, found, fix) }
    }
}

/// `polls_because` is why file events are not to be had, if they are not.
pub fn examine(
    paths: Paths,
    polls_because: Option<String>,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Vec<Check> {
    let file = paths.config_file.display();
    let setup = Setup::load(paths.clone());
    let mut checks = vec![match &setup {
        Ok(_) if paths.config_file.exists() => Check::ok("config", file.to_string()),
        Ok(_) => Check::ok("config", format!("the defaults; settings would go in {file}")),
        Err(error) => Check::problem("config", format!("{error:#}"), "Correct that, or move the file away."),
    }];
    let mut roots: Vec<&Path> = paths.claude_dirs.iter().map(AsRef::as_ref).collect();
    roots.retain(|root| root.is_dir());
    checks.extend(roots.iter().map(|root| Check::ok("folder", root.display().to_string())));
    if roots.is_empty() {
        let found = format!("there is no {}", paths.describe_claude_dirs());
        checks.push(Check::problem("folder", found, "Start Claude Code once, or name its folder with --claude-dir."));
    }
    let mut refusals = Vec::new();
    let stored = setup.or_else(|_| Setup::new(Default::default(), paths.clone())).and_then(App::open).and_then(|app| {
        checks.push(store(&app)?);
        #[cfg(feature = "semantic")]
        checks.push(crate::search::meaning::status(&app).map_or_else(
            |error| {
                Check::problem("meaning", format!("{error:#}"), "Run `throughline-top meaning on`, or `meaning off`.")
            },
            |status| Check::ok("meaning", status.describe()),
        ));
        for root in &roots {
            refusals.extend(Refusal::expected(&app, root)?);
        }
        transcripts(&app, progress)
    });
    let fix = "Make the data folder writable, with room to spare, or name another with --data-dir. Never delete it: it holds what was evicted.";
    checks.push(stored.unwrap_or_else(|error| Check::problem("store", format!("{error:#}"), fix)));
    checks.push(match polls_because {
        None => Check::ok("watcher", "file events are available"),
        Some(cause) => Check::note(
            "watcher",
            format!("it will poll, because {cause}"),
            "On Linux, raise fs.inotify.max_user_watches and max_user_instances with sysctl.",
        ),
    });
    let version = install::client_version(roots.first().unwrap_or(&paths.client_default.as_path()));
    checks.push(client(version));
    roots.retain(|root| !crate::transcript::is_desktop_tasks(root));
    checks.extend(roots.iter().map(|root| plugin(&paths, root, version)));
    checks.extend(refusals.into_iter().map(live_route));
    checks
}

fn store(app: &App) -> Result<Check> {
    let was_repaired = app.store.repair_index()?;
    if let Some(damage) = app.store.damage()? {
        let fix =
            "Nothing has been deleted. Copy the data folder away, then try `sqlite3 store.db .recover` on the copy.";
        return Ok(Check::problem("store", format!("it is damaged: {damage}"), fix));
    }
    app.store.atomically(|| Ok(()))?;
    let files =
        walkdir::WalkDir::new(&app.paths.data_dir).into_iter().flatten().filter_map(|file| file.metadata().ok());
    let size = humansize::format_size(
        files.filter(|file| file.is_file()).map(|file| file.len()).sum::<u64>(),
        humansize::DECIMAL,
    );
    let repaired = if was_repaired { "; its index was damaged, and has been rebuilt" } else { "" };
    Ok(Check::ok("store", format!("{size} in {}{repaired}", app.paths.data_dir.display())))
}

fn transcripts(app: &App, progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Check> {
    let problems = ingest::refresh(app, progress)?;
    let stamps = app.store.stamps(&app.paths.claude_dirs)?;
    let size = humansize::format_size(stamps.values().map(|stamp| stamp.size).sum::<u64>(), humansize::DECIMAL);
    let found = format!("{}, {size}", format::count(stamps.len(), "file"));
    Ok(match (problems.describe(), stamps.iter().max_by_key(|(_, stamp)| stamp.bad_lines)) {
        (Some(skipped), Some((worst, _))) if problems.unreadable.is_empty() => Check::note(
            "transcripts",
            format!("{found}; {skipped}, most in {worst}"),
            "A crash leaves such lines. All the others count, so there is nothing to do.",
        ),
        (Some(skipped), _) => {
            Check::problem("transcripts", format!("{found}; {skipped}"), "Give your user leave to read it.")
        }
        (None, _) => Check::ok("transcripts", found),
    })
}

fn live_route(refusal: Refusal) -> Check {
    let found = format!("{refusal}, so e and c write a copy and the autopilot does nothing");
    match refusal {
        Refusal::SummaryRan => Check::problem("live", found, refusal.remedy()),
        _ => Check::note("live", found, refusal.remedy()),
    }
}

fn client(version: Option<ClientVersion>) -> Check {
    let upgrade = format!("Upgrade to {} or later to shrink running sessions.", ClientVersion::FIRST_WITH_MODS);
    match version {
        Some(version) if version.has_mods() => Check::ok("client", format!("Claude Code {version}")),
        Some(version) => Check::note(
            "client",
            format!(
                "Claude Code {version} is too old for the plugin to change a running session, so e and c write a copy"
            ),
            &upgrade,
        ),
        None => Check::note(
            "client",
            "`claude` is not on PATH",
            "Watching works without it. Summaries by `claude -p` need it there.",
        ),
    }
}

fn plugin(paths: &Paths, root: &Path, version: Option<ClientVersion>) -> Check {
    let (fix, has_mods) = ("Run `throughline-top install`.", version.map(ClientVersion::has_mods));
    let place = |what: &str| format!("{what} in {}", root.display());
    match install::status(paths, root) {
        Status::Absent => Check::note("plugin", place("not installed") + ", so e and c write a copy", fix),
        Status::Broken { problem } => Check::problem("plugin", problem, fix),
        Status::Installed { integration: Integration::Mod } if has_mods == Some(false) => {
            Check::problem("plugin", place("this client takes only hooks"), fix)
        }
        Status::Installed { integration: Integration::Mod } => Check::ok("plugin", place("installed")),
        Status::Installed { .. } if has_mods == Some(true) => {
            Check::note("plugin", place("hooks are installed") + ", but this client can run the whole plugin", fix)
        }
        Status::Installed { .. } => Check::ok("plugin", place("hooks are installed")),
    }
}
