//! What each screen and key costs, on the session with the largest context and on a 10 MB result.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use throughline_top::actions::{self, Action};
use throughline_top::app::{App, Paths, Setup};
use throughline_top::format;
use throughline_top::memory::Strategy;
use throughline_top::model::clock;
use throughline_top::session::Session;
use throughline_top::store::Route;
use throughline_top::transcript::synthetic::Script;

use crate::headless::Headless;
use crate::print;
use crate::timing::{median, milliseconds};

const MOVES: &str = "j j k PgDn PgUp G g Tab Shift-Tab";

pub fn run(history: &Path, home: &Path) -> Result<()> {
    let app = open(history, &home.join("data"))?;
    let mut screen = Headless::new(&app, clock::now(), 200, 50);
    let sessions = app.store.recent_sessions(&app.paths.claude_dirs, usize::MAX)?;
    let largest = sessions.iter().max_by_key(|it| it.digest.usage.context()).context("the corpus has no session")?;
    let id = largest.session.as_str();
    let session = Session::open(&app, id)?;
    let size = format!(
        "{:.1} MB, {} tokens",
        session.bytes_read() as f64 / 1e6,
        format::tokens(session.conversation.next_tokens())
    );
    print(
        &format!("Opening the largest session ({size})"),
        milliseconds(median(5, || timed(|| Session::open(&app, id)))?),
    );
    for (name, action) in [("an eviction", Action::evict()), ("a compaction", Action::Compact(Strategy::Layered))] {
        let store = || {
            let folder = tempfile::tempdir_in(home)?;
            let app = open(history, folder.path())?;
            timed(|| {
                actions::record(&app, &session, &actions::prepare(&app, &session, &action)?, Route::Live, None, false)
            })
        };
        print(&format!("Planning and storing {name} of it"), milliseconds(median(5, store)?));
    }

    screen.press("f").type_text(id).press("Enter").shows(&["▶"]);
    for (name, enter, keys, leave) in [
        ("list", "s", "s s s s s s s S b", ""),
        ("session", "Enter", "← → Space k Space", ""),
        ("turn", "Enter", "j Enter s s Space k Space", "Esc Esc"),
        ("strategies", "C", "", "Esc"),
        ("memory", "m", "", "Esc"),
        ("spending", "$", "", "Esc"),
        ("drains", "D", "Tab Tab Enter j", "Esc"),
        ("help", "?", "", "Esc"),
    ] {
        time_screen(&mut screen, name, enter, &format!("{MOVES} {keys}"));
        screen.press(leave);
    }
    time_screen(screen.press("Enter"), "search", "/", "e r r o r ↓ PgDn");

    let mut script = Script::new("large", "/work/large", "claude-opus-4-7", clock::now());
    let lines = script
        .prompt("Look")
        .call("Bash", json!({"command": "make"}), &"warning: unused value\n".repeat(480_000))
        .reply("Seen")
        .take();
    let path = script.path_under(home);
    std::fs::create_dir_all(path.with_file_name("")).and_then(|()| std::fs::write(&path, lines))?;
    let mut screen = Headless::new(&open(home, &home.join("data"))?, clock::now(), 200, 50);
    time_screen(
        screen.press("Enter Enter j Enter j"),
        "viewer, 10 MB",
        "Enter",
        &format!("{MOVES} / v a l Enter n N N / z z Enter"),
    );
    screen.shows(&["\"zz\" is not in this text"]);
    Ok(())
}

/// A screen's content is read off the UI thread, so only its keys can make the user wait.
fn time_screen(screen: &mut Headless, name: &str, enter: &str, keys: &str) {
    let started = Instant::now();
    let entering = screen.press(enter).busy;
    let filled = milliseconds(started.elapsed());
    let slowest = keys.split_whitespace().map(|key| screen.press(key).busy).fold(entering, Duration::max);
    print(&format!("The {name} screen"), format!("slowest key {}; filled after {filled}", milliseconds(slowest)));
}

fn open(claude: &Path, data_dir: &Path) -> Result<App> {
    let (client_default, config_file) = (claude.to_owned(), data_dir.join("config.toml"));
    App::open(Setup::load(Paths {
        claude_dirs: vec![claude.to_owned()],
        client_default,
        data_dir: data_dir.to_owned(),
        config_file,
    })?)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let started = Instant::now();
    work().map(|_| started.elapsed())
}
