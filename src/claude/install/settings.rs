//! Our entries in the client's `settings.json`: the hooks, and the status line.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::record::Record;
use super::splice::Document;
use super::{Integration, files};

/// The events that `install` subscribes `throughline-top hook --client $PPID` to.
const EVENTS: [&str; 3] = ["SessionEnd", "UserPromptSubmit", "Stop"];
/// A usage error ends with code 2, which would block the user's prompt.
const HOOK_ENDING: &str = " --client $PPID || exit 1";
const STATUS_LINE: &str = "statusLine";
const NEW_FILE: &str = "{\n}\n";

pub struct Settings {
    pub path: PathBuf,
    original: Option<String>,
    document: Document,
    /// There was no file before ours, so an empty one is to go.
    pub is_ours: bool,
}

impl Settings {
    pub fn open(root: &Path) -> Result<Self> {
        let path = root.join("settings.json");
        let original = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let document = Document { text: original.clone().unwrap_or_default() };
        let settings = Self { path, is_ours: original.is_none(), original, document };
        if !settings.is_blank() {
            settings.document.has(&[]).with_context(|| settings.refusal())?;
        }
        Ok(settings)
    }

    pub fn all(&self) -> Option<Value> {
        self.document.get(&[]).ok()
    }

    pub fn has_hooks(&self) -> bool {
        let has_ours = |groups: Value| groups.as_array().is_some_and(|groups| groups.iter().any(is_our_hook));
        EVENTS.iter().all(|event| self.document.get(&["hooks", event]).is_ok_and(has_ours))
    }

    pub fn has_statusline(&self) -> bool {
        self.document.get(&[STATUS_LINE]).is_ok_and(|line| is_our_statusline(&line))
    }

    /// Returns the paths of what had to be created to hold the entries.
    pub fn add_ours(&mut self, record: &Record) -> Result<Vec<Vec<String>>> {
        self.add(record).with_context(|| self.refusal())
    }

    /// What was created to hold the entries stays if it now holds more.
    pub fn remove_ours(&mut self, record: &Record) -> Result<()> {
        self.is_ours |= record.created_settings;
        if self.is_blank() {
            return Ok(());
        }
        self.document.remove(&[], |key, line| key == STATUS_LINE && is_our_statusline(line))?;
        for event in EVENTS {
            self.document.remove(&["hooks", event], |_, group| is_our_hook(group))?;
        }
        for path in record.created_in_settings.iter().rev() {
            let path: Vec<&str> = path.iter().map(String::as_str).collect();
            if let Some((name, parent)) = path.split_last() {
                self.document
                    .remove(parent, |key, value| key == *name && (*value == json!({}) || *value == json!([])))?;
            } else if let Some(blank) = self.document.text.strip_suffix(NEW_FILE) {
                self.document.text = blank.to_owned();
            }
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.document.text
    }

    /// Leaves alone those for which there is a choice already, and returns how many it hid.
    pub fn hide_skills(&mut self, skills: &[String]) -> Result<usize> {
        const OVERRIDES: &str = "skillOverrides";
        if self.is_blank() {
            self.document.text.push_str(NEW_FILE);
        }
        let chosen = self.document.get(&[OVERRIDES])?;
        let new = skills.iter().filter(|skill| chosen.get(skill.as_str()).is_none());
        let new: serde_json::Map<String, Value> =
            new.map(|skill| (skill.clone(), "user-invocable-only".into())).collect();
        if self.create(&[], OVERRIDES, &new.clone().into())?.is_none() {
            for (skill, choice) in &new {
                self.document.insert(&[OVERRIDES], Some(skill), choice).with_context(|| self.refusal())?;
            }
        }
        Ok(new.len())
    }

    pub fn save(&self) -> Result<()> {
        let is_spent = self.is_ours && self.document.text.is_empty();
        match &self.original {
            Some(original) if *original == self.document.text => Ok(()),
            None if is_spent => Ok(()),
            Some(_) if is_spent => {
                fs::remove_file(&self.path).with_context(|| format!("cannot remove {}", self.path.display()))
            }
            _ => files::replace(&self.path, &self.document.text),
        }
    }

    fn add(&mut self, record: &Record) -> Result<Vec<Vec<String>>> {
        let mut created = Vec::new();
        if record.edits_settings() && self.is_blank() {
            self.document.text.push_str(NEW_FILE);
            created.push(Vec::new());
        }
        if record.statusline {
            let is_free = !self.document.has(&[STATUS_LINE])?;
            ensure!(is_free, "it has a status line of yours; remove that first, or install without --statusline");
            let line = json!({"type": "command", "command": record.invocation.shell_line("statusline")});
            self.document.insert(&[], Some(STATUS_LINE), &line)?;
        }
        if record.integration == Integration::Hooks {
            let group =
                json!({"hooks": [{"type": "command", "command": record.invocation.shell_line("hook") + HOOK_ENDING}]});
            created.extend(self.create(&[], "hooks", &json!({}))?);
            for event in EVENTS {
                created.extend(self.create(&["hooks"], event, &json!([]))?);
                self.document.insert(&["hooks", event], None, &group)?;
            }
        }
        Ok(created)
    }

    /// The path of the new member, or None if there is one already.
    fn create(&mut self, parent: &[&str], key: &str, empty: &Value) -> Result<Option<Vec<String>>> {
        let path = [parent, &[key]].concat();
        if self.document.has(&path)? {
            return Ok(None);
        }
        self.document.insert(parent, Some(key), empty)?;
        Ok(Some(path.into_iter().map(str::to_owned).collect()))
    }

    fn is_blank(&self) -> bool {
        self.document.text.trim_start_matches('\u{feff}').trim().is_empty()
    }

    fn refusal(&self) -> String {
        format!("{} was left as it is", self.path.display())
    }
}

fn is_ours(entry: &Value, ending: &str) -> bool {
    entry["command"].as_str().is_some_and(|command| command.contains(" --claude-dir ") && command.ends_with(ending))
}

fn is_our_hook(group: &Value) -> bool {
    matches!(group["hooks"].as_array().map(Vec::as_slice), Some([hook]) if is_ours(hook, HOOK_ENDING))
}

fn is_our_statusline(line: &Value) -> bool {
    is_ours(line, " statusline")
}
