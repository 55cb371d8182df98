//! A client that a program drives, as the SDKs and editors do.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::scene::{self, BULK};

#[test]
fn a_host_gets_each_answer_for_its_own_question_and_keeps_its_session() {
    let world = scene::installed();
    world.run(&["autopilot", "on"]).ok();
    let flags = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"];
    let mut host = world.client_command(&flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (host.stdin.take().unwrap(), BufReader::new(host.stdout.take().unwrap()));
    let rows = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut results = rows.filter(|row| row["type"] == "result");
    let mut ask = |question: &str| {
        writeln!(input, "{}", json!({"type": "user", "message": {"role": "user", "content": question}})).unwrap();
        let result = results.next().unwrap();
        assert_eq!(result["result"], format!("Done with {question}."));
        result["session_id"].as_str().unwrap().to_owned()
    };
    world.api.queue([scene::reading_the_log(&world)]);
    let session = ask("first");
    crate::terminal::poll(|| world.read_transcript(&session).contains("Done with first.").then_some(())).unwrap();
    world.act(&["evict", &session], "queued");
    assert_eq!(ask("second"), session);
    assert!(!world.api.requests().last().unwrap().contains(BULK));
    ask("third");
    drop(input);
    assert!(host.wait().unwrap().success());
    world.api.assert_no_model_call();
}
