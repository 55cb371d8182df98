//! The log file.

use std::fs;

use crate::sandbox::{SESSION, Sandbox};

#[test]
fn the_log_tells_what_ran_and_holds_no_conversation_text() {
    let (sandbox, _) = Sandbox::with_session(6);
    let log = sandbox.home().join("top.log");
    for args in [
        &["sessions"][..],
        &["search", "naïve LIMIT_2_7"],
        &["facts", "add", "We use tabs"],
        &["evict", SESSION, "--keep=0"],
        &["compact", SESSION],
        &["recall", SESSION, "--turn", "2"],
        &["inspect", "Check part 3"],
    ] {
        sandbox.command(args).env("THROUGHLINE_LOG", &log).output().unwrap();
    }
    sandbox.run(&["report", "--log", log.to_str().unwrap()]);

    let text = fs::read_to_string(&log).unwrap();
    assert_eq!(text.matches("started").count(), 8, "{text}");
    assert!(text.contains("command=\"evict\"") && text.contains("failed"), "{text}");
    for private in ["LIMIT_", "Check part", "is fine", "tabs", "part2.rs"] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&log).unwrap()) & 0o777, 0o600);
}

#[test]
fn a_log_that_cannot_be_opened_is_named_and_stops_nothing() {
    let (sandbox, _) = Sandbox::with_session(1);
    let output = sandbox.output(&["sessions", "--log", "no/such/folder/top.log"]);
    assert!(output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot log to no/such/folder/top.log"));
}
