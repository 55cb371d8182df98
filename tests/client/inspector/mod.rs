//! `inspect` against what the real client sent.

mod server;

use serde_json::json;

use crate::rig::script::{Step, prompt};
use crate::rig::world::World;

#[test]
fn dump() {
    let version = std::env::var("THROUGHLINE_CLIENT_VERSION").unwrap();
    for deferred in ["true", "false"] {
        let mut world = World::new();
        world.set_env("ENABLE_TOOL_SEARCH", deferred);
        world.write("CLAUDE.md", "Run the tests before you commit, and keep every function short.\n".repeat(500));
        world.write("sub/CLAUDE.md", "Nested rule here.\n".repeat(50));
        world.write(world.config.join("CLAUDE.md"), "User rule here.\n".repeat(50));
        world.write(
            world.config.join("skills/deploy/SKILL.md"),
            "---\nname: deploy\ndescription: Ships it\n---\nDo the deploy steps.\n",
        );
        world.write(world.config.join("settings.json"), json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "seq 300"}]}], "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "seq 200"}]}]}}).to_string());
        let log = world.write("sub/log.txt", "one line of a long log\n".repeat(500));
        let config = server::configure(&world);
        let mut steps =
            vec![Step::read(&log).and(Step::bash("seq 30000")), Step::call("Skill", json!({"skill": "deploy"}))];
        if deferred == "true" {
            steps.push(Step::call(
                "ToolSearch",
                json!({"query": "select:mcp__tracker__action_3,mcp__tracker__action_4,WebFetch"}),
            ));
        }
        steps.push(Step::call("mcp__tracker__action_3", json!({})));
        world.api.queue(steps);
        let flags = ["--mcp-config", &config, "--allowedTools=mcp__tracker,Skill"];
        let first = world.ask(&prompt("look", &[]), &flags);
        world.ask("more", &[&flags[..], &["--resume", first.session()]].concat());
        let out = format!("/tmp/w/mx/{version}-{deferred}");
        std::fs::create_dir_all(format!("{out}/projects/p")).unwrap();
        std::fs::copy(world.transcript(first.session()), format!("{out}/projects/p/aaaa.jsonl")).unwrap();
        for (i, r) in world.api.requests().iter().enumerate() {
            std::fs::write(format!("{out}/req{i}.json"), r.body.to_string()).unwrap();
            println!("{i} {r:?} {:?}", r.composition());
        }
    }
}
