//! An MCP server of twenty tools, as a shell script that answers from files.

use serde_json::{Value, json};

use crate::rig::world::World;

pub const NAME: &str = "tracker";
pub const INSTRUCTIONS: &str = "Look a ticket up before you change it, and quote its number in your answer. ";

const SCRIPT: &str = r#"
cd "$(dirname "$0")"
while IFS= read -r line; do
  [[ $line =~ \"id\":([0-9]+|\"[^\"]*\") ]] || continue
  id=${BASH_REMATCH[1]}
  [[ $line =~ \"method\":\"([A-Za-z/]+)\" ]] || continue
  answer=${BASH_REMATCH[1]/\//-}.json
  if [[ -f $answer ]]; then
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$(<"$answer")}"
  else
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no such method\"}}"
  fi
done
"#;

/// Writes the server into the world's home, and returns the client's `--mcp-config` for it.
pub fn configure(world: &World) -> String {
    let write = |name: &str, content: String| world.write(world.home.join(NAME).join(name), content);
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": NAME, "version": "1"}, "instructions": INSTRUCTIONS.repeat(12)});
    write("initialize.json", hello.to_string());
    write("tools-list.json", json!({"tools": (0..20).map(tool).collect::<Vec<_>>()}).to_string());
    write("tools-call.json", json!({"content": [{"type": "text", "text": "Ticket 7 is open."}]}).to_string());
    let script = write("server.sh", SCRIPT.to_owned());
    json!({"mcpServers": {NAME: {"command": "/bin/bash", "args": [script]}}}).to_string()
}

fn tool(number: usize) -> Value {
    let field = |index| (format!("field_{index}"), json!({"type": "string", "description": "One value to filter by."}));
    json!({
        "name": format!("action_{number}"),
        "description": "Finds the tickets that match every filter given, newest first. ".repeat(8 + number),
        "inputSchema": {"type": "object", "properties": (0..8).map(field).collect::<serde_json::Map<_, _>>()},
    })
}
