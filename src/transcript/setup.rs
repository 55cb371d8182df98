//! What the names of the client's skills and MCP servers say about them.

use std::path::Path;

use crate::model::{Block, Kind};

/// Where an MCP server was added, and so where it is taken out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerOrigin {
    Settings,
    /// A plugin, the user's account or an IDE.
    Elsewhere,
}

/// None for our own, and for what is no server's name.
pub fn server_origin(server: &str) -> Option<ServerOrigin> {
    if server.contains(' ') || server.contains("throughline") {
        return None;
    }
    let is_foreign = server == "ide" || ["plugin_", "claude_ai_"].iter().any(|prefix| server.starts_with(prefix));
    Some(if is_foreign { ServerOrigin::Elsewhere } else { ServerOrigin::Settings })
}

/// Whether the user wrote or installed this skill in `folder`: a config folder, or a project.
///
/// Others are not to be hidden. A plugin's are beyond the setting's reach, and for one of its own that is hidden,
/// the client may send the whole text with a tool.
pub fn has_skill(folder: &Path, skill: &str) -> bool {
    let is_in = |config: &Path| {
        config.join("skills").join(skill).join("SKILL.md").is_file()
            || config.join("commands").join(format!("{skill}.md")).is_file()
    };
    super::is_safe_id(skill) && (is_in(folder) || is_in(&folder.join(".claude")))
}

impl Block {
    /// The skill that this call or command runs, if it runs one.
    pub fn skill_invoked(&self) -> Option<&str> {
        match self.kind {
            Kind::ToolInput if self.tool_name() == "Skill" => Some(self.tool.as_ref()?.subject.trim_start_matches('/')),
            Kind::Command => self.label.strip_prefix('/')?.split(' ').next(),
            Kind::Skill if self.text().starts_with("Base directory for this skill") => Some(&self.label),
            _ => None,
        }
    }
}
