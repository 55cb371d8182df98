//! The plugin's files, which are embedded in the binary.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Integration;
use super::record::Record;
use crate::claude::mailbox::Mailbox;

macro_rules! embedded {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../assets/plugin/", $path)))),*] };
}

const MANIFEST: [(&str, &str); 1] = embedded![".claude-plugin/plugin.json"];
/// What names a file comes after it, so that a client never loads half a plugin.
const CODE: [(&str, &str); 15] = embedded![
    "hooks/protocol.ts",
    "hooks/state.ts",
    "hooks/lever.ts",
    "hooks/bridge.ts",
    "hooks/savers.ts",
    "hooks/handoff.ts",
    "hooks/compaction.ts",
    "hooks/switching.ts",
    "hooks/agenda.ts",
    "hooks/upkeep.ts",
    "hooks/child.ts",
    "hooks/tools.ts",
    "hooks/start.ts",
    "hooks/register.ts",
    "hooks/hooks.json"
];
const MCP_SERVERS: &str = ".mcp.json";

/// The client loads a plugin from here with no entry in its settings.
pub fn folder(root: &Path) -> PathBuf {
    root.join("skills").join("throughline-top")
}

pub fn are_current(root: &Path, record: &Record) -> bool {
    contents(record).iter().all(|(path, text)| holds(&folder(root).join(path), text))
}

/// Writes only what differs, and removes the files of the other integration.
pub fn write(root: &Path, record: &Record) -> Result<()> {
    let plugin = folder(root);
    let removed = match record.integration {
        Integration::Mod => Some(plugin.join(MCP_SERVERS)).filter(|file| file.exists()).map(fs::remove_file),
        Integration::Hooks => Some(plugin.join("hooks")).filter(|folder| folder.exists()).map(fs::remove_dir_all),
    };
    removed.transpose().with_context(|| format!("cannot write to {}", plugin.display()))?;
    let files = contents(record).into_iter().map(|(path, text)| (plugin.join(path), text));
    files.filter(|(path, text)| !holds(path, text)).try_for_each(|(path, text)| replace(&path, &text))
}

/// A reader sees the old file or the new one. The file keeps its mode, and a link its target.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    ensure_writable(path)?;
    let write = || -> Result<()> {
        let path = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A rename would replace even a read-only file.
pub fn ensure_writable(path: &Path) -> Result<()> {
    ensure!(!path.metadata().is_ok_and(|file| file.permissions().readonly()), "{} is read-only", path.display());
    Ok(())
}

fn holds(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

fn contents(record: &Record) -> Vec<(&'static str, String)> {
    let invocation = &record.invocation;
    let (written, embedded) = match record.integration {
        Integration::Mod => {
            let mailbox = Mailbox::in_data_dir(&invocation.data_dir).folder;
            let installed = json!({"bridge": invocation.words("bridge"), "mailbox": mailbox.to_string_lossy()});
            (("hooks/installed.ts", format!("export const installed = {installed:#};\n")), &CODE[..])
        }
        Integration::Hooks => {
            let words = invocation.words("mcp");
            let servers = json!({"mcpServers": {"memory": {"command": words[0], "args": words[1..]}}});
            ((MCP_SERVERS, format!("{servers:#}\n")), &[][..])
        }
    };
    let embedded = embedded.iter().chain(&MANIFEST).map(|(path, text)| (*path, (*text).to_owned()));
    std::iter::once(written).chain(embedded).collect()
}
