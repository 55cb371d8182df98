//! The replay and the planner decide alike, at every request of any session.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};
use throughline_top::actions::{self, Action};
use throughline_top::context::Conversation;
use throughline_top::memory::{self, Selection};
use throughline_top::model::ItemId;
use throughline_top::policy::{self, Keep, Verdict, WorkingSet};
use throughline_top::replay::{Depth, Origin, Shadow, Trace};
use throughline_top::transcript::synthetic::Script;
use throughline_top::transcript::{Body, Cursor, Entry, Message, Thread, read_entries};

use crate::conversation::resume;
use crate::plans::seeded;
use crate::sandbox::{SESSION, Sandbox, script};

#[derive(Debug, Clone)]
enum Step {
    /// Thinking, and each call's tool, file, and the sizes of its input and result.
    Calls(u64, Vec<(&'static str, u8, usize, usize)>),
    Prompt(u8),
    SkillWithFile,
    Reminder,
    Hook,
    Interjection,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let tool = prop::sample::select(vec!["Read", "Edit", "Write", "Bash", "Grep", "TodoWrite", "AskUserQuestion"]);
    let size = || prop_oneof![0..10_usize, 0..400_usize];
    let calls = (0..300_u64, prop::collection::vec((tool, 0..4_u8, size(), size()), 1..4));
    let others = prop::sample::select(vec![Step::SkillWithFile, Step::Reminder, Step::Hook, Step::Interjection]);
    let step = prop_oneof![6 => calls.prop_map(|(thinking, calls)| Step::Calls(thinking, calls)), 2 => (0..4_u8).prop_map(Step::Prompt), 2 => others];
    prop::collection::vec(step, 1..30)
}

fn play(script: &mut Script, steps: &[Step]) {
    let text = |words: usize| "some words ".repeat(words);
    script.prompt("Begin");
    for step in steps {
        match step {
            Step::Calls(thinking, calls) => {
                let call = |(tool, file, input, result): &(&'static str, u8, usize, usize)| {
                    let failure = if result % 5 == 0 { "--- FAIL: TestIt\n" } else { "" };
                    let input = json!({"file_path": format!("src/part{file}.rs"), "content": text(*input)});
                    (*tool, input, Value::from(failure.to_owned() + &text(*result)))
                };
                script.calls(*thinking, &calls.iter().map(call).collect::<Vec<_>>())
            }
            Step::Prompt(file) => script.reply("Done").prompt(&format!("Now look at part{file}.rs")),
            Step::SkillWithFile => {
                let body = json!({"role": "user", "content": "Base directory for this skill: /skills/pdf"});
                script.reply("Done").prompt("<command-name>/pdf</command-name>");
                script.record(json!({"type": "user", "isMeta": true, "message": body}));
                script.attach(json!({"type": "file", "filename": "a.pdf"}), &text(300));
                script.attach(json!({"type": "todo_reminder"}), &text(50))
            }
            Step::Reminder => script.attach(json!({"type": "todo_reminder"}), &text(50)),
            Step::Hook => script.attach(json!({"type": "hook_success", "hookName": "PostToolUse"}), &text(50)),
            Step::Interjection => script.interject("Mind part1.rs"),
        };
    }
    script.reply("Done");
}

/// What each would take out before each request: first the replay, then the planner.
fn leaving(transcript: &Path, keep: Keep, selection: Selection) -> [Vec<BTreeSet<ItemId>>; 2] {
    let mut entries: Vec<Entry> = Vec::new();
    read_entries(transcript, Thread::Main, &mut Cursor::default(), u64::MAX, |entry| entries.push(entry)).unwrap();
    let (mut whole, mut planned) = (Conversation::default(), Vec::new());
    for entry in entries {
        // The response's figures without its content: the context as that request sent it.
        if let Body::Message(message @ Message { response: Some(_), .. }) = &entry.body {
            let mut sent = whole.clone();
            sent.push(Entry {
                body: Body::Message(Message { blocks: Vec::new(), ..message.clone() }),
                ..entry.clone()
            });
            if sent.requests.len() > planned.len() {
                let plan = memory::evict(&sent, selection, &HashSet::new());
                planned.push(plan.leaving.iter().map(|saved| saved.id).collect());
            }
        }
        whole.push(entry);
    }

    let trace = Trace::from_bytes(&Trace::new(&whole, "", Origin::default(), Depth::Replay).to_bytes()).unwrap();
    let (mut shadow, mut replayed) = (Shadow::new(&trace), Vec::new());
    while let Some(request) = shadow.advance() {
        let verdicts = shadow.ask(false, &[], |situation, _| policy::decide(situation, keep).verdicts);
        let parts = whole.context_of(&whole.requests[request]).into_iter().zip(verdicts);
        let leaving = parts.filter(|(part, verdict)| *verdict != Verdict::Stay && !part.item.evicted);
        replayed.push(leaving.map(|(part, _)| part.item.id).collect());
    }
    [replayed, planned]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_replay_evicts_exactly_what_the_planner_would(before in steps(), after in steps(), keep in prop::option::of(0..3_000_u64)) {
        let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
        play(&mut script, &before);
        let original = sandbox.append(&mut script);
        let evicted = actions::run(&sandbox.app(), &sandbox.session(SESSION), &Action::Evict { keep: Some(500) }).unwrap();
        let mut script = resume(&sandbox, &evicted.session);
        play(&mut script, &after);
        let with_stubs_and_records = sandbox.append(&mut script);

        let working_set = &WorkingSet::FITTED;
        let (keep, selection) = match keep {
            Some(tokens) => (Keep::Newest(tokens), Selection::AllBut(tokens)),
            None => (Keep::WorkingSet(working_set), Selection::Unneeded { working_set, cache_is_cold: false }),
        };
        for transcript in [original, with_stubs_and_records] {
            let [replayed, planned] = leaving(&transcript, keep, selection);
            prop_assert_eq!(replayed, planned);
        }
    }
}
