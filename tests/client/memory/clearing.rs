//! Memory across `/clear`, and armed hand-offs.

use super::*;
use crate::rig::world::WITHOUT_MODS;

fn clears_accumulate_stay_apart_and_can_be_blank(world: &World) {
    let (first, second) = (world.client(&[]), world.client(&[]));
    work(world, &first, 1..=1);
    work(world, &second, 2..=2);
    let before = [first.session(), second.session()];
    for client in [&first, &second] {
        client.terminal.send("/clear");
        client.terminal.wait_for("/clear");
    }
    for client in [&first, &second] {
        client.terminal.send(crate::terminal::ENTER);
    }
    first.terminal.wait_until("both to be cleared", |_| first.session() != before[0] && second.session() != before[1]);
    assert_eq!(verbatim(&second.say("Go on")), [2]);
    second.terminal.wait_for("carried over 1 turn");
    let inherited = work(world, &first, 3..=3);
    assert!(verbatim(&inherited) == [1] && !inherited.contains(&secret(1)));

    first.clear();
    assert_eq!(verbatim(&first.say("Go on")), [1, 3]);
    first.clear();
    first.clear();
    assert!(!first.say("Start over").contains("<throughline-memory>"));
}

fn an_armed_handoff_reaches_the_next_new_session(world: &World) -> std::sync::Arc<Request> {
    world.run(&["handoff", &past_session(world, 30)]).ok();
    let request = world.client(&[]).say("Go on");
    assert!(!has_tool_output(&request) && !world.ask("Another", &[]).contains("<throughline-memory>"));
    request
}

#[test]
fn with_the_mod_clears_accumulate_stay_apart_and_can_be_blank() {
    clears_accumulate_stay_apart_and_can_be_blank(&installed(World::new()));
}

#[test]
fn with_hooks_clears_accumulate_stay_apart_and_can_be_blank() {
    clears_accumulate_stay_apart_and_can_be_blank(&installed(World::with_client(WITHOUT_MODS)));
}

#[test]
fn with_the_mod_an_armed_handoff_arrives_whole() {
    let request = an_armed_handoff_reaches_the_next_new_session(&installed(World::new()));
    assert_eq!(verbatim(&request), (11..=30).collect::<Vec<_>>());
}

#[test]
fn with_hooks_an_armed_handoff_is_cut_at_turn_edges_and_never_becomes_a_preview() {
    let request = an_armed_handoff_reaches_the_next_new_session(&installed(World::with_client(WITHOUT_MODS)));
    assert_eq!(verbatim(&request), [27, 28, 29, 30]);
    assert!(
        request.contains("26. Prompt-26 ")
            && request.contains("</throughline-memory>")
            && !request.contains("persisted-output")
    );
}
