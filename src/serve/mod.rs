//! What Claude Code calls: the plugin's bridge, settings hooks, MCP and the status line.

pub mod bridge;
pub mod hooks;
pub mod mcp;
pub mod statusline;
pub mod tools;
