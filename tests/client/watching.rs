//! The monitor beside the real client, when the system is out of file watches.

use crate::rig::world::World;
use crate::terminal::Terminal;

#[test]
fn out_of_watches_it_polls_and_says_so() {
    let world = World::new();
    // The limit belongs to the new user namespace, and ends with it.
    let script = "echo 1 > /proc/sys/user/max_inotify_watches && exec throughline-top";
    let terminal =
        Terminal::spawn(&world.command("unshare", &["--user", "--map-root-user", "sh", "-c", script]), 100, 30);
    terminal.wait_for("polling, because the system is out of file watches");
    let client = world.client(&[]);
    for prompt in ["Hello", &"Many more words. ".repeat(200)] {
        let context = client.say(prompt).usage.context();
        terminal.wait_for(&format!("{}/", throughline_top::format::tokens(context)));
    }
}
