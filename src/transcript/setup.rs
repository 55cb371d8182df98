//! What the names of the client's skills and MCP servers say about them.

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

/// A plugin's skills, named `plugin:skill`, are beyond the setting's reach. A name has no space.
pub fn can_hide_skill(skill: &str) -> bool {
    !skill.contains([':', ' '])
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
