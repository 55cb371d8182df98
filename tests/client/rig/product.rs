//! Setting the product up in a world, and acting with it.

use std::path::PathBuf;

use serde_json::Value;
use throughline_top::actions::Outcome;
use throughline_top::claude::mailbox::Mailbox;
use throughline_top::claude::presence::Presence;
use throughline_top::model::clock::{self, DAY};
use throughline_top::transcript::synthetic::Script;

use super::script::Step;
use super::world::World;

impl World {
    pub fn data(&self) -> PathBuf {
        self.home.join(".local/share/throughline-top")
    }

    pub fn plugin(&self) -> PathBuf {
        self.config.join("skills/throughline-top")
    }

    pub fn mailbox(&self) -> Mailbox {
        Mailbox::in_data_dir(&self.data())
    }

    /// How many running clients serve a session with the plugin.
    pub fn listeners(&self, session: &str) -> usize {
        Presence::all(&self.mailbox()).iter().filter(|presence| presence.session == session).count()
    }

    pub fn configure(&self, toml: &str) {
        self.write(self.home.join(".config/throughline-top/config.toml"), toml);
    }

    /// Runs `evict`, `compact` or `undo`, which must take `route`.
    #[track_caller]
    pub fn act(&self, command: &[&str], route: &str) -> Outcome {
        let outcome = self.run(&[command, &["--json"]].concat()).json();
        assert_eq!(outcome["route"], route, "{command:?}: {}", outcome["note"]);
        serde_json::from_value(outcome).unwrap()
    }

    /// A past session of this project, written without the client, which is far quicker.
    pub fn script(&self, model: &str) -> Script {
        Script::new(&uuid::Uuid::new_v4().to_string(), self.project.to_str().unwrap(), model, clock::now() - DAY)
    }

    /// Returns the session's id.
    pub fn save(&self, script: &mut Script) -> String {
        let path = self.config.join("projects").join(script.slug()).join(format!("{}.jsonl", script.session));
        self.write(path, script.take());
        script.session.clone()
    }
}

impl Step {
    /// A call of a tool that the plugin registers.
    pub fn ours(tool: &str, input: Value) -> Self {
        Self::call(&format!("mcp__throughline-top__{tool}"), input)
    }
}
