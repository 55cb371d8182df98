//! A scratch home and project with a mock API of their own. Programs inherit no environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::api::Api;
use super::process::{self, Output};
use super::request::Request;
use crate::terminal::Terminal;

pub const DEFAULT_CLIENT: &str = "2.1.358";
pub const OLDEST_WITH_MODS: &str = "2.1.287";
pub const WITHOUT_MODS: &str = "2.1.240";

/// The client knows an approved key by its last 20 characters.
const PLACEHOLDER_KEY: &str = "placeholder-mock-key";

pub struct World {
    pub api: Api,
    pub home: PathBuf,
    /// `CLAUDE_CONFIG_DIR`.
    pub config: PathBuf,
    /// Where every program starts.
    pub project: PathBuf,
    /// First on `PATH`, with links named `claude` and `throughline-top`.
    pub bin: PathBuf,
    env: BTreeMap<String, OsString>,
    root: TempDir,
}

impl World {
    /// With the client named by `THROUGHLINE_CLIENT_VERSION`, or else [`DEFAULT_CLIENT`].
    pub fn new() -> Self {
        Self::with_client(env::var("THROUGHLINE_CLIENT_VERSION").as_deref().unwrap_or(DEFAULT_CLIENT))
    }

    pub fn with_client(version: &str) -> Self {
        require_isolation();
        let root = tempfile::Builder::new().prefix("world").tempdir().unwrap();
        let folder = |name: &str| {
            fs::create_dir_all(root.path().join(name)).unwrap();
            root.path().join(name).canonicalize().unwrap()
        };
        let mut world = Self {
            api: Api::start(),
            home: folder("home"),
            config: folder("home/.claude"),
            project: folder("project"),
            bin: folder("bin"),
            env: [
                ("XDG_DATA_HOME", "home/.local/share"),
                ("XDG_CONFIG_HOME", "home/.config"),
                // The client keeps sockets and task output in these, shared by default.
                ("XDG_RUNTIME_DIR", "run"),
                ("TMPDIR", "tmp"),
                ("CLAUDE_CODE_TMPDIR", "tmp"),
            ]
            .map(|(name, path)| (name.to_owned(), folder(path).into()))
            .into(),
            root,
        };
        std::os::unix::fs::symlink(installed_client(version), world.bin.join("claude")).unwrap();
        std::os::unix::fs::symlink(product(), world.bin.join("throughline-top")).unwrap();
        world.set_default_env();
        world.skip_onboarding();
        world
    }

    /// For programs started from now on.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// Writes a file in the project, or at an absolute path.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Where the client keeps a session of this project.
    pub fn transcript(&self, session: &str) -> PathBuf {
        let slug = self.project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.config.join("projects").join(slug).join(format!("{session}.jsonl"))
    }

    /// The text of a session's transcript, in whichever project it is. Empty if there is none.
    pub fn read_transcript(&self, session: &str) -> String {
        let projects = fs::read_dir(self.config.join("projects")).into_iter().flatten().flatten();
        projects
            .filter_map(|project| fs::read_to_string(project.path().join(format!("{session}.jsonl"))).ok())
            .collect()
    }

    /// For clients started from now on, which then do not ask.
    pub fn trust(&self, folder: &Path) {
        let path = self.config.join(".claude.json");
        let mut state: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        state["projects"][folder.to_str().unwrap()] = json!({"hasTrustDialogAccepted": true});
        self.write(path, state.to_string());
    }

    /// Any program, set up to run in this world.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    /// The client, allowed to read, write and run commands. Other tools still ask for permission.
    pub fn client_command(&self, args: &[&str]) -> Command {
        let allowed = ["--permission-mode=acceptEdits", "--allowedTools=Read,Write,Edit,Bash"];
        self.command(self.bin.join("claude"), &[&allowed, args].concat())
    }

    /// Runs the product as a command.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Output {
        process::run(&mut self.command(product(), args), "")
    }

    /// Runs a shell line that must succeed.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        process::run(&mut self.command("/bin/sh", &["-c", line]), "").ok()
    }

    /// Opens the product in a terminal.
    pub fn tui(&self, args: &[&str]) -> Terminal {
        Terminal::spawn(&self.command(product(), args), 120, 40)
    }

    /// Runs `claude -p` and returns its JSON report, with `result`, `session_id` and `modelUsage`.
    #[track_caller]
    pub fn headless(&self, prompt: &str, flags: &[&str]) -> Value {
        let args = [&["-p", "--output-format=json"], flags].concat();
        process::run(&mut self.client_command(&args), prompt).json()
    }

    /// Has the headless client take a turn, with no refusal, and returns the turn's last request.
    #[track_caller]
    pub fn ask(&self, prompt: &str, flags: &[&str]) -> Arc<Request> {
        let report = self.headless(prompt, flags);
        self.api.assert_no_refusal();
        let ours = |request: &Arc<Request>| request.ends_turn() && report["session_id"] == request.session();
        let last = self.api.requests().into_iter().rfind(ours);
        last.unwrap_or_else(|| panic!("the client finished no turn: {report}"))
    }

    fn set_default_env(&mut self) {
        self.set_env("HOME", self.home.clone());
        self.set_env("CLAUDE_CONFIG_DIR", self.config.clone());
        self.set_env("PATH", format!("{}:/usr/bin:/bin", self.bin.display()));
        self.set_env("ANTHROPIC_BASE_URL", self.api.url());
        self.set_env("ANTHROPIC_API_KEY", PLACEHOLDER_KEY);
        self.set_env("LANG", "C.UTF-8");
        self.set_env("SHELL", "/bin/bash");
        self.set_env("DISABLE_AUTOUPDATER", "1");
        self.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        // A suggestion request repeats the conversation, and would take a queued step.
        self.set_env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false");
    }

    fn skip_onboarding(&self) {
        let state = json!({
            "hasCompletedOnboarding": true,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [PLACEHOLDER_KEY], "rejected": []},
        });
        self.write(self.config.join(".claude.json"), state.to_string());
        self.trust(&self.project);
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.root.disable_cleanup(true);
            println!("The failed test's files are kept in {}", self.root.path().display());
        }
    }
}

/// `THROUGHLINE_BINARY` names another build, such as a release one for timings.
pub fn product() -> PathBuf {
    path_from_env("THROUGHLINE_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_throughline-top").into())
}

pub fn path_from_env(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|path| !path.is_empty())?);
    Some(path.canonicalize().unwrap_or_else(|error| panic!("{name} is {path:?}: {error}")))
}

fn require_isolation() {
    let table = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    let interfaces: Vec<_> = table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert!(
        interfaces == ["lo"],
        "the client may only run in a network namespace with nothing but loopback, \
         and this one has {interfaces:?}: run .ci/client-tests"
    );
}

fn installed_client(version: &str) -> PathBuf {
    let folder = env::var_os("THROUGHLINE_CLIENTS").expect("THROUGHLINE_CLIENTS is not set: run .ci/client-tests");
    let path = Path::new(&folder).join(version).join("claude");
    path.canonicalize().unwrap_or_else(|_| panic!("there is no client at {path:?}: run .ci/clients {version}"))
}
