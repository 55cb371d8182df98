//! One of the two clients, in a world with rules, hooks, a command and a skill.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::script::RECENT_TURNS;
use super::sent::{Sent, content_of};
use crate::rig::client::Client;
use crate::rig::request::{Kind, Request};
use crate::rig::world::World;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Switch,
    InPlace,
}

/// Without a route, the product is not installed.
pub fn world(route: Option<Route>) -> World {
    let mut world = World::new();
    world.set_env("ENABLE_TOOL_SEARCH", "true");
    world.set_env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    world.write("CLAUDE.md", rule_of(&world.project));
    world.write(other_project(&world).join("CLAUDE.md"), rule_of(&other_project(&world)));
    world.trust(&other_project(&world));
    world.write(world.config.join("commands/ship.md"), "---\ndescription: Ships\n---\nShip $ARGUMENTS with care.");
    let skill = "---\nname: tidy\ndescription: Tidies\n---\nTidy $ARGUMENTS until nothing is left.";
    world.write(world.config.join("skills/tidy/SKILL.md"), skill);
    write_hooks(&world);
    if let Some(route) = route {
        let setting = if route == Route::InPlace { "route = \"in_place\"\n" } else { "" };
        world.configure(&format!("{setting}[memory]\nturns = {RECENT_TURNS}\nsummaries = \"local\"\n"));
        world.run(&["install"]).ok();
    }
    world
}

pub fn other_project(world: &World) -> PathBuf {
    world.project.with_file_name("other")
}

pub fn rule_of(project: &Path) -> String {
    format!("The rule of the project {}.", project.file_name().unwrap().display())
}

/// The hook for prompts says something new each time, so that no copy of its output passes for another.
fn write_hooks(world: &World) {
    let hook = |matcher: &str, command: &str| json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]);
    let after_command =
        json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "Checked."}});
    let hooks = json!({
        "SessionStart": hook("", "echo The start hook counts $(seq 1200)"),
        "UserPromptSubmit": hook("", "echo The prompt hook saw $(sed 's/.*\"prompt\"://' | grep -o 'Step-[0-9]*[a-z]*' | head -1)"),
        "PostToolUse": hook("Bash", &format!("echo '{after_command}'")),
    });
    world.write(world.config.join("settings.json"), json!({"hooks": hooks}).to_string());
}

pub struct Side<'world> {
    pub world: &'world World,
    pub client: Client<'world>,
    /// Where `/cd` has led.
    pub folder: PathBuf,
    pub has_moved: bool,
    /// How often the user has resumed or forked the session.
    pub loads: usize,
    /// By id. What an id stands for never changes.
    recalled: Mutex<HashMap<String, String>>,
}

impl<'world> Side<'world> {
    pub fn start(world: &'world World) -> Self {
        Self {
            world,
            client: world.client(&[]),
            folder: world.project.clone(),
            has_moved: false,
            loads: 0,
            recalled: Mutex::default(),
        }
    }

    /// Leaves the client, and starts another with the same session.
    pub fn restart(&mut self, flags: &[&str]) {
        let session = self.client.session();
        self.client.leave();
        self.client = self.world.client_in(&self.folder, &[&["--resume", &session], flags].concat());
    }

    pub fn sent(&self, request: &Request) -> Sent {
        Sent::of(request, self.world)
    }

    pub fn sent_by_subagent(&self) -> Sent {
        self.sent(&self.last_request_of_subagent())
    }

    pub fn last_request_of_subagent(&self) -> Arc<Request> {
        self.world.api.requests_of(Kind::Subagent).pop().expect("no subagent has run")
    }

    pub fn recall(&self, id: &str) -> String {
        let recall = || content_of(&self.world.run(&["recall", id, "--json"]).json(), self.world);
        self.recalled.lock().unwrap().entry(id.to_owned()).or_insert_with(recall).clone()
    }

    /// A file of distinct lines, about 600 tokens of them.
    pub fn text_file(&self, name: &str) -> PathBuf {
        self.world.write(self.folder.join(name), rows(name))
    }

    /// An image that differs from that of any other name.
    pub fn image_file(&self, name: &str) -> PathBuf {
        let [red, green, blue, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        let mut picture = resvg::tiny_skia::Pixmap::new(32, 32).unwrap();
        picture.fill(resvg::tiny_skia::Color::from_rgba8(red, green, blue, 255));
        self.world.write(self.folder.join(name), picture.encode_png().unwrap())
    }
}

pub fn rows(name: &str) -> String {
    (1..=60).map(|row| format!("row {row} of the figures in {name}\n")).collect()
}
