//! What the client makes of a transcript that was rewritten in place.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::scene::{self, assert_evicted};
use crate::rig::script::Step;

/// The client reads a large transcript in another way: from its last boundary.
fn pad(transcript: &Path) {
    let line = format!("{}\n", json!({"type": "progress", "data": "x".repeat(1 << 20)}));
    OpenOptions::new().append(true).open(transcript).unwrap().write_all(line.repeat(8).as_bytes()).unwrap();
}

#[test]
fn a_resume_sends_what_was_sent_before_it_when_some_calls_and_results_stay() {
    for has_picture in [false, true] {
        let world = scene::installed_with("in_place");
        let (client, _) = scene::work(&world);
        let long_command = Step::bash(&format!("echo short # {}", "remark ".repeat(300)));
        let newest = if has_picture { scene::reading_a_picture(&world) } else { Step::bash("seq 100") };
        world.api.queue([
            long_command.and(Step::bash("true")),
            Step::bash("seq 2000"),
            Step::bash("seq 5").and(newest),
        ]);
        let full = client.say("fourth");
        if !has_picture {
            pad(&world.transcript(&client.session()));
        }
        let session = world.act(&["evict", &client.session(), "--keep=2000"], "live").session;
        let slim = client.say("fifth");
        assert_evicted(&slim);
        assert!(slim.tool_results().ends_with(&full.tool_results()[8..]) && !slim.contains(&"remark ".repeat(50)));

        client.quit();
        let resumed = world.ask("again", &["--resume", &session]);
        assert_evicted(&resumed);
        assert_eq!(
            (resumed.blocks("tool_use"), resumed.tool_results()),
            (slim.blocks("tool_use"), slim.tool_results())
        );
        assert_eq!(resumed.body.to_string().contains("image/png"), has_picture);
    }
}
