//! A scratch home with a Claude Code folder and a data folder, and the product run inside it.

// Several test targets include this file, and each uses a part of it.
#![allow(dead_code)]

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;
use throughline_top::app::{App, Paths, Setup};
use throughline_top::session::Session;
use throughline_top::transcript::synthetic::Script;

pub const SESSION: &str = "aaaa1111-0000-4000-8000-000000000001";
pub const PROJECT: &str = "/work/api-server";
/// 2026-06-01 12:00 UTC.
pub const START: i64 = 1_780_315_200_000;

pub fn script(session: &str) -> Script {
    Script::new(session, PROJECT, "claude-opus-4-7", START)
}

/// What the file read in turn `number` of [`work`] holds: about 2,000 tokens.
pub fn file_body(number: usize) -> String {
    (0..100).map(|line| format!("pub const LIMIT_{number}_{line}: usize = {};\t// naïve\n", line * 7)).collect()
}

/// Adds turns that each read one file.
pub fn work(script: &mut Script, turns: std::ops::RangeInclusive<usize>) -> &mut Script {
    for number in turns {
        let read = ("Read", json!({"file_path": format!("src/part{number}.rs")}), file_body(number).into());
        script.prompt(&format!("Check part {number}")).calls(120, &[read]).reply(&format!("Part {number} is fine."));
    }
    script
}

pub struct Sandbox {
    home: TempDir,
    pub claude: PathBuf,
    pub data: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let root = dunce::canonicalize(home.path()).unwrap();
        Self { claude: root.join("claude"), data: root.join("data"), home }
    }

    /// With the session [`SESSION`], of this many turns of [`work`].
    pub fn with_session(turns: usize) -> (Self, Script) {
        let (sandbox, mut script) = (Self::new(), script(SESSION));
        sandbox.append(work(&mut script, 1..=turns));
        (sandbox, script)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn config_file(&self) -> PathBuf {
        self.home().join(".config/throughline-top/config.toml")
    }

    pub fn configure(&self, toml: impl AsRef<[u8]>) {
        write(&self.config_file(), toml);
    }

    pub fn path_of(&self, script: &Script) -> PathBuf {
        script.path_under(&self.claude)
    }

    /// Adds what the script has written since the last call to its transcript.
    pub fn append(&self, script: &mut Script) -> PathBuf {
        let path = self.path_of(script);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        OpenOptions::new().create(true).append(true).open(&path).unwrap().write_all(script.take().as_bytes()).unwrap();
        path
    }

    /// The product, with none of this machine's environment, and no `claude` to call.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throughline-top"));
        command.env_clear().env("HOME", self.home()).env("CLAUDE_CONFIG_DIR", &self.claude).env("TZ", "UTC");
        if cfg!(windows) {
            let config = self.home().join(".config");
            command.env("USERPROFILE", self.home()).env("APPDATA", &config).env("LOCALAPPDATA", &config);
            command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        }
        command.env("PATH", self.home().join("bin")).current_dir(self.home());
        command.arg("--data-dir").arg(&self.data).args(args);
        command
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// What a command that must succeed prints.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert!(output.status.success(), "{args:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[args, &["--json"]].concat())).unwrap()
    }

    /// The message of a command that must fail.
    pub fn refusal(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert!(!output.status.success(), "{args:?} succeeded: {}", String::from_utf8_lossy(&output.stdout));
        String::from_utf8(output.stderr).unwrap()
    }

    /// The library, on the same folders.
    pub fn app(&self) -> App {
        let paths = Paths {
            claude_dirs: vec![self.claude.clone()],
            client_default: self.claude.clone(),
            data_dir: self.data.clone(),
            config_file: self.config_file(),
        };
        App::open(Setup::load(paths).unwrap()).unwrap()
    }

    pub fn session(&self, id: &str) -> Session {
        Session::open(&self.app(), id).unwrap()
    }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
