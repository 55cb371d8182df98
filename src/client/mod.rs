//! What acts on Claude Code: the live and copy routes, the plugin, hooks, MCP and summary calls.

pub mod copy;
pub mod hooks;
pub mod install;
pub mod live;
pub mod mcp;
pub mod model;
pub mod tools;
