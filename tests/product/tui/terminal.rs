use std::process::Command;

use crate::sandbox::{Sandbox, file_body};
use crate::terminal::{CTRL_C, ENTER, Terminal};

fn assert_restored(terminal: &Terminal) {
    assert_eq!(terminal.wait_for_exit(), 0);
    let modes =
        terminal.inspect(|screen| (screen.alternate_screen(), screen.hide_cursor(), screen.mouse_protocol_mode()));
    assert_eq!(modes, (false, false, vt100::MouseProtocolMode::None));
}

#[test]
fn the_demo_evicts_with_no_claude_code_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::spawn(sandbox.command(&["--demo"]).env("TMPDIR", sandbox.home()), 80, 30);
    terminal.wait_for("e frees");
    terminal.send("e");
    terminal.wait_for("measured");
    terminal.send("q");
    assert_restored(&terminal);
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_a_signal_both_restore_the_terminal() {
    let (sandbox, _) = Sandbox::with_session(1);
    let [typed, signalled] = [(); 2].map(|()| Terminal::spawn(&sandbox.command(&[]), 80, 24));
    for terminal in [&typed, &signalled] {
        terminal.wait_for("Check part 1");
    }
    typed.send(CTRL_C);
    assert!(
        Command::new("/bin/sh")
            .env_clear()
            .args(["-c", &format!("kill {}", signalled.pid())])
            .status()
            .unwrap()
            .success()
    );
    [typed, signalled].iter().for_each(assert_restored);
}

#[test]
fn without_a_terminal_it_says_so() {
    assert!(Sandbox::new().refusal(&[]).contains("this needs a terminal"));
}

#[test]
fn it_follows_no_color_and_resizing() {
    let (sandbox, _) = Sandbox::with_session(12);
    let terminal = Terminal::spawn(sandbox.command(&[]).env("NO_COLOR", "1"), 40, 20);
    terminal.wait_for("e frees");
    terminal.resize(160, 40);
    terminal.wait_for("tool I/O");
    assert!(!terminal.raw_output().contains("8;5;"), "no colour was set");
}

#[cfg(unix)]
#[test]
fn the_pager_gets_the_content_and_the_keys() {
    let (sandbox, _) = Sandbox::with_session(1);
    let pager = "/bin/cat > paged; echo paging; read -r typed < /dev/tty; echo \"$typed\" > typed";
    let terminal = Terminal::spawn(sandbox.command(&[]).env("PAGER", pager), 80, 24);
    for (keys, shown) in [
        ("", "Check part 1"),
        ("/LIMIT_1_5", "tool result"),
        (ENTER, "Read src/part1.rs  "),
        (ENTER, "line 1/100"),
        ("o", "paging"),
        ("q\r", "line 1/100"),
    ] {
        terminal.send(keys);
        terminal.wait_for(shown);
    }
    let read = |name| std::fs::read_to_string(sandbox.home().join(name)).unwrap();
    assert_eq!((read("paged"), read("typed")), (file_body(1).trim_end().replace('\t', "    "), "q\n".to_owned()));
}
