//! The demo: made-up sessions in a temporary folder, and a stand-in for their clients.

mod story;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;

use crate::actions::facts;
use crate::app::{App, Paths, Setup};
use crate::config::{Config, Summaries};
use crate::memory::Author;
use crate::model::Millis;
use crate::model::clock::{self, DAY, HOUR, MINUTE};
use crate::session::reported::{self, Figures};
use crate::session::{self, Session, State};
use crate::spend::{Limit, Reading};
use crate::transcript::synthetic::Script;
use crate::tui;
use story::{API, BILLING, DOCS, Story};

const PACE: Duration = Duration::from_millis(2_500);

pub fn run() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("throughline-top-demo-").tempdir()?;
    let mut stage = Stage::set(folder.path(), clock::now())?;
    let (setup, (stop, stopped)) = (stage.app.setup.clone(), mpsc::channel::<()>());
    let clients = std::thread::spawn(move || {
        while stopped.recv_timeout(PACE) == Err(RecvTimeoutError::Timeout) && stage.play(clock::now()).is_ok() {}
    });
    let outcome = tui::run(setup, true);
    drop(stop);
    let _ = clients.join();
    outcome
}

/// A running session: its story and episode, its branch, its turns, how long ago it last did anything, and its state.
struct Part(&'static Story, usize, &'static str, usize, Millis, State);

const CAST: [Part; 6] = [
    Part(&API, 0, "main", 34, 0, State::Working),
    Part(&API, 18, "uploads", 12, 2 * MINUTE, State::Waiting),
    Part(&BILLING, 21, "refunds", 6, 3 * MINUTE, State::Working),
    Part(&BILLING, 0, "main", 9, 12 * MINUTE, State::Idle),
    Part(&DOCS, 15, "search", 4, 35 * MINUTE, State::Idle),
    Part(&DOCS, 0, "main", 29, 2 * HOUR, State::Idle),
];

/// Six running sessions, the first of which goes on working, and three weeks of ended ones.
pub struct Stage {
    pub app: App,
    running: Vec<Script>,
    turn: usize,
}

impl Stage {
    pub fn set(folder: &Path, now: Millis) -> Result<Self> {
        let (folder, mut config) = (folder.canonicalize()?, Config::default());
        // The demo must never call a model.
        config.memory.summaries = Summaries::Local;
        let root = folder.join("claude");
        let (data_dir, config_file) = (folder.join("data"), folder.join("config.toml"));
        let paths = Paths { claude_dirs: vec![root.clone()], client_default: root.clone(), data_dir, config_file };
        let app = App::open(Setup::new(config, paths)?)?;
        let mut stage = Self { app, running: Vec::new(), turn: CAST[0].3 };

        for day in (1..=14).chain([16, 17, 19, 20]) {
            let story = [&BILLING, &API, &DOCS][day % 3];
            // Nobody works every day.
            let days_ago = if day % 7 == 4 { day + 1 } else { day } as i64;
            stage.tell(story, day, "main", 5 + day * 7 % 15, now - days_ago * DAY - day as i64 * MINUTE - HOUR)?;
        }
        for Part(story, episode, branch, turns, ago, state) in &CAST {
            let mut script = stage.tell(story, *episode, branch, *turns, now - ago)?;
            if *state == State::Waiting {
                story::ask_permission(&mut script);
                append(&stage.path_of(&script), &script.take())?;
            }
            stage.running.push(script);
        }
        for (number, task) in story::DELEGATED.iter().enumerate() {
            let mut agent = task.script(&stage.running[0], now);
            let path = stage.path_of(&agent).with_extension("").join(format!("subagents/agent-{number}.jsonl"));
            append(&path.with_extension("meta.json"), &Script::agent_note(task.agent_type, task.name))?;
            append(&path, &agent.take())?;
        }
        (0..stage.running.len()).try_for_each(|client| stage.register(client))?;
        for (turn, fact) in story::FACTS {
            facts::add(&stage.app, API.project, fact, Author::User, Some((&stage.running[0].session, turn)))?;
        }
        let reading = |limit, percent, left| Reading { limit, percent, resets_at: now + left };
        let quota = vec![reading(Limit::FiveHour, 41.0, 150 * MINUTE), reading(Limit::SevenDay, 63.0, 84 * HOUR)];
        reported::record(&stage.app, &root, &stage.running[0].session, Figures { quota, ..Figures::default() })?;
        Ok(stage)
    }

    /// Each client moves on to its copy if it has one, and the one at work takes a turn.
    pub fn play(&mut self, now: Millis) -> Result<()> {
        (0..self.running.len()).try_for_each(|client| self.resume(client))?;
        self.turn += 1;
        let path = self.path_of(&self.running[0]);
        let script = &mut self.running[0];
        if script.context > 900_000 {
            script.compact(true, "The flaky test was traced to the token clock.");
        }
        script.time = script.time.max(now);
        API.take_turn(script, self.turn, 1);
        append(&path, &script.take())
    }

    /// As `claude --resume` would.
    pub fn resume(&mut self, client: usize) -> Result<()> {
        let script = &mut self.running[client];
        // Even if it took a turn while the copy was being written, which a real client would not have done.
        let copy = self.app.store.copies_of(&script.session)?.into_iter().next();
        if let Some(newest) = copy.map_or(Ok(None), |copy| session::find_exact(&self.app, &copy.child))? {
            let conversation = Session::load(&self.app, &newest)?.conversation;
            script.leaf = conversation.items.iter().rev().find_map(|item| item.row.as_ref()?.uuid.clone());
            (script.session, script.context, script.cached) =
                (newest.session, conversation.next_tokens(), Script::OVERHEAD);
            self.register(client)?;
        }
        Ok(())
    }

    /// Writes a session that ends at `end`. `episode` tells it from the others of its story.
    fn tell(&self, story: &Story, episode: usize, branch: &str, turns: usize, end: Millis) -> Result<Script> {
        let length = story.script(episode, branch, turns, 0).time;
        let mut script = story.script(episode, branch, turns, end - length);
        append(&self.path_of(&script), &script.take())?;
        Ok(script)
    }

    fn register(&self, client: usize) -> Result<()> {
        let register = self.app.paths.client_default.join("sessions");
        fs::create_dir_all(&register)?;
        // A rename, so that the session is never seen to have ended.
        let draft = register.join("draft");
        let (script, pid) = (&self.running[client], std::process::id());
        let record = match CAST[client].5 {
            State::Waiting => script.waiting_registration(pid),
            state => script.registration(pid, state == State::Working),
        };
        fs::write(&draft, record)?;
        Ok(fs::rename(draft, register.join(format!("{client}.json")))?)
    }

    fn path_of(&self, script: &Script) -> PathBuf {
        script.path_under(&self.app.paths.client_default)
    }
}

fn append(path: &Path, lines: &str) -> Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(OpenOptions::new().create(true).append(true).open(path)?.write_all(lines.as_bytes())?)
}
